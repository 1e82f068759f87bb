import numpy as np
import pytest
from planesight.backend import Source
from planesight.backend.imagery.source import list_sources

from tests.backend.imagery.test_area import write_shapes
from tests.backend.rasters import ground, pixel_box, read_all, write


def test_a_folder_gives_each_raster_once_and_nothing_else(tmp_path):
    (tmp_path / "deeper").mkdir()
    for name in (
        "b.TIF",
        "a.jpg",
        "a.jgw",
        "b.TIF.aux.xml",
        "._b.TIF",
        "deeper/c.jp2",
        "notes.txt",
    ):
        (tmp_path / name).touch()
    write_shapes(tmp_path / "earlier-result.gpkg", "aircraft", pixel_box(0, 0, 1, 1))
    write(tmp_path / "raster.gpkg", ground(16, 16), driver="GPKG")
    listed = [source.label for source in list_sources([tmp_path, tmp_path / "a.jpg"])]
    names = ["a.jpg", "b.TIF", "deeper/c.jp2", "raster.gpkg"]
    assert listed == [str(tmp_path / name) for name in names]


@pytest.mark.parametrize("name", ["é 空港.tif", "a#1?b=2!c;d%20.tif", "=1+1 'x'.tif", "zip:a.tif"])
def test_any_file_name_can_be_read(name, tmp_path, monkeypatch):
    clean = ground(16, 16)
    write(tmp_path / "plain.tif", clean).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    picture, scene = read_all(name)
    assert np.array_equal(picture, clean)
    assert scene.plan.source.label == str(tmp_path / name)


def test_an_export_goes_by_its_layers_name():
    source = Source("/temporary/export.tif", name="https://tiles.example/{z}/{x}/{y}.png?key=abc")
    assert source.label == "https://tiles.example/{z}/{x}/{y}.png"
