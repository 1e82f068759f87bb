import numpy as np
import pytest
from planesight.backend.retrieval.model.scoring import score_views
from planesight.backend.retrieval.model.transform import unit
from planesight.backend.retrieval.ranking import NEIGHBOURHOOD, WHOLE_UP_TO, Index


def kinds(count, noise=1.6, seed=0):
    """Vectors of five kinds, which take turns."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(5, 64))
    noisy = centres[np.arange(count) % 5] + noise * rng.normal(size=(count, 64))
    return unit(noisy.astype(np.float32))


@pytest.mark.parametrize("count", [1, 2, 39, 500, WHOLE_UP_TO + 1])
def test_every_entry_is_ranked_once_and_a_twin_comes_first_at_no_distance(count):
    vectors = kinds(count)
    rows, distances = Index(vectors).search(vectors[-1:], count + 3)
    assert sorted(rows) == list(range(count))
    assert (rows[0], distances[0]) == (count - 1, 0)
    assert (np.diff(distances) >= 0).all()


def test_an_empty_table_gives_no_hits():
    rows, distances = Index(kinds(0)).search(kinds(1), 5)
    assert len(rows) == len(distances) == 0


@pytest.mark.parametrize("shorter", [1, 10, NEIGHBOURHOOD, NEIGHBOURHOOD + 50])
def test_a_shorter_list_is_the_start_of_a_longer_one_even_among_duplicates(shorter):
    index = Index(np.repeat(kinds(1500), 3, axis=0))
    query = kinds(1, seed=1)
    assert list(index.search(query, shorter)[0]) == list(index.search(query, 3000)[0][:shorter])


def test_any_turn_of_the_query_finds_its_twin():
    vectors = kinds(500)
    views = unit(vectors[7] + 0.05 * np.random.default_rng(1).normal(size=(4, 64)).astype("f4"))
    views[2] = vectors[7]
    rows, distances = Index(vectors).search(views, 1)
    assert (rows[0], distances[0]) == (7, 0)


def test_a_place_leads_though_its_neighbours_are_of_another_kind_than_the_querys():
    vectors = kinds(1000, noise=0.5)
    place = unit(vectors[0::5].mean(0) + 1.3 * vectors[1::5].mean(0))
    other_view = unit(1.3 * vectors[0::5].mean(0) + vectors[1::5].mean(0))
    assert Index(np.vstack([vectors, place])).search(other_view, 1)[0] == [1000]


def test_neighbours_bring_a_kind_together():
    vectors, queries = kinds(1000), np.arange(50)
    classes = (np.arange(1000) % 5).astype(str)
    scores = score_views(vectors, classes, queries, vectors[queries, None])
    assert scores.as_searched.mean_average_precision > scores.euclidean.mean_average_precision + 10


@pytest.mark.parametrize("count", [500, WHOLE_UP_TO + 1])
def test_skipped_rows_are_left_out_and_others_take_their_places(count):
    index, query = Index(kinds(count)), kinds(1)
    every = index.search(query, count)[0]
    half = count // 2
    assert list(index.search(query, 20, skip=every[:half])[0]) == list(every[half : half + 20])


@pytest.mark.parametrize("count", [30, 500, WHOLE_UP_TO + 1])
@pytest.mark.parametrize("kind", [0, 1])
def test_feedback_settles_a_query_that_lies_between_two_kinds(count, kind):
    vectors = kinds(count, noise=0.8)
    index, query = Index(vectors), unit(vectors[0::5].mean(0) + vectors[1::5].mean(0))
    for feedback in {"liked": vectors[[kind]]}, {"unliked": vectors[[1 - kind]]}:
        assert (index.search(query, 5, **feedback)[0] % 5 == kind).all()
