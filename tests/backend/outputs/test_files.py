import csv
import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import numpy as np
import pyogrio
import pyproj
import pytest
import shapely
from planesight.backend import PlaneSightError
from planesight.backend.outputs import geopackage
from planesight.backend.outputs.files import check_output, write_layers
from planesight.backend.outputs.layer import Layer, write_with_ogr

from tests.backend.rasters import CRS, ground, moved, pixel_box, read_all, read_layer, write

FORMATS = ["out.gpkg", "out.geojson", "out.csv"]
AWKWARD = "=cmd|'é 空', \"x\"; DROP TABLE aircraft"


def layer(name="aircraft", count=2):
    columns = {
        "score": np.resize([0.9, np.nan], count),
        "source": np.resize(np.array([AWKWARD, "007"], dtype=object), count),
        "acquired": np.resize(np.array(["2021-03-04", None], dtype="datetime64[D]"), count),
    }
    shapes = np.array([pixel_box(9 * i, 0, 9 * i + 4, 4) for i in range(count)], dtype=object)
    return Layer(name, "Polygon", shapes, columns, CRS)


def layer_names(path):
    return pyogrio.list_layers(path)[:, 0].tolist()


def test_a_geopackage_keeps_values_nulls_and_crs(tmp_path):
    write_layers(tmp_path / "out.gpkg", [layer(), layer("searched")], False)
    saved = read_layer(tmp_path / "out.gpkg", "aircraft")
    for field, values in layer().columns.items():
        np.testing.assert_array_equal(saved[field], values)
    assert saved["crs"] == CRS
    assert saved["geometry"][0].equals(pixel_box(0, 0, 4, 4))
    assert os.listdir(tmp_path) == ["out.gpkg"]


@pytest.mark.parametrize(
    "crs",
    [
        "+proj=utm +zone=60 +datum=WGS84 +units=us-ft",
        "+proj=laea +lat_0=60 +lon_0=177",
        "EPSG:2263",
    ],
)
def test_a_geopackage_keeps_an_unusual_crs(crs, tmp_path):
    write_layers(tmp_path / "out.gpkg", [replace(layer(), crs_wkt=pyproj.CRS(crs).to_wkt())], False)
    saved = read_layer(tmp_path / "out.gpkg")["crs"]
    assert moved([(1e6, 2e5)], crs, saved)[0] == pytest.approx([1e6, 2e5], abs=0.001)


def test_geojson_is_in_wgs_84(tmp_path):
    write_layers(tmp_path / "out.geojson", [layer()], False)
    first, second = json.loads((tmp_path / "out.geojson").read_bytes())["features"]
    assert first["properties"] == {"score": 0.9, "source": AWKWARD, "acquired": "2021-03-04"}
    assert second["properties"] == {"score": None, "source": "007", "acquired": None}
    ring = moved(first["geometry"]["coordinates"][0], "EPSG:4326", CRS)
    assert ring == pytest.approx(shapely.get_coordinates(pixel_box(0, 0, 4, 4)), abs=0.01)


def test_csv_text_is_never_a_formula(tmp_path):
    write_layers(tmp_path / "out.csv", [layer()], False)
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8").splitlines())
    assert (first["source"], first["acquired"]) == (f"'{AWKWARD}", "2021-03-04")
    assert (second["score"], second["acquired"]) == ("", "")
    centre = moved([(float(first["longitude"]), float(first["latitude"]))], "EPSG:4326", CRS)
    assert shapely.Point(centre[0]).distance(pixel_box(0, 0, 4, 4).centroid) < 0.01


@pytest.mark.parametrize("crs", ["EPSG:4326", CRS])
def test_a_shape_on_the_antimeridian_does_not_span_the_world(crs, tmp_path):
    shape = shapely.box(179.9998, 60, 180.0002, 60.0002)
    shapes = np.array([shapely.transform(shape, lambda xy: moved(xy, "EPSG:4326", crs))])
    write_layers(tmp_path / "a.geojson", [Layer("aircraft", "Polygon", shapes, {}, crs)], False)
    (saved,) = read_layer(tmp_path / "a.geojson")["geometry"]
    assert saved.area == pytest.approx(shape.area, rel=0.01)
    assert (saved.bounds[0], saved.bounds[2]) == (-180, 180)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("crs", [CRS, None])
@pytest.mark.parametrize("count", [0, 2])
def test_any_layer_is_written_even_into_a_new_folder(name, crs, count, tmp_path):
    out = tmp_path / "new é" / name
    write_layers(out, [replace(layer(count=count), crs_wkt=crs)], False)
    assert pyogrio.read_info(out, force_feature_count=True)["features"] == count


@pytest.mark.parametrize("name", FORMATS)
def test_an_earlier_result_is_replaced_only_when_asked(name, tmp_path):
    out = tmp_path / name
    write_layers(out, [layer()], False)
    before = out.read_bytes()
    with pytest.raises(PlaneSightError, match="already exists"):
        check_output(out, ["aircraft"], False)
    with pytest.raises(PlaneSightError, match="already exists"):  # as when two jobs race
        write_layers(out, [layer(count=3)], False)
    assert out.read_bytes() == before
    write_layers(out, [layer(count=3)], True)
    assert len(read_layer(out)["geometry"]) == 3
    assert os.listdir(tmp_path) == [name]


def test_a_geopackages_other_layers_are_kept_and_ours_comes_first(tmp_path):
    clean = ground(32, 32)
    out = write(tmp_path / "out.gpkg", clean, driver="GPKG", tile_format="PNG")
    write_layers(out, [layer("verdicts", 5)], False)
    check_output(out, ["aircraft", "searched"], False)
    for count in (1, 3):
        write_layers(out, [layer(count=count), layer("searched")], count == 3)
        assert layer_names(out) == ["aircraft", "searched", "verdicts"]
        assert len(read_layer(out, "aircraft")["geometry"]) == count
    assert len(read_layer(out, "verdicts")["geometry"]) == 5
    assert np.array_equal(read_all(out)[0], clean)


def edit_by_hand(path, *statements):
    """Plain SQLite lacks the functions with which GDAL keeps a spatial index up to date."""
    with closing(sqlite3.connect(path)) as database, database:
        for function in ("IsEmpty", "MinX", "MaxX", "MinY", "MaxY"):
            database.create_function(f"ST_{function}", 1, lambda _: 0)
        for statement in statements:
            database.execute(statement)


@pytest.mark.parametrize(
    "edit",
    [
        "DELETE FROM aircraft WHERE fid = 1",
        "UPDATE aircraft SET score = 1 WHERE fid = 2",
        "UPDATE aircraft SET geom = (SELECT geom FROM aircraft WHERE fid = 1)",
        "INSERT INTO aircraft (source) VALUES ('drawn in')",
        'ALTER TABLE aircraft ADD COLUMN "tail (no.)" INTEGER DEFAULT 7',
    ],
)
def test_a_layer_that_was_changed_by_hand_is_kept_under_another_name(edit, tmp_path):
    out = tmp_path / "out.gpkg"
    write_layers(out, [layer(), layer("searched")], False)
    for name in ("aircraft_edited", "aircraft_edited_2"):
        edit_by_hand(out, edit)
        edited = read_layer(out, "aircraft")
        (note,) = write_layers(out, [layer(count=3), layer("searched")], True)
        assert note.endswith(f"aircraft had been changed by hand, and is kept as {name}")
        np.testing.assert_equal(read_layer(out, name), edited)
        assert len(read_layer(out, "aircraft")["geometry"]) == 3
    assert write_layers(out, [layer(), layer("searched")], True) == []
    assert layer_names(out) == ["aircraft", "searched", "aircraft_edited", "aircraft_edited_2"]


def test_somebody_elses_layer_of_the_same_name_is_kept(tmp_path):
    out = tmp_path / "out.gpkg"
    write_with_ogr(out, layer("Aircraft", 5), "GPKG")
    assert len(write_layers(out, [layer()], True)) == 1
    assert len(read_layer(out, "aircraft_edited")["geometry"]) == 5
    assert len(read_layer(out, "aircraft")["geometry"]) == 2


@pytest.mark.parametrize("name", FORMATS)
def test_a_whole_number_and_a_geometry_may_be_null(name, tmp_path):
    shapes = np.array([None, pixel_box(0, 0, 4, 4)])
    counts = np.ma.masked_array([0, 0], [False, True])
    write_layers(tmp_path / name, [Layer("a", "Polygon", shapes, {"count": counts}, CRS)], False)
    saved = read_layer(tmp_path / name)
    np.testing.assert_equal(list(saved["count"]), ["0", ""] if "csv" in name else [0, np.nan])
    assert shapely.is_missing(saved["geometry"]).tolist() == [True, False]


def test_a_program_that_has_the_geopackage_open_keeps_its_edits_and_sees_ours(tmp_path):
    out = tmp_path / "out.gpkg"
    write_layers(out, [layer()], False)
    with closing(sqlite3.connect(out)) as other:
        other.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes AS SELECT 'kept' AS note")
        write_layers(out, [layer(count=7)], True)
        assert other.execute("SELECT count(*), note FROM aircraft, notes").fetchone() == (7, "kept")
        assert other.execute("PRAGMA integrity_check").fetchone() == ("ok",)


@pytest.mark.parametrize("lock", ["IMMEDIATE", "EXCLUSIVE"])
def test_a_locked_geopackage_is_named_and_left_alone(lock, tmp_path, monkeypatch):
    monkeypatch.setattr(geopackage, "LOCK_PATIENCE_S", 0.05)
    out = tmp_path / "out.gpkg"
    write_layers(out, [layer()], False)
    with closing(sqlite3.connect(out)) as other:
        other.execute(f"BEGIN {lock}")
        with pytest.raises(PlaneSightError, match="out.gpkg: .*another program has it locked"):
            write_layers(out, [layer(count=7)], True)
    assert len(read_layer(out)["geometry"]) == 2
    assert os.listdir(tmp_path) == ["out.gpkg"]


FILL_THE_DISK = """
import resource, sys
from pathlib import Path
from tests.backend.outputs.test_files import PlaneSightError, layer, write_layers
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
for path in sys.argv[1:]:
    try:
        write_layers(Path(path), [layer(count=3000)], True)
    except PlaneSightError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_leaves_earlier_results_whole(tmp_path, request):
    paths = [tmp_path / name for name in FORMATS]
    for path in paths:
        write_layers(path, [layer()], False)
    before = [path.read_bytes() for path in paths]
    command = [sys.executable, "-c", FILL_THE_DISK, *paths, tmp_path / "new.gpkg"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=request.config.rootpath)
    assert (run.stdout.count("can't be written"), run.stderr) == (4, "")
    assert [path.read_bytes() for path in paths] == before
    assert sorted(os.listdir(tmp_path)) == sorted(FORMATS)


def test_an_impossible_output_is_refused_before_the_work(tmp_path):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    causes = {
        "a.shp": "must end in",
        "folder.csv": "is a folder",
        "file/a.gpkg": "can't be written",
    }
    for name, cause in causes.items():
        with pytest.raises(PlaneSightError, match=cause):
            check_output(tmp_path / name, ["aircraft"], True)


def test_a_read_only_folder_is_refused_before_the_work(tmp_path):
    tmp_path.chmod(0o555)
    if os.access(tmp_path, os.W_OK):
        pytest.skip("this user may write anywhere")
    with pytest.raises(PlaneSightError, match=r"can't be written \(Permission denied"):
        check_output(tmp_path / "a.gpkg", ["aircraft"], False)
