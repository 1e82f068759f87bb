import locale

import numpy as np
import pytest
import shapely
from PIL import Image
from planesight.backend.demo.airfield import CRS, TRANSFORM
from planesight.backend.labels.dataset import read_labels
from planesight.backend.labels.vector import read_vector
from planesight.backend.outputs.reading import read_layer
from planesight.backend.protocol import PlaneSightError
from rasterio import Affine

from tests.backend.labelled import write_layer, write_raster

GREY = np.full((100, 200, 3), 128, np.uint8)
BOX = shapely.box(20, 10, 60, 40)


@pytest.fixture
def raster(tmp_path):
    return write_raster(tmp_path / "scene.tif", GREY)


def boxes(*arguments, **options):
    images = read_labels(*arguments, **options).images
    return [[each.box_px.ravel().round(1).tolist() for each in image.aircraft] for image in images]


@pytest.mark.parametrize(
    ("name", "crs"),
    [("l.gpkg", CRS), ("l.shp", "EPSG:3857"), ("l.geojson", "EPSG:4326"), ("l.fgb", "EPSG:25832")],
)
def test_a_layer_in_any_format_and_crs_lands_on_the_same_pixels(raster, tmp_path, name, crs):
    labels = write_layer(tmp_path / name, [shapely.MultiPolygon([BOX])], crs)
    assert boxes([raster], labels) == [[[20, 10, 60, 40]]]


def test_geojson_may_be_called_json(raster, tmp_path):
    labels = write_layer(tmp_path / "l.geojson", [BOX], "EPSG:4326").rename(tmp_path / "l.json")
    assert boxes([raster], labels) == [[[20, 10, 60, 40]]]


def test_a_geojson_feature_that_gdal_would_skip_is_not_lost_in_silence(raster, tmp_path):
    labels = write_layer(tmp_path / "l.geojson", [BOX, BOX], "EPSG:4326")
    labels.write_text(labels.read_text().replace('"Feature"', '"feature"', 1))
    with pytest.raises(PlaneSightError, match="only 1 of its 2 features can be read"):
        read_labels([raster], labels)


def test_metres_in_a_geojson_that_claims_degrees_are_refused(raster, tmp_path):
    ring = shapely.box(499_610, 6_000_480, 499_630, 6_000_495)
    (labels := tmp_path / "l.geojson").write_text(shapely.to_geojson(ring))
    with pytest.raises(PlaneSightError, match="is its CRS right"):
        read_labels([raster], labels)


def test_labels_on_a_plain_picture_are_where_qgis_draws_it(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.png")
    labels = write_layer(tmp_path / "l.geojson", [BOX], transform=Affine.scale(1, -1))
    assert boxes([tmp_path / "a.png"], labels) == [[[20, 10, 60, 40]]]


def test_one_layer_serves_several_rasters(raster, tmp_path):
    write_raster(tmp_path / "to-the-east.tif", GREY, TRANSFORM @ Affine.translation(200, 0))
    labels = write_layer(tmp_path / "l.gpkg", [BOX, shapely.box(250, 50, 270, 70)])
    assert boxes([tmp_path], labels) == [[[20, 10, 60, 40]], [[50, 50, 70, 70]]]


def test_a_class_field_tells_aircraft_from_the_rest_and_blank_is_aircraft(raster, tmp_path):
    shapes = [BOX, shapely.box(70, 10, 90, 30), shapely.box(100, 10, 120, 30)]
    labels = write_layer(tmp_path / "l.gpkg", shapes, Class=["Plane", "Helicopter", None])
    assert boxes([raster], labels) == [[[20, 10, 60, 40], [100, 10, 120, 30]]]


def test_only_labels_in_the_labelled_area_count(raster, tmp_path):
    labels = write_layer(tmp_path / "l.gpkg", [BOX, shapely.box(150, 10, 190, 40)])
    area = write_layer(tmp_path / "area.gpkg", [shapely.box(0, 0, 100, 100)])
    assert boxes([raster], labels, area=area) == [[[20, 10, 60, 40]]]


def test_one_of_several_layers_must_be_named(raster, tmp_path):
    for layer in ("aprons", "planes"):
        labels = write_layer(tmp_path / "l.gpkg", [BOX], layer=layer)
    with pytest.raises(PlaneSightError, match=r"several layers \(aprons, planes\)"):
        read_labels([raster], labels)
    assert boxes([raster], f"{labels}|layername=planes") == [[[20, 10, 60, 40]]]


def test_earlier_finds_beside_a_raster_are_not_taken_for_its_labels(raster, tmp_path):
    write_layer(tmp_path / "scene.gpkg", [BOX], layer="aircraft")
    with pytest.raises(PlaneSightError, match="no labels"):
        read_labels([raster])


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ([BOX, shapely.Point(5, 5)], "l.gpkg, feature 2: a Point, where a polygon is needed"),
        ([BOX, None], "l.gpkg, feature 2: its shape is missing or damaged"),
        (np.array([], dtype=object), "l.gpkg: the layer holds no polygons"),
        ([shapely.box(900, 900, 950, 950)], "l.gpkg: none of its polygons lies on the imagery"),
    ],
)
def test_a_layer_that_cannot_be_labels_says_why(raster, tmp_path, shapes, message):
    with pytest.raises(PlaneSightError, match=message):
        read_labels([raster], write_layer(tmp_path / "l.gpkg", shapes))


def test_a_csv_is_utf_8_whatever_the_locale(tmp_path, monkeypatch):
    monkeypatch.setattr(locale, "getpreferredencoding", lambda *_: "cp1252")
    file = tmp_path / "labels.csv"
    file.write_text('WKT,class\n"POLYGON ((0 0,9 0,9 9,0 0))",aéronef\n', encoding="utf-8")
    assert read_vector(file).kinds == ["aéronef"]
    assert read_layer(file, "labels").columns["class"].tolist() == ["aéronef"]


def test_a_csvs_blank_rows_are_passed_over_but_a_row_that_lost_its_shape_is_not(tmp_path):
    file, labels = (
        tmp_path / "labels.csv",
        'WKT,class\n,\n"POLYGON ((0 0,9 0,9 9,0 0))",jet\n\n ,\n',
    )
    file.write_text(labels)
    assert read_vector(file).kinds == ["jet"]
    file.write_text(f"{labels},jet\n")
    with pytest.raises(PlaneSightError, match="its shape is missing"):
        read_vector(file)
