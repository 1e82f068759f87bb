from planesight.backend.command import app
from shapely import box
from typer.testing import CliRunner

from tests.backend.analysis.made import fleet, result, scene, shifted, zones


def test_the_three_commands_say_what_they_found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result(tmp_path / "may.gpkg", scene(fleet()))
    result(tmp_path / "june.gpkg", scene(shifted(fleet()[1:], 7, 0), "2024-06-01"))
    zones(tmp_path / "z.gpkg", [("\x1b[31m", box(20, 340, 920, 460)), ("Away", box(-99, 0, -9, 9))])

    def said(line):
        run = CliRunner().invoke(app, line.split(), catch_exceptions=False, color=True)
        assert run.exit_code == 0 and (tmp_path / line.split()[-1]).is_file()
        return " ".join(run.output.split())

    counts = said("count may.gpkg june.gpkg --zones z.gpkg --out counts.csv")
    assert "?[31m 2024-06-01 7 100% 4 1 2 Away 2024-05-01 not observed" in counts
    changes = said("compare may.gpkg june.gpkg --out changes.gpkg")
    assert "0 arrived, 1 departed, 19 stayed, 0 unobserved" in changes and "7.0 m" in changes
    assert "Aircraft 39" in said("report may.gpkg june.gpkg --title Spring --out spring.html")
