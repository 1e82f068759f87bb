from datetime import date

import numpy as np
import pytest
import shapely
from planesight.backend.demo.airfield import CRS
from planesight.backend.imagery.placement import parse_crs
from planesight.backend.labels.dataset import read_labels
from planesight.backend.outputs.files import write_layers
from planesight.backend.outputs.layer import Layer
from planesight.backend.outputs.reading import read_layer
from planesight.backend.outputs.reproject import in_crs
from planesight.backend.protocol import PlaneSightError
from planesight.backend.verdict_rules import MEASURES
from planesight.backend.verdicts import honour_verdicts

from tests.backend.labelled import write_raster

WEST, NORTH = 499_600, 6_000_500
GROUND = shapely.box(WEST, NORTH - 100, WEST + 200, NORTH)


def stand(east_m, side_m=20):
    return shapely.Point(WEST + east_m, NORTH - 30).buffer(side_m / 2, cap_style="square")


def table(name, shapes, crs=CRS, **fields):
    def column(field, value):
        values = value if isinstance(value, list) else [value] * len(shapes)
        kind = object if field in ("source", "verdict", "decided") else None
        return np.array(values, dtype="datetime64[D]" if field == "acquired" else kind)

    fields = {"source": "a.tif", "acquired": None, **fields}
    columns = {field: column(field, value) for field, value in fields.items()}
    wkt = parse_crs(crs).to_wkt()
    return Layer(name, shapes[0].geom_type, in_crs(np.array(shapes), CRS, wkt), columns, wkt)


def finds(*shapes, **fields):
    return table("aircraft", shapes, **{"score": 0.9, **dict.fromkeys(MEASURES, 20.0), **fields})


def verdicts(*pairs, **fields):
    words, shapes = zip(*pairs, strict=True)
    defaults = {"score": np.nan, **dict.fromkeys(MEASURES, 33.0), "decided": "", "format": 1}
    return table("verdicts", shapes, verdict=list(words), **{**defaults, **fields})


@pytest.fixture
def honoured(tmp_path):
    def honour(aircraft, said, **scene):
        file = tmp_path / "result.gpkg"
        write_layers(file, [aircraft, table("searched", [GROUND], **scene), said], overwrite=True)
        return honour_verdicts(read_layer(file, "aircraft"), read_layer(file, "searched"), file)

    return honour


def stands(layer):
    eastings = shapely.get_x(shapely.centroid(layer.geometries)) - WEST
    return dict(zip(eastings.round().tolist(), layer.columns["verdict"], strict=True))


@pytest.mark.parametrize("crs", [CRS, "EPSG:4326"])
@pytest.mark.parametrize("shape", [stand, lambda east_m: stand(east_m).centroid])
def test_verdicts_hold_for_a_run_whose_finds_lie_a_little_differently(honoured, crs, shape):
    said = [("rejected", stand(20)), ("accepted", stand(40)), ("added", stand(100))]
    layer = honoured(finds(shape(22), shape(38), shape(60)), verdicts(*said, crs=crs))
    assert stands(layer) == {38: "accepted", 60: None, 100: "added"}
    assert layer.columns["wingspan_m"].tolist() == [20, 20, 33]
    assert {each.geom_type for each in layer.geometries} == {shape(0).geom_type}


def test_an_accepted_aircraft_counts_on_the_scenes_date_though_this_run_missed_it(honoured):
    said = verdicts(("accepted", stand(100)), ("accepted", stand(300)))
    layer = honoured(finds(stand(20), acquired="2021-03-04"), said, acquired="2021-03-04")
    assert stands(layer) == {20: None, 100: "accepted"}  # 300 m east was not searched
    assert layer.columns["acquired"].tolist() == [date(2021, 3, 4)] * 2


def test_an_added_aircraft_counts_once_when_a_better_model_finds_it(honoured):
    layer = honoured(finds(stand(22), seats=[180]), verdicts(("added", stand(20, 26))))
    assert stands(layer) == {20: "added"} and layer.columns["wingspan_m"].tolist() == [33]


def test_rejecting_a_fragment_spares_the_aircraft_that_it_lies_on(honoured):
    assert stands(honoured(finds(stand(50, 60)), verdicts(("rejected", stand(51))))) == {50: None}


@pytest.mark.parametrize("other", [{"source": "b.tif"}, {"acquired": "2020-01-01"}])
def test_verdicts_on_another_picture_of_the_same_place_change_nothing(honoured, other):
    said = verdicts(("rejected", stand(20)), ("added", stand(100)), **other)
    layer = honoured(finds(stand(20), acquired="2021-03-04"), said, acquired="2021-03-04")
    assert stands(layer) == {20: None}


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        (verdicts(("accepted", stand(20)), format=2), "from a newer PlaneSight"),
        (verdicts(("maybe", stand(20))), "the verdict 'maybe' is not"),
        (table("verdicts", [stand(20)], verdict="accepted"), "lacks the fields decided, format"),
    ],
)
def test_verdicts_that_would_be_misread_are_refused(honoured, said, cause):
    with pytest.raises(PlaneSightError, match=cause):
        honoured(finds(stand(20)), said)


def test_a_reviewed_result_labels_each_of_its_rasters_where_it_was_searched(tmp_path):
    grey = np.full((200, 800, 3), 128, np.uint8)
    first, second, other = (write_raster(tmp_path / f"{name}.tif", grey) for name in "abc")
    sources = [str(first), "/before/the/move/b.tif"]
    layers = [
        finds(stand(20), stand(60), stand(140), source=[sources[0], *sources]),
        table("searched", [GROUND, GROUND], source=sources),
        verdicts(("rejected", stand(20)), ("added", stand(100)), source=sources[0]),
    ]
    write_layers(file := tmp_path / "result.gpkg", layers, overwrite=False)

    dataset = read_labels([first, second, other], file)
    lefts_px = [[round(each.box_px[0, 0]) for each in image.aircraft] for image in dataset.images]
    assert lefts_px == [[100, 180], [260]]
    assert dataset.images[0].plan.region.bounds == pytest.approx((0, 0, 400, 200), abs=1)
    assert "2 of the 3 labels are finds that nobody has reviewed" in dataset.notes
    with pytest.raises(PlaneSightError, match="from other imagery"):
        read_labels([other], file)
