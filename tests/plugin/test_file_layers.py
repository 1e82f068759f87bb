"""Rasters on which QGIS and rasterio disagree. Finds must lie where QGIS draws the aircraft."""

import math
import shutil
import zipfile

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDateTimeRange,
    QgsMultiBandColorRenderer,
    QgsRasterLayer,
    QgsRasterRange,
    QgsRectangle,
    QgsReferencedRectangle,
    QgsSingleBandGrayRenderer,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QTime

from tests.plugin.helpers import UTM, agreement, centres, detect

TRANSFORM = (499_600, 0.5, 0, 6_000_500, 0, -0.5)


def pixels_of(airfield):
    return gdal.Open(str(airfield.path)).ReadAsArray()


def write(path, pixels, transform=TRANSFORM, crs=UTM, options=()):
    kind = gdal.GDT_Byte if pixels.dtype == np.uint8 else gdal.GDT_UInt16
    count, height, width = pixels.shape
    driver = gdal.GetDriverByName("GTiff")
    with driver.Create(str(path), width, height, count, kind, list(options)) as raster:
        if transform:
            raster.SetGeoTransform(transform)
        if crs:
            raster.SetProjection(QgsCoordinateReferenceSystem(crs).toWkt())
        raster.WriteArray(pixels)
    return str(path)


def as_qgis_draws(layer, folder):
    """A plain north-up copy of the pixels that QGIS puts on the map."""
    extent, width, height = layer.extent(), layer.width(), layer.height()
    blocks = [layer.dataProvider().block(band, extent, width, height) for band in (1, 2, 3)]
    pixels = np.stack([np.frombuffer(bytes(b.data()), np.uint8) for b in blocks])
    across, down = extent.width() / width, extent.height() / height
    transform = (extent.xMinimum(), across, 0, extent.yMaximum(), 0, -down)
    pixels = pixels.reshape(3, height, width)
    return write(folder / "drawn.tif", pixels, transform, layer.crs().authid())


def with_gcps(airfield, path):
    with gdal.Open(write(path, pixels_of(airfield), None, None), gdal.GA_Update) as raster:
        corners = [(0, 0), (1600, 0), (0, 1000), (1600, 1000)]
        points = [gdal.GCP(499_600 + c / 2, 6_000_500 - r / 2, 0, c, r) for c, r in corners]
        raster.SetGCPs(points, QgsCoordinateReferenceSystem(UTM).toWkt())


def with_rpcs(airfield, path):
    def terms(**values):
        return " ".join(str(values.get(f"t{n}", 0)) for n in range(20))

    rpcs = {
        **{"LINE_OFF": 500, "SAMP_OFF": 800, "LAT_OFF": 54.15, "LONG_OFF": 3, "HEIGHT_OFF": 600},
        **{"LINE_SCALE": 500, "SAMP_SCALE": 800, "HEIGHT_SCALE": 500},
        **{"LAT_SCALE": 250 / 111_310, "LONG_SCALE": 400 / 65_340},
        "LINE_NUM_COEFF": terms(t2=-1),
        "SAMP_NUM_COEFF": terms(t1=1, t3=0.2),  # leans with height, as an oblique view does
        **dict.fromkeys(("LINE_DEN_COEFF", "SAMP_DEN_COEFF"), terms(t0=1)),
    }
    with gdal.Open(write(path, pixels_of(airfield), None, None), gdal.GA_Update) as raster:
        raster.SetMetadata({key: str(value) for key, value in rpcs.items()}, "RPC")


def rotated(airfield, path):
    sin, cos = 0.5 * math.sin(0.5), 0.5 * math.cos(0.5)
    write(path, pixels_of(airfield), (499_600, cos, sin, 6_000_500, sin, -cos))


@pytest.mark.parametrize("save", [with_gcps, with_rpcs, rotated])
def test_finds_lie_where_qgis_draws_a_raster_that_it_warps(save, airfield, tmp_path):
    save(airfield, tmp_path / "warped.tif")
    layer = QgsRasterLayer(str(tmp_path / "warped.tif"))
    drawn = centres(detect(INPUT=as_qgis_draws(layer, tmp_path)).aircraft)
    assert agreement(centres(detect(INPUT=layer).aircraft), drawn, within_m=3) >= 0.9


@pytest.mark.parametrize("lent_crs", ["", "EPSG:4326"])
def test_a_plain_picture_is_not_mirrored(lent_crs, airfield, tmp_path):
    layer = QgsRasterLayer(write(tmp_path / "plain.tif", pixels_of(airfield), None, None))
    layer.setCrs(QgsCoordinateReferenceSystem(lent_crs))
    view = QgsReferencedRectangle(layer.extent(), layer.crs())
    aircraft = detect(INPUT=layer, EXTENT=view, GSD=0.5).aircraft
    expected = [(2 * (x - 499_600), 2 * (y - 6_000_500)) for x, y in airfield.found]
    assert aircraft.crs() == layer.crs()
    assert agreement(centres(aircraft, lent_crs), expected) >= 0.97


def test_a_crs_set_in_qgis_is_used_even_with_no_authority_code(airfield, tmp_path):
    layer = QgsRasterLayer(write(tmp_path / "wrong.tif", pixels_of(airfield), crs="EPSG:2263"))
    own = "+proj=tmerc +lon_0=3 +k=0.9996 +x_0=500100 +datum=WGS84"
    layer.setCrs(QgsCoordinateReferenceSystem.fromProj(own))
    moved = [(x - 100, y) for x, y in airfield.found]
    assert agreement(centres(detect(INPUT=layer).aircraft), moved) >= 0.97


@pytest.mark.parametrize("values", [(7, 7), (1, 8)], ids=["one value", "a range"])
def test_nodata_set_in_qgis_is_not_searched(values, airfield, tmp_path):
    pixels = pixels_of(airfield).clip(10)
    pixels[:, :, 800:] = 7
    layer = QgsRasterLayer(write(tmp_path / "collar.tif", pixels))
    for band in (1, 2, 3):
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(*values)])
    assert detect(INPUT=layer).searched.extent().xMaximum() == pytest.approx(500_000, abs=10)


def test_nodata_switched_off_in_qgis_is_searched(airfield, tmp_path):
    pixels = pixels_of(airfield)
    pixels[:, :, 800:] = 90
    gdal.Translate(str(tmp_path / "grey.tif"), write(tmp_path / "a.tif", pixels), noData=90)
    layer = QgsRasterLayer(str(tmp_path / "grey.tif"))
    for band in (1, 2, 3):
        layer.dataProvider().setUseSourceNoDataValue(band, False)
    assert detect(INPUT=layer).searched.extent().xMaximum() == 500_400


def test_the_renderers_bands_are_searched(airfield, tmp_path):
    pixels = np.full((8, 1000, 1600), 100, np.uint8)
    pixels[[7, 5, 6]] = pixels_of(airfield)
    layer = QgsRasterLayer(write(tmp_path / "stack.tif", pixels))
    layer.setRenderer(QgsMultiBandColorRenderer(layer.dataProvider(), 8, 6, 7))
    assert agreement(centres(detect(INPUT=layer).aircraft), airfield.found, 0.01) == 1
    layer.setRenderer(QgsSingleBandGrayRenderer(layer.dataProvider(), 1))
    assert detect(INPUT=layer).outputs["COUNT"] == 0
    assert detect(INPUT=layer, BANDS=[8, 6, 7]).outputs["COUNT"] == len(airfield.found)


def test_a_file_labelled_bgr_is_read_so_though_qgis_shows_it_swapped(airfield, tmp_path):
    path = str(tmp_path / "bgr.tif")
    gdal.Translate(path, str(airfield.path), options="-b 3 -b 2 -b 1 -colorinterp blue,green,red")
    assert agreement(centres(detect(INPUT=path).aircraft), airfield.found, 0.01) == 1


def test_a_mask_is_honoured_though_qgis_counts_it_as_a_band(airfield, tmp_path):
    path = write(tmp_path / "masked.tif", pixels_of(airfield))
    with gdal.Open(path, gdal.GA_Update) as raster:
        raster.CreateMaskBand(gdal.GMF_PER_DATASET)
        raster.GetRasterBand(1).GetMaskBand().WriteArray(np.full((1000, 800), 255, np.uint8))
    assert QgsRasterLayer(path).bandCount() == 4
    assert detect(INPUT=path).searched.extent().xMaximum() == pytest.approx(500_000, abs=10)


def in_a_zip(airfield, folder):
    with zipfile.ZipFile(folder / "order.zip", "w") as archive:
        archive.write(airfield.path, "scene.tif")
    return f"/vsizip/{folder}/order.zip/scene.tif"


def with_an_open_option(airfield, folder):
    path = write(folder / "moved.tif", pixels_of(airfield), (0, 0.5, 0, 9000, 0, -0.5))
    (folder / "moved.tfw").write_text("0.5\n0\n0\n-0.5\n499600.25\n6000499.75\n")
    return f"{path}|option:GEOREF_SOURCES=WORLDFILE,INTERNAL"


def in_a_geopackage_with_vectors(airfield, folder):
    path, crs = str(folder / "both.gpkg"), osr.SpatialReference()
    crs.ImportFromEPSG(4326)
    with ogr.GetDriverByName("GPKG").CreateDataSource(path) as vectors:
        vectors.CreateLayer("roads", crs, ogr.wkbLineString)
    options = ["APPEND_SUBDATASET=YES", "RASTER_TABLE=ortho", "TILE_FORMAT=PNG"]
    gdal.Translate(path, str(airfield.path), creationOptions=options)
    return f"GPKG:{path}:ortho"


def only_in_qgis_memory(airfield, folder):
    """Stands for ECW and every other format that only QGIS's GDAL opens."""
    gdal.Translate("/vsimem/airfield.tif", str(airfield.path))
    return "/vsimem/airfield.tif"


@pytest.mark.parametrize(
    "save", [in_a_zip, with_an_open_option, in_a_geopackage_with_vectors, only_in_qgis_memory]
)
def test_each_form_of_source_gives_the_same_aircraft(save, airfield, tmp_path):
    source = save(airfield, tmp_path)
    aircraft = detect(INPUT=QgsRasterLayer(source)).aircraft
    assert agreement(centres(aircraft), airfield.found) >= 0.97
    assert aircraft.uniqueValues(1) == {source.partition("|")[0]}


def test_the_layers_date_is_kept(airfield):
    layer, noon = QgsRasterLayer(str(airfield.path)), QDateTime(QDate(2024, 5, 17), QTime(12, 0))
    layer.temporalProperties().setFixedTemporalRange(QgsDateTimeRange(noon, noon))
    layer.temporalProperties().setIsActive(True)
    assert next(detect(INPUT=layer).aircraft.getFeatures())["acquired"] == QDate(2024, 5, 17)


def test_an_area_outside_the_raster_is_an_error_not_an_empty_layer(airfield):
    elsewhere = QgsReferencedRectangle(QgsRectangle(0, 0, 9, 9), airfield.extent.crs())
    for source in (str(airfield.path), only_in_qgis_memory(airfield, None)):
        result = detect(INPUT=QgsRasterLayer(source), EXTENT=elsewhere)
        assert not result.succeeded and "outside" in result.error


def test_every_sample_raster_gives_no_aircraft_or_names_the_cause(shared_data, tmp_path):
    copies = shutil.copytree(shared_data / "rasters", tmp_path / "r", copy_function=shutil.copyfile)
    sidecars = (".tfw", ".wld", ".tsv", ".md", ".xml")
    for path in [path for path in sorted(copies.glob("*/*")) if path.suffix not in sidecars]:
        result = detect(INPUT=str(path))
        if result.succeeded:
            assert result.outputs["COUNT"] == 0, path
        else:
            assert path.name in result.error and "\n" not in result.error
