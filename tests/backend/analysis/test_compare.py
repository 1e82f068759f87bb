from datetime import date

import numpy as np
import pytest
import shapely
from planesight.backend import PlaneSightError, compare
from shapely import box
from shapely.affinity import translate

from tests.backend.analysis.made import (
    ANTIMERIDIAN,
    GROUND,
    HOME,
    changes,
    fleet,
    plane,
    result,
    review,
    scene,
    shifted,
)
from tests.backend.rasters import read_layer

LATER = "2024-06-01"


def row(count=10, pitch=12, y=200):
    return [plane(100 + pitch * n, y, 11, 8) for n in range(count)]


@pytest.mark.parametrize("shift", [(7, 0), (0, -7), (-5, 5), (14, 9)])
def test_misalignment_is_no_change(tmp_path, shift):
    after = scene(shifted(fleet(), *shift, noise=0.5), LATER, translate(GROUND, *shift))
    assert changes(tmp_path, scene(fleet()), after) == {"stayed": 20}
    summary = compare(tmp_path / "before.gpkg", tmp_path / "after.gpkg", tmp_path / "again.csv")
    assert summary.misalignment_m == pytest.approx(np.hypot(*shift), abs=0.5)


@pytest.mark.parametrize(
    "saved",
    [
        {"crs": "EPSG:4326"},
        {"crs": "EPSG:3857"},
        {"crs": "+proj=utm +zone=31 +datum=WGS84 +units=us-ft"},
        {"where": ANTIMERIDIAN},
        {"where": ANTIMERIDIAN, "crs": "EPSG:4326"},
        {"where": ("EPSG:3031", (-500, 1000))},  # by the South Pole
        {"where": (None, (0, -600))},
        {"where": (None, (0, -600)), "measured": False},
        {"points": True},
    ],
    ids=str,
)
def test_the_answer_is_the_same_in_any_coordinates(tmp_path, saved):
    later = [*fleet()[1:], plane(700, 100)]
    after = scene(shifted(later, 5, -5), LATER)
    expected = {"stayed": 19, "departed": 1, "arrived": 1}
    assert changes(tmp_path, scene(fleet()), after, **saved) == expected


def test_the_two_results_may_differ_in_crs_and_geometry(tmp_path):
    before = result(tmp_path / "a.gpkg", scene(fleet()))
    later = scene(shifted(fleet()[1:], 7, 0), LATER)
    after = result(tmp_path / "b.gpkg", later, crs="EPSG:4326", points=True)
    summary = compare(before, after, tmp_path / "changes.gpkg")
    assert (summary.stayed, summary.departed, summary.arrived) == (19, 1, 0)
    layer = read_layer(summary.out, "changes")
    places = shapely.get_coordinates(layer["geometry"]) - HOME[1]
    assert places[:2] == pytest.approx(np.array([[80, 400], [197, 400]]), abs=0.01)
    assert layer["seen_in"][:2].tolist() == ["before", "both"]


@pytest.mark.parametrize("pitch", [11.5, 12, 14])
@pytest.mark.parametrize("count", [1, 3, 10, 40])
def test_a_shifted_row_of_twins_does_not_slip_to_the_nearer_stand(tmp_path, count, pitch):
    after = scene(shifted(row(count, pitch), 7, 0, noise=0.3), LATER)
    assert changes(tmp_path, scene(row(count, pitch)), after) == {"stayed": count}


@pytest.mark.parametrize("rows", [1, 3])
def test_rows_that_lose_their_first_and_gain_a_last_do_not_slip(tmp_path, rows):
    planes = [row(11, y=100 + 60 * n) for n in range(rows)]
    before = scene([each for one in planes for each in one[:-1]])
    after = scene(shifted([each for one in planes for each in one[1:]], 1, 1), LATER)
    expected = {"stayed": 9 * rows, "departed": rows, "arrived": rows}
    assert changes(tmp_path, before, after) == expected


def test_airfields_of_one_mosaic_are_aligned_each_on_its_own(tmp_path):
    wide, far = box(0, 0, 30_000, 600), shifted(row(6, 30), 20_000, 0)
    after = scene(shifted(fleet(), 6, 0) + shifted(far, -4, 5), LATER, wide)
    assert changes(tmp_path, scene(fleet() + far, ground=wide), after) == {"stayed": 26}


@pytest.mark.parametrize(
    ("newcomer", "is_the_same"),
    [
        (plane(500, 100, 60, 63), False),
        (plane(500, 100, 24, 26), False),
        (plane(500, 100, heading=90), False),
        (plane(502, 101, 36, 35, heading=12), True),
        (plane(500, 100, heading=180), True),
        (plane(500, 100, np.nan, np.nan, np.nan), False),  # an outline of 20 m
    ],
)
def test_a_clearly_different_aircraft_is_a_departure_and_an_arrival(
    tmp_path, newcomer, is_the_same
):
    found = changes(
        tmp_path, scene([*fleet(), plane(500, 100)]), scene([*fleet(), newcomer], LATER)
    )
    assert found == ({"stayed": 21} if is_the_same else {"stayed": 20, "departed": 1, "arrived": 1})


def test_ground_that_one_date_lacks_is_unobserved_both_ways(tmp_path):
    # The edge cuts the airliner at x = 520, which the detector then misses.
    half = scene([each for each in fleet() if each[0] < 500], LATER, box(0, 0, 525, 600))
    assert changes(tmp_path, scene(fleet()), half) == {"stayed": 16, "unobserved": 4}
    assert changes(tmp_path, half, scene(fleet())) == {"stayed": 16, "unobserved": 4}


def test_the_edge_of_the_searched_ground_moves_with_the_shift(tmp_path):
    near_edge = plane(975, 100, 11, 8)
    after = scene(shifted(fleet(), 20, 0), LATER)
    assert changes(tmp_path, scene([*fleet(), near_edge]), after) == {"stayed": 20, "unobserved": 1}


def test_half_an_aircraft_at_an_edge_is_the_one_that_stayed(tmp_path):
    cut = scene([plane(485, 100, 30, 60, heading=70)], LATER, box(0, 0, 500, 600))
    assert changes(tmp_path, scene([plane(500, 100, 60, 60)]), cut) == {"stayed": 1}


def test_what_the_other_search_could_not_have_kept_has_not_departed(tmp_path):
    before = scene(
        [plane(100, 100, score=0.3), plane(300, 100, 11, 8), plane(500, 100)], threshold=0.2
    )
    after = scene([], LATER, threshold=0.6, gsd_m=2)
    assert changes(tmp_path, before, after) == {"unobserved": 2, "departed": 1}


def test_overlapping_scenes_of_a_date_give_each_aircraft_once(tmp_path):
    west = scene(fleet()[:5] + fleet()[8:], ground=box(0, 0, 580, 600), source="west")
    east = scene(shifted(fleet()[2:8], 4, -6), ground=box(250, 300, 1000, 600), source="east")
    assert changes(tmp_path, [west, east], scene(shifted(fleet(), -5, 0), LATER)) == {"stayed": 20}


def test_verdicts_are_honoured(tmp_path):
    later = scene([*fleet()[1:], plane(700, 100)], LATER)
    before, after = result(tmp_path / "a.gpkg", scene(fleet())), result(tmp_path / "b.gpkg", later)
    review(after, later, rejected=[plane(700, 100)], added=fleet()[:1])
    summary = compare(before, after, tmp_path / "changes.geojson")
    assert (summary.stayed, summary.arrived, summary.departed) == (20, 0, 0)


def test_dates_are_chosen_from_one_archive(tmp_path):
    days = "2024-05-01", LATER, "2024-07-01"
    archive = result(tmp_path / "all.gpkg", *(scene(fleet()[n:], d) for n, d in enumerate(days)))
    latest = compare(archive, None, tmp_path / "1.gpkg")
    assert (latest.before_date, latest.departed) == (date(2024, 6, 1), 1)
    assert compare(archive, None, tmp_path / "2.gpkg", before_date=days[0]).departed == 2
    with pytest.raises(PlaneSightError, match="several dates .*2024-05-01, 2024-06-01.*choose one"):
        compare(archive, archive, tmp_path / "3.gpkg")
    with pytest.raises(PlaneSightError, match="nothing of 2020-01-01"):
        compare(archive, None, tmp_path / "3.gpkg", before_date="2020-01-01")
    assert not (tmp_path / "3.gpkg").exists()


def test_doubtful_comparisons_say_so(tmp_path):
    before = result(tmp_path / "a.gpkg", scene(fleet(), LATER))
    after = result(tmp_path / "b.gpkg", scene(shifted(fleet(), 0, 70)))
    notes = " ".join(compare(before, after, tmp_path / "1.gpkg").notes)
    assert "later than After" in notes and "georeference one to the other" in notes
    away = result(tmp_path / "c.gpkg", scene(fleet(), LATER), where=("EPSG:32632", HOME[1]))
    summary = compare(before, away, tmp_path / "2.gpkg")
    assert summary.unobserved == 40 and "no searched ground in common" in summary.notes[0]


def test_two_empty_results_give_an_empty_layer(tmp_path):
    assert changes(tmp_path, scene([]), scene([], LATER)) == {}
