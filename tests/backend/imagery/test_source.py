from pathlib import Path

import numpy as np
import pytest
import rasterio.shutil
from planesight.backend import Source
from planesight.backend.imagery.source import list_sources
from planesight.backend.imagery.stamps import file_stamps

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


def test_linked_folders_are_followed_once(tmp_path):
    archive = tmp_path / "archive"
    for folder in (archive / "spring", tmp_path / "other disk"):
        folder.mkdir(parents=True)
        (folder / "a.tif").touch()
    for name, target in {"latest": "spring", "loop": ".", "more": "../other disk"}.items():
        (archive / name).symlink_to(target)
    listed = [source.path for source in list_sources([archive])]
    assert listed == [archive / "more/a.tif", archive / "spring/a.tif"]


def test_a_folder_that_cannot_be_listed_is_not_passed_over(tmp_path, monkeypatch):
    def iterdir(folder, real=Path.iterdir):
        if folder.name == "locked":
            raise PermissionError
        return real(folder)

    (tmp_path / "locked").mkdir()
    monkeypatch.setattr(Path, "iterdir", iterdir)
    assert [source.path for source in list_sources([tmp_path])] == [tmp_path / "locked"]


def test_stamps_change_with_any_file_behind_a_raster(tmp_path):
    tile = write(tmp_path / "tile.tif", ground(16, 16))
    mosaic = tmp_path / "mosaic.vrt"
    rasterio.shutil.copy(tile, mosaic, "VRT")
    stamps = [file_stamps(Source(mosaic))]
    assert stamps[0] == file_stamps(Source(mosaic))
    write(tile, ground(16, 16, seed=1))
    stamps.append(file_stamps(Source(mosaic)))
    (tmp_path / "tile.tif.aux.xml").write_text("<PAMDataset><SRS>EPSG:32631</SRS></PAMDataset>")
    stamps.append(file_stamps(Source(mosaic)))
    assert all(stamps) and len(set(stamps)) == 3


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


def test_the_options_of_a_web_address_are_not_shown():
    options = "header.Authorization=sesame&url=http%3A%2F%2F127.0.0.1%2Fa.tif%3Fkey%3Dabc"
    assert Source(f"/vsicurl?{options}").label == "http://127.0.0.1/a.tif"
