import numpy as np
import pytest
from planesight.backend.evaluation.matching import Find, pair
from planesight.backend.evaluation.scores import Share, score
from planesight.backend.labels.shapes import Shape, envelope, turned_corners


def box(left, width=40, height=40):
    return np.array([(left, 0), (left + width, height)], dtype=float)


def label(*sides, **extra):
    return Shape("aircraft", "a test", box(*sides), **extra)


def oriented(left, heading_deg, span=30, length=40):
    corners = turned_corners(box(left, span, length), heading_deg)
    return Shape("aircraft", "a test", envelope(corners), corners)


def scored(finds, labels, threshold=0.5):
    return score(pair(finds, labels), threshold, megapixels=4, nose_first=True)


def test_the_higher_score_takes_a_label_and_the_double_is_false():
    pairing = pair([Find(0.6, box(0)), Find(0.9, box(8))], [label(0)])
    assert [find.score for find, _ in pairing.hits] == [0.9]
    assert [find.score for find in pairing.false_finds] == [0.6]


def test_a_find_falls_back_on_a_label_that_is_still_free():
    assert len(pair([Find(0.9, box(0)), Find(0.8, box(2))], [label(0), label(10)]).hits) == 2


@pytest.mark.parametrize(("width", "hits"), [(20, 0), (20.1, 1)])
def test_the_overlap_must_exceed_one_half(width, hits):
    assert scored([Find(0.9, box(0, width))], [label(0)]).hits == hits


def test_figures_match_a_case_worked_out_on_paper():
    right = [Find(0.9, box(0)), Find(0.7, box(100)), Find(0.4, box(200))]
    wrong = [Find(0.8, box(500)), Find(0.2, box(600))]
    scores = scored(right + wrong, [label(left) for left in (0, 100, 200, 300)])
    assert (scores.hits, scores.misses, scores.false_finds) == (2, 2, 1)
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx((2 / 3, 1 / 2, 4 / 7))
    assert scores.average_precision == pytest.approx((1 + 3 / 4 + 3 / 4) / 4)
    assert scores.false_finds_per_100_mpx == 25
    assert (scores.suggested_threshold, scores.suggested_f1) == pytest.approx((0.31, 3 / 4))
    assert [(band.low, band.right.part) for band in scores.calibration] == [
        (0.1, 0),
        (0.3, 1),
        (0.7, 1),
        (0.8, 0),
        (0.9, 1),
    ]


def test_small_is_under_70_px_and_large_over_150():
    labels = [label(200 * n, side, side) for n, side in enumerate((69, 70, 150, 151))]
    scores = scored([Find(0.9, labels[1].box_px), Find(0.9, labels[3].box_px)], labels)
    assert scores.recall_by_size == {
        "small": Share(0, 1),
        "medium": Share(1, 2),
        "large": Share(1, 1),
    }


def test_doubtful_labels_count_neither_way():
    scores = scored([Find(0.9, box(0))], [label(0, doubtful=True), label(100, doubtful=True)])
    assert (scores.hits, scores.misses, scores.false_finds) == (0, 0, 0)


def test_ground_without_aircraft_has_false_finds_but_no_recall():
    scores = scored([Find(0.9, box(0))], [])
    assert (scores.false_finds, scores.precision) == (1, 0)
    assert scores.recall is scores.f1 is scores.average_precision is None


def test_finding_nothing_scores_zero():
    scores = scored([], [label(0)])
    assert (scores.recall, scores.f1, scores.average_precision) == (0, 0, 0)
    assert scores.precision is scores.suggested_threshold is None


def test_a_tight_find_matches_an_oriented_label_whose_upright_box_is_loose():
    diagonal = oriented(0, 45, span=40)
    assert scored([Find(0.9, box(4, 32, 32), diagonal.corners_px)], [diagonal]).hits == 1


def test_noses_count_every_label_and_sizes_leave_out_squares():
    labels = [oriented(0, 355), oriented(100, 90), oriented(200, 30, span=40), oriented(300, 0)]
    found = [oriented(0, 5, 33, 42), oriented(100, 270, 33, 42), oriented(200, 30, 34, 34)]
    poses = scored([Find(0.9, each.box_px, each.corners_px) for each in found], labels).poses
    assert poses.nose_within_15_deg == Share(2, 4)
    assert poses.measured == 2
    assert (poses.median_length_error, poses.median_span_error) == pytest.approx((0.05, 0.1))
