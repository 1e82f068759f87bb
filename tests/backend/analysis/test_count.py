import csv
import json
import sqlite3
from datetime import date

import numpy as np
import pyogrio
import pytest
import shapely
from planesight.backend import PlaneSightError, count
from planesight.backend.analysis import counting
from shapely import box

from tests.backend.analysis.made import (
    ANTIMERIDIAN,
    HOME,
    UTM,
    counted,
    fleet,
    placed,
    plane,
    result,
    review,
    scene,
    shifted,
    zones,
)

STANDS, LIGHT, EMPTY = box(20, 340, 920, 460), box(100, 150, 400, 250), box(600, 50, 900, 150)
HALF, AWAY = box(800, 340, 1200, 460), box(3000, 0, 3100, 100)
ZONES = [("Stands", STANDS), ("Light", LIGHT), ("Empty", EMPTY), ("Half", HALF), ("Away", AWAY)]
TOTALS = [8, 12, 0, 1, None]


def column(rows, name):
    return [row[name] for row in rows]


@pytest.fixture
def found(tmp_path):
    return result(tmp_path / "found.gpkg", scene(fleet()))


def test_a_zone_that_was_not_seen_has_no_count(tmp_path, found):
    rows = counted(tmp_path, found, zones=zones(tmp_path / "zones.gpkg", ZONES))
    assert column(rows, "aircraft") == TOTALS
    assert column(rows, "status") == [*["observed"] * 3, "partly observed", "not observed"]
    assert column(rows, "searched_share") == pytest.approx([1, 1, 1, 0.5, 0], abs=0.001)
    assert [rows[0][f"code_{letter}"] for letter in "abcdef"] == [0, 0, 5, 1, 2, 0]
    assert {rows[4][f"code_{name}"] for name in (*"abcdef", "unknown")} == {None}
    assert set(column(rows, "acquired")) == {date(2024, 5, 1)}


def test_wingspan_classes_are_icaos(tmp_path):
    spans = 14.99, 15, 23.99, 24, 35.99, 36, 51.99, 52, 64.99, 65, 88, np.nan
    planes = [plane(60 + 75 * n, 300, span) for n, span in enumerate(spans)]
    (row,) = counted(tmp_path, result(tmp_path / "a.gpkg", scene(planes)))
    assert [row[f"code_{name}"] for name in (*"abcdef", "unknown")] == [1, 2, 2, 2, 2, 2, 1]
    assert (row["zone"], row["aircraft"], row["status"]) == ("All", 12, "observed")


@pytest.mark.parametrize("where", [HOME, ANTIMERIDIAN], ids=["home", "antimeridian"])
@pytest.mark.parametrize(
    ("name", "crs"),
    [("z.gpkg", "EPSG:4326"), ("z.geojson", None), ("z.shp", None), ("z.kml", "EPSG:4326")],
)
def test_zones_come_in_any_crs_and_format(tmp_path, where, name, crs):
    found = result(
        tmp_path / "found.gpkg", scene(fleet()), where=where, crs=None if crs else "EPSG:4326"
    )
    file = tmp_path / name
    if file.suffix == ".geojson":
        zones(file, ZONES, where)
    else:
        shapes = placed([shape for _, shape in ZONES], where, crs)
        if crs:  # as other programs save them, with a jump at the antimeridian
            shapes = shapely.transform(shapes, lambda xy: (xy + (180, 0)) % (360, 999) - (180, 0))
        names = [np.array([name for name, _ in ZONES], dtype=object)]
        about = {"geometry_type": "Polygon", "crs": crs or where[0]}
        about |= {"driver": "KML"} if file.suffix == ".kml" else {}
        pyogrio.raw.write(str(file), shapely.to_wkb(shapes), names, ["Name"], **about)
    rows = counted(tmp_path, found, zones=file)
    assert column(rows, "zone") == [name for name, _ in ZONES]
    assert column(rows, "aircraft") == TOTALS
    assert column(rows, "searched_share") == pytest.approx([1, 1, 1, 0.5, 0], abs=0.001)


def test_zones_as_large_as_the_world_or_on_its_far_side(tmp_path, found):
    world = [("World", box(-180, -90, 180, 90)), ("Far side", box(-179, -60, -170, -50))]
    file = zones(tmp_path / "z.geojson", world, where=("EPSG:4326", (0, 0)))
    assert column(counted(tmp_path, found, zones=file), "aircraft") == [20, None]


def test_the_searched_ground_may_hold_a_pole(tmp_path):
    pole = "EPSG:3031", (-500, -30)
    found = result(tmp_path / "found.gpkg", scene(fleet()), where=pole)
    rows = counted(tmp_path, found, zones=zones(tmp_path / "z.gpkg", ZONES, pole))
    assert column(rows, "aircraft") == TOTALS
    assert column(rows, "searched_share") == pytest.approx([1, 1, 1, 0.5, 0], abs=0.01)


def test_untidy_zones_are_all_counted(tmp_path, found):
    bow_tie = shapely.Polygon([(20, 300), (920, 500), (920, 300), (20, 500)])
    doubled = shapely.MultiPolygon([box(20, 340, 600, 460), box(250, 340, 920, 460)])
    named = [(None, bow_tie), ("Same", doubled), ("Pin", shapely.Point(1, 1)), ("Same", STANDS)]
    file = zones(tmp_path / "z.gpkg", named)
    rows = counted(tmp_path, found, zones=file)
    assert column(rows, "zone") == ["Zone 1", "Same", "Same"]
    assert column(rows, "aircraft") == [8, 8, 8]
    assert all(shapely.is_valid(column(rows, "geometry")))
    assert "1 of its 4 features" in count(found, tmp_path / "c.csv", zones=file).notes[0]


def test_zones_without_a_crs_are_taken_to_have_that_of_the_aircraft(tmp_path, found):
    file = zones(tmp_path / "z.geojson", ZONES, where=(None, HOME[1]))
    assert column(counted(tmp_path, found, zones=file), "aircraft") == TOTALS


def test_misaligned_scenes_of_one_date_count_an_aircraft_once(tmp_path):
    first = result(
        tmp_path / "a.gpkg", scene(fleet()[1:], source="a"), scene(fleet()[:3], "2024-06-01")
    )
    others = [scene(shifted(fleet(), *by, noise=0.4), source=str(by)) for by in ((7, 0), (-3, 6))]
    second = result(tmp_path / "b.gpkg", *others, crs="EPSG:3857")
    assert column(counted(tmp_path, [first, second, first]), "aircraft") == [20, 3]


def test_an_aircraft_on_the_seam_of_two_tiles_counts_once(tmp_path):
    west = scene([plane(485, 300, 30, 60)], ground=box(0, 0, 500, 600), source="west")
    east = scene([plane(515, 300, 30, 60)], ground=box(500, 0, 1000, 600), source="east")
    found = result(tmp_path / "a.gpkg", west, east)
    (row,) = counted(
        tmp_path, found, zones=zones(tmp_path / "z.gpkg", [("Both", box(9, 9, 990, 590))])
    )
    assert (row["aircraft"], row["status"]) == (1, "observed")


def test_rows_on_either_side_of_a_seam_are_not_taken_for_one(tmp_path):
    row = [plane(491, 100 + 13 * n, 11, 8) for n in range(20)]
    west = scene(row, ground=box(0, 0, 500, 600), source="west")
    east = scene(shifted(row, 18, 0), ground=box(500, 0, 1000, 600), source="east")
    assert column(counted(tmp_path, result(tmp_path / "a.gpkg", west, east)), "aircraft") == [40]


def test_each_date_has_its_own_coverage(tmp_path):
    later = scene(fleet()[8:], "2024-06-01", box(0, 0, 1000, 300))
    found = result(tmp_path / "a.gpkg", later, scene(fleet()))
    rows = counted(tmp_path, found, zones=zones(tmp_path / "z.gpkg", ZONES[:2]))
    assert column(rows, "aircraft") == [8, None, 12, 12]
    assert column(rows, "is_latest") == [True, False, False, True]


def test_undated_tiles_add_up_but_undated_repeats_do_not(tmp_path):
    west = scene(fleet()[:4], None, box(0, 0, 480, 600), "west")
    east = scene(fleet()[4:8], None, box(460, 0, 1000, 600), "east")
    assert column(counted(tmp_path, result(tmp_path / "a.gpkg", west, east)), "aircraft") == [8]
    repeats = [scene(fleet()[:n], None, source=f"take {n}") for n in (3, 5)]
    rows = counted(tmp_path, result(tmp_path / "b.gpkg", *repeats))
    assert [(row["source"], row["aircraft"]) for row in rows] == [("take 3", 3), ("take 5", 5)]


def test_plain_pictures_are_never_merged_nor_mixed_with_maps(tmp_path, found):
    pixels = None, (0, -600)
    scenes = scene(fleet(), source="a.jpg"), scene(fleet()[:9], source="b.jpg")
    pictures = result(tmp_path / "pictures.gpkg", *scenes, where=pixels)
    file = zones(tmp_path / "z.geojson", ZONES[:2], where=pixels)
    assert column(counted(tmp_path, pictures, zones=file), "aircraft") == [8, 8, 12, 1]
    with pytest.raises(PlaneSightError, match="pictures.gpkg: has no georeferencing"):
        counted(tmp_path, [found, pictures])


def test_verdicts_are_honoured(tmp_path, found):
    review(
        found, scene([]), rejected=fleet()[:2], accepted=fleet()[2:3], added=[plane(700, 100, 70)]
    )
    rows = counted(tmp_path, found, zones=zones(tmp_path / "z.gpkg", ZONES[:3]))
    assert column(rows, "aircraft") == [6, 12, 1] and rows[2]["code_f"] == 1


def test_edits_by_hand_make_no_phantom_date(tmp_path):
    found = result(tmp_path / "a.gpkg", scene(fleet(), None, source="a.tif"))
    with sqlite3.connect(found) as database:
        for (trigger,) in database.execute(
            "SELECT name FROM sqlite_master WHERE type = 'trigger'"
        ).fetchall():
            database.execute(f'DROP TRIGGER "{trigger}"')
        database.execute("UPDATE aircraft SET acquired = '2023-03-04'")
        database.execute("UPDATE aircraft SET acquired = NULL, source = NULL WHERE fid = 1")
    database.close()
    (row,) = counted(tmp_path, found)
    assert (row["acquired"], row["aircraft"]) == (date(2023, 3, 4), 20)


@pytest.mark.parametrize("name", ["a.geojson", "a.csv"])
def test_without_searched_ground_an_empty_zone_is_not_a_zero(tmp_path, name):
    found, file = result(tmp_path / name, scene(fleet())), zones(tmp_path / "z.gpkg", ZONES)
    rows = counted(tmp_path, found, zones=file)
    assert column(rows, "aircraft") == [8, 12, None, 1, None]
    assert (rows[0]["searched_share"], rows[0]["code_e"]) == (None, 2)
    assert "`searched`" in count(found, tmp_path / "c.csv", zones=file).notes[0]


def test_a_zones_name_stays_text_in_every_format(tmp_path, found):
    names = ["=1+1", "<script>", "'); DROP TABLE counts; --"]
    file = zones(tmp_path / "z.geojson", list(zip(names, (STANDS, AWAY, LIGHT), strict=True)))
    assert column(counted(tmp_path, found, zones=file), "zone") == names
    count(found, tmp_path / "c.geojson", zones=file)
    features = json.loads((tmp_path / "c.geojson").read_text())["features"]
    assert [each["properties"]["zone"] for each in features] == names
    assert [each["properties"]["aircraft"] for each in features] == [8, None, 12]
    count(found, tmp_path / "c.csv", zones=file)
    rows = list(csv.DictReader((tmp_path / "c.csv").read_text("utf-8-sig").splitlines()))
    assert column(rows, "zone") == ["'=1+1", *names[1:]]
    assert (rows[1]["status"], column(rows, "aircraft")) == ("not observed", ["8", "", "12"])


def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, found, monkeypatch):
    file, text = zones(tmp_path / "z.gpkg", ZONES), tmp_path / "text.gpkg"
    pins = zones(tmp_path / "pins.gpkg", [("Pin", shapely.Point(1, 1))], where=(UTM, (0, 0)))
    text.write_text("no map")
    monkeypatch.setattr(counting, "MOST_ROWS", 4)
    for results, options, words in (
        (tmp_path / "gone.gpkg", {}, "gone.gpkg: no such file"),
        (text, {}, "text.gpkg: not a vector file"),
        (file, {}, "z.gpkg: holds no layer of aircraft"),
        (found, {"zones": pins}, "pins.gpkg: holds no polygons"),
        (found, {"zones": file, "name_field": "nom"}, r"no field called nom \(its fields: name\)"),
        (found, {"zones": file}, "5 rows, and the limit is 4"),
    ):
        with pytest.raises(PlaneSightError, match=words):
            count(results, tmp_path / "c.gpkg", **options)
    assert not (tmp_path / "c.gpkg").exists()
    with pytest.raises(PlaneSightError, match="already exists"):
        count(found, text)
