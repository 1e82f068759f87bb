import pytest
from planesight.plugin.tasks import Feedback
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingOutputLayerDefinition,
    QgsRectangle,
    QgsVectorLayer,
)

from tests.plugin.helpers import UTM, agreement, centres, detect
from tests.plugin.map_server import MapServer

AIRFIELD_KM2 = 0.4


def in_the_east(zoom, column, row):
    """Tiles that lie wholly in about the eastern half of the airfield."""
    return column / 2**zoom * 360 - 180 > 3


def searched_km2(layer):
    return sum(feature["area_km2"] for feature in layer.getFeatures())


@pytest.mark.parametrize("kind", ["xyz", "wmts", "wms in Web Mercator", "wms in degrees"])
def test_a_web_layer_gives_the_aircraft_of_the_file(kind, server, airfield, scratch):
    layer = {
        "xyz": server.xyz_layer,
        "wmts": server.wmts_layer,
        "wms in Web Mercator": lambda: server.wms_layer("EPSG:3857"),
        "wms in degrees": lambda: server.wms_layer("CRS:84"),
    }[kind]()
    result = detect(INPUT=layer, EXTENT=airfield.extent)
    assert agreement(centres(result.aircraft), airfield.found) >= 0.97
    assert searched_km2(result.searched) == pytest.approx(AIRFIELD_KM2, rel=0.01)
    assert all(f["source"].startswith(server.url) for f in result.aircraft.getFeatures())
    assert not list(scratch.iterdir())


def test_tiles_of_a_real_airport_give_the_aircraft_of_the_file(airport):
    with MapServer(airport.path) as server:
        found = centres(detect(INPUT=server.xyz_layer(), EXTENT=airport.extent).aircraft)
    assert agreement(found, airport.found) >= 0.97


def test_the_zoom_follows_ground_metres_not_mercator_ones(server, airfield):
    detect(INPUT=server.xyz_layer(), EXTENT=airfield.extent)
    assert {zoom for zoom, _, _ in server.tiles_asked} == {18}  # 0.35 m at 54° north; 17 is 0.70


def test_a_server_that_ends_at_a_lower_zoom_is_read_there(server, airfield):
    server.answer_for = lambda zoom, column, row: (404, b"") if zoom > 17 else None
    result = detect(INPUT=server.xyz_layer(), EXTENT=airfield.extent)
    assert result.outputs["GROUND_RESOLUTION"] == pytest.approx(0.70, abs=0.01)


def test_tiles_too_coarse_for_aircraft_are_not_blown_up(server, airfield):
    result = detect(INPUT=server.xyz_layer(last_zoom=13), EXTENT=airfield.extent)
    assert not result.succeeded and "coarse" in result.error


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((403, b""), "HTTP 403"),
        ((404, b""), "HTTP 404"),
        ((500, b""), "HTTP 500"),
        ((200, b"<p>Quota used up</p>"), "an answer that is no picture"),
    ],
)
def test_failed_tiles_are_never_counted_as_searched(answer, cause, server, airfield, tmp_path):
    server.answer_for = lambda *tile: answer if in_the_east(*tile) else None
    out = tmp_path / "found.gpkg"
    result = detect(INPUT=server.xyz_layer(), EXTENT=airfield.extent, OUTPUT=str(out))
    assert not result.succeeded
    assert f"of the imagery was not searched, because the server failed to send it ({cause})" in (
        result.error
    )
    assert 0.4 < searched_km2(QgsVectorLayer(f"{out}|layername=searched")) / AIRFIELD_KM2 < 0.6
    assert QgsVectorLayer(str(out)).featureCount() > 5


def test_someone_watching_gets_the_rest_and_the_error(server, airfield, project):
    server.answer_for = lambda *tile: (500, b"") if in_the_east(*tile) else None
    shown = QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", project)
    result = detect(INPUT=server.xyz_layer(), EXTENT=airfield.extent, OUTPUT=shown)
    assert result.aircraft.featureCount() > 5 and "was not searched" in result.error


def test_a_dead_server_is_an_error_not_an_empty_layer(server, airfield):
    layer = server.xyz_layer()
    server.shutdown()
    server.server_close()
    result = detect(INPUT=layer, EXTENT=airfield.extent)
    assert result.error.endswith("the server sent no imagery (no answer).")


def test_a_wms_exception_is_an_error_not_an_empty_layer(server, airfield):
    server.answer_for = lambda *_: (200, b"<ServiceExceptionReport/>")
    result = detect(INPUT=server.wms_layer("EPSG:3857"), EXTENT=airfield.extent)
    assert not result.succeeded and "the server sent no imagery" in result.error


def test_the_whole_world_is_refused_before_any_request(server):
    result = detect(INPUT=server.xyz_layer())
    assert "the limit for a layer read through QGIS is 1,000" in result.error
    assert server.tiles_asked == []


def test_polygons_far_apart_fetch_only_their_own_tiles(server, airfield, project):
    fields = project.addMapLayer(QgsVectorLayer(f"Polygon?crs={UTM}", "Airfields", "memory"))
    west = QgsRectangle(499_600, 6_000_000, 499_990, 6_000_500)
    east = QgsRectangle(499_991, 6_000_000, 500_400, 6_000_500)
    for box in (west, east, QgsRectangle(400_000, 5_000_000, 400_100, 5_000_100)):
        feature = QgsFeature()
        feature.setGeometry(QgsGeometry.fromRect(box))
        fields.dataProvider().addFeature(feature)
    result = detect(INPUT=server.xyz_layer(), AREA=fields)
    assert agreement(centres(result.aircraft), airfield.found) >= 0.97
    assert len(server.tiles_asked) < 150


def test_passwords_and_keys_reach_no_output_or_message(server, airfield, tmp_path):
    server.answer_for = lambda *tile: (403, b"") if in_the_east(*tile) else None
    address = server.url.replace("//", "//ann:hushone@")
    layer = server.xyz_layer(
        f"{address}/hush2hush2hush2hush2hush2/{{z}}/{{x}}/{{y}}?key=hushthree",
        "&username=ann&password=hushfour&http-header:referer=hushfive",
    )
    out = tmp_path / "found.gpkg"
    result = detect(INPUT=layer, EXTENT=airfield.extent, OUTPUT=str(out))
    assert "HTTP 403" in result.error
    sources = {feature["source"] for feature in QgsVectorLayer(str(out)).getFeatures()}
    assert sources == {f"{server.url}/***/{{z}}/{{x}}/{{y}}"}
    assert "hush" not in result.error + "".join(result.feedback.notes)
    assert b"hush" not in out.read_bytes()


def test_cancel_stops_the_download(server, airfield, scratch):
    feedback = Feedback()
    server.answer_for = lambda *_: feedback.cancel()
    result = detect(feedback, INPUT=server.xyz_layer(), EXTENT=airfield.extent)
    assert result.error == "Cancelled." and not list(scratch.iterdir())
    assert len(server.tiles_asked) < 50
