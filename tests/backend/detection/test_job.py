import os
from datetime import date

import numpy as np
import pyogrio
import pytest
import shapely
from planesight.backend import Area, Cancelled, PlaneSightError, Source, detect
from planesight.backend.demo.airfield import write_airfield
from planesight.backend.outputs.files import write_layers
from planesight.backend.protocol import AIRCRAFT_FIELDS
from rasterio import Affine

from tests.backend import rasters
from tests.backend.imagery.test_faults import damage_tile
from tests.backend.outputs.test_files import edit_by_hand, layer
from tests.backend.rasters import CRS, NORTH, WEST, moved, pixel_box, read_all, read_layer, write

BARE = np.full((128, 128, 3), 120, np.uint8)


@pytest.fixture(scope="module")
def apron(tmp_path_factory):
    """A 512 px picture round the drawn airfield's largest aircraft, which is at its centre."""
    path = tmp_path_factory.mktemp("airfield") / "airfield.tif"
    largest = max(write_airfield(path), key=lambda aircraft: aircraft.length_m)
    picture, scene = read_all(path)
    col, row = scene.from_map(np.array([[largest.x, largest.y]]))[0].astype(int)
    padded = np.pad(picture, ((256, 256), (256, 256), (0, 0)), "reflect")
    return padded[row : row + 512, col : col + 512]


def on_the_aircraft(geometries):
    return shapely.intersects(geometries, pixel_box(255, 255, 257, 257))


def test_a_result_has_both_layers_and_says_where_it_came_from(apron, tmp_path):
    raster, out = write(tmp_path / "field_2021-03-04.tif", apron), tmp_path / "out.gpkg"
    shares = []
    summary = detect([raster], out, progress=lambda share, _: shares.append(share))

    assert pyogrio.list_layers(out)[:, 0].tolist() == ["aircraft", "searched"]
    aircraft, searched = read_layer(out, "aircraft"), read_layer(out, "searched")
    assert tuple(aircraft)[:7] == AIRCRAFT_FIELDS
    assert on_the_aircraft(aircraft["geometry"]).sum() == 1
    assert (summary.count, summary.failures) == (len(aircraft["score"]), ())
    assert aircraft["score"].min() >= summary.threshold
    assert searched["threshold"].tolist() == [summary.threshold]
    for table in (aircraft, searched):
        assert (set(table["source"]), table["crs"]) == ({str(raster)}, CRS)
        assert set(table["acquired"].tolist()) == {date(2021, 3, 4)}
    assert searched["geometry"][0].equals(pixel_box(0, 0, 512, 512))
    assert summary.searched_km2 == pytest.approx(0.256**2, rel=0.002)
    assert shares == sorted(shares) and shares[-1] == 1


def test_bare_ground_gives_an_empty_layer_and_a_full_footprint(tmp_path):
    export = Source(write(tmp_path / "export.tif", BARE), name="Satellite view")
    assert detect([export], tmp_path / "out.gpkg").count == 0
    assert len(read_layer(tmp_path / "out.gpkg", "aircraft")["score"]) == 0
    assert read_layer(tmp_path / "out.gpkg", "searched")["source"].tolist() == ["Satellite view"]


def test_a_batch_shares_the_first_crs_and_never_merges_its_rasters(apron, tmp_path):
    sources = [
        write(tmp_path / "a.tif", apron),
        rasters.WAYS["gcps.tif"](tmp_path / "b.tif", apron),
    ]
    detect(sources, tmp_path / "out.gpkg")
    aircraft = read_layer(tmp_path / "out.gpkg")
    assert aircraft["crs"] == CRS
    assert list(aircraft["source"][on_the_aircraft(aircraft["geometry"])]) == list(
        map(str, sources)
    )


def test_an_archive_of_the_whole_world_is_written_in_wgs_84(tmp_path):
    on_the_equator = Affine(0.5, 0, WEST, 0, -0.5, 1000)
    for zone in (1, 16, 31):
        write(tmp_path / f"{zone:02}.tif", BARE, on_the_equator, f"EPSG:326{zone:02}")
    summary = detect([tmp_path], tmp_path / "out.gpkg")
    searched = read_layer(summary.out, "searched")
    assert (summary.failures, searched["crs"]) == ((), "EPSG:4326")
    assert shapely.bounds(searched["geometry"])[:, 0] == pytest.approx([-177, -87, 3])


def test_a_new_run_keeps_verdicts_and_changes_made_by_hand(apron, tmp_path):
    raster, out = write(tmp_path / "a.tif", apron), tmp_path / "out.gpkg"
    count = detect([raster], out).count
    write_layers(out, [layer("verdicts")], False)
    verdicts = read_layer(out, "verdicts")
    edit_by_hand(out, "UPDATE aircraft SET wingspan_m = 99")
    (note,) = detect([raster], out, overwrite=True).notes
    assert note.endswith("kept as aircraft_edited")
    assert read_layer(out, "aircraft_edited")["wingspan_m"].tolist() == [99] * count
    assert count and 99 not in read_layer(out, "aircraft")["wingspan_m"]
    np.testing.assert_equal(read_layer(out, "verdicts"), verdicts)


def test_bad_files_in_a_folder_are_named_and_the_rest_are_done(tmp_path):
    write(tmp_path / "a-preview.png", BARE, None, None, "PNG")
    (tmp_path / "b.tif").write_text("no picture")
    write(tmp_path / "c.tif", BARE)
    write(tmp_path / "d.tif", BARE * 0)
    summary = detect([tmp_path], tmp_path / "out.gpkg")
    causes = ["a-preview.png: it has no place", "b.tif: not a raster", "d.tif: no valid pixels"]
    for failure, cause in zip(sorted(summary.failures), causes, strict=True):
        assert cause in failure
    assert list(read_layer(tmp_path / "out.gpkg", "searched")["source"]) == [
        str(tmp_path / "c.tif")
    ]


def test_a_damaged_file_gives_what_can_be_read_and_how_much_cannot(apron, tmp_path):
    wide = np.hstack([apron, apron])
    raster = damage_tile(write(tmp_path / "a.tif", wide, **rasters.TILED, **rasters.JPEG), 3, 0)
    summary = detect([raster], tmp_path / "out.gpkg")
    assert "a.tif: 12% could not be read and was not searched" in summary.failures[0]
    assert on_the_aircraft(read_layer(tmp_path / "out.gpkg")["geometry"]).sum() == 1
    (footprint,) = read_layer(tmp_path / "out.gpkg", "searched")["geometry"]
    assert footprint.equals(pixel_box(0, 0, 1024, 512) - pixel_box(768, 0, 1024, 256))


def test_an_aircraft_that_the_area_cuts_is_found_whole(apron, tmp_path):
    here = write(tmp_path / "a.tif", apron)
    elsewhere = write(tmp_path / "b.tif", BARE, Affine(0.5, 0, WEST + 9000, 0, -0.5, NORTH))
    detect([here], tmp_path / "all.gpkg")
    summary = detect(
        [here, elsewhere], tmp_path / "part.gpkg", area=Area(pixel_box(240, 240, 272, 272).wkt)
    )
    everything = read_layer(tmp_path / "all.gpkg")["geometry"]
    (whole,), (part,) = everything[on_the_aircraft(everything)], read_layer(summary.out)["geometry"]
    assert (whole & part).area > 0.85 * (whole | part).area
    assert (summary.failures, summary.notes) == ((), ("1 of the 2 rasters lie outside the area",))


def test_an_airfield_on_the_antimeridian_stays_in_one_piece(apron, tmp_path):
    ((x, y),) = moved([(180, 60)], "EPSG:4326", CRS)
    raster = write(tmp_path / "a.tif", apron, Affine(0.5, 0, x - 128, 0, -0.5, y + 128))
    detect([raster], tmp_path / "out.geojson")
    shapes = read_layer(tmp_path / "out.geojson")["geometry"]
    assert shapely.intersects(shapes, shapely.Point(179.99999, 60)).sum() == 1
    assert shapely.area(shapes).max() < 1e-5


def test_a_cancelled_job_leaves_nothing(apron, tmp_path):
    def cancel_once_searching(_, activity):
        if activity.startswith("Looking"):
            raise Cancelled

    with pytest.raises(Cancelled):
        detect(
            [write(tmp_path / "a.tif", apron)],
            tmp_path / "out.gpkg",
            progress=cancel_once_searching,
        )
    assert os.listdir(tmp_path) == ["a.tif"]


def test_nothing_searched_is_a_message_not_an_empty_layer(tmp_path):
    with pytest.raises(PlaneSightError, match="a.tif: no valid pixels"):
        detect([write(tmp_path / "a.tif", BARE, nodata=120)], tmp_path / "out.gpkg")
    assert os.listdir(tmp_path) == ["a.tif"]


def test_every_ordinary_test_raster_gives_no_aircraft_or_a_cause(shared_data, tmp_path):
    summaries, causes = [], []
    for raster in sorted((shared_data / "rasters").glob("*/*")):
        try:
            summaries.append(detect([raster], tmp_path / f"{raster.name}.csv"))
        except PlaneSightError as error:
            causes.append(str(error).removeprefix(f"{raster}: "))
    assert [(one.out.name, one.failures) for one in summaries if one.count or one.failures] == []
    known = ("too coarse", "this is radar", "no valid pixels", "not a raster")
    assert [cause for cause in causes if not cause.startswith(known)] == []
    assert len(summaries) >= 17
