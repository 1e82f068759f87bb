import csv
import itertools
import shutil
from base64 import b64decode
from pathlib import Path

import cv2
import numpy as np
import pytest
import shapely
import simplejpeg
from planesight.backend import Area, PlaneSightError, add_to_gallery, find_similar
from planesight.backend.command import app
from planesight.backend.imagery.source import rasters_in
from planesight.backend.retrieval.pictures import read_picture
from typer.testing import CliRunner

from tests.backend.gallery.helpers import hits, save
from tests.backend.rasters import CRS, WAYS, pixel_box, write

SPOT = pixel_box(256, 128, 512, 384)


def test_the_own_spot_is_left_out_but_not_that_of_another_date(two_dates):
    gallery, first, second = two_dates
    found = hits(gallery, first, area=Area(SPOT.wkt), top=99)
    assert found["source"][0] == str(second) and found["geometry"][0].equals(SPOT)
    own = found["geometry"][found["source"] == str(first)]
    assert len(own) and shapely.area(shapely.intersection(own, SPOT)).max() == 0
    assert found["rank"].tolist() == list(range(1, len(found["rank"]) + 1))
    assert (np.diff(found["distance"]) >= 0).all()


def test_overlapping_tiles_of_one_source_are_one_hit(two_dates, pictures):
    found = hits(two_dates[0], pictures / "apron" / "0.png", top=99)
    assert len(set(found["source"])) == 2
    places = zip(found["source"], found["geometry"], strict=True)
    for (source, shape), (other_source, other) in itertools.combinations(places, 2):
        assert source != other_source or (shape & other).area == 0


def test_more_and_less_like_this_move_the_ranking(gallery, pictures):
    query = pictures / "apron" / "0.png"
    first, *_, last = hits(gallery, query)["tile"].tolist()
    assert last in hits(gallery, query, like=[last])["tile"][:-1]
    assert first not in hits(gallery, query, unlike=[first])["tile"]
    with pytest.raises(PlaneSightError, match="no tile 999"):
        hits(gallery, query, like=[999])


def test_a_copy_is_found_first_among_maps_and_plain_pictures(gallery, pictures, airfield, tmp_path):
    add_to_gallery(gallery, [write(tmp_path / "map.tif", airfield[:256, :256])])
    query = shutil.copy(pictures / "runway" / "1.png", tmp_path)
    for name in ("hits.csv", "hits.geojson", "hits.gpkg"):
        summary = find_similar(gallery, [query], tmp_path / name, previews=True)
    best = summary.previews[0]
    assert (summary.count, best.source) == (7, str(pictures / "runway" / "1.png"))
    assert best.distance < 0.02 and shapely.from_wkt(best.wkt).bounds == (0, -256, 256, 0)
    shown = simplejpeg.decode_jpeg(b64decode(best.thumbnail)).astype(int)
    assert np.abs(shown - read_picture(query, 128)).mean() < 8


def test_a_dark_photograph_is_not_stretched(airfield, tmp_path):
    dark = airfield[:64, :64] // 4
    assert np.array_equal(read_picture(save(tmp_path / "dark.png", dark), 64), dark)


def test_the_commands_answer_many_queries_and_name_the_bad_one(pictures, tmp_path):
    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)))

    gallery, out = tmp_path / "g.gpkg", tmp_path / "hits.csv"
    assert "6 tiles added" in run("gallery", "add", gallery, pictures).stdout
    assert "6 tiles from 6 rasters" in run("gallery", "info", gallery).stdout
    assert "6 unchanged" in run("gallery", "refresh", gallery).stdout
    done = run("search", gallery, pictures, tmp_path / "gone.png", "--top", 6, "--out", out)
    assert (done.exit_code, done.stderr) == (1, f"{tmp_path / 'gone.png'}: no such file\n")
    with out.open() as file:
        pairs = [(row["query"], row["source"]) for row in csv.DictReader(file)]
    assert sorted(pairs) == list(itertools.permutations(sorted(map(str, pictures.glob("*/*"))), 2))
    for extent, message in (("0,1,9,9", "outside this raster"), ("1,2,3", "--extent takes")):
        query = [pictures / "apron" / "0.png", "--extent", extent]
        assert message in str(run("search", gallery, *query, "--out", out, "--overwrite").exception)
    assert "already exists" in str(run("search", gallery, pictures, "--out", out).exception)
    assert "3 rasters removed" in run("gallery", "remove", gallery, pictures / "apron").stdout


@pytest.fixture(scope="module")
def airport(shared_data, tmp_path_factory):
    """A gallery of a real airport, and the top left part of it."""
    folder = tmp_path_factory.mktemp("airport")
    pixels = cv2.imread(str(shared_data / "aircraft" / "val" / "airbus-a1.jpg"))[..., ::-1]
    add_to_gallery(folder / "g.gpkg", [write(folder / "clean.tif", pixels[1024:1920, 1024:1920])])
    return folder / "g.gpkg", np.ascontiguousarray(pixels[1024:1536, 1024:1536])


@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_top_hit(airport, tmp_path, way):
    gallery, part = airport
    spot = pixel_box(128, 128, 384, 384)
    query = WAYS[way](tmp_path / way, part)
    assert hits(gallery, query, area=Area(spot.wkt, CRS), top=1)["geometry"][0].equals(spot)


def test_every_test_raster_is_added_or_named_with_a_cause(shared_data, tmp_path):
    folder = shutil.copytree(shared_data / "rasters", tmp_path / "rasters")
    small = [path for path in rasters_in(Path(folder)) if path.stat().st_size < 30_000]
    update = add_to_gallery(tmp_path / "g.gpkg", small)
    assert update.added and all(line.startswith(str(folder)) for line in update.failures)
