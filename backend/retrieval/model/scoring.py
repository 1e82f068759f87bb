"""Scoring retrieval: a hit is right if it has its query's class, and no query finds itself."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from ...models.views import Pixels
from ...protocol import Progress, no_progress
from ..ranking import Index, Rows
from .embedder import Embedder
from .recipe import PictureSet
from .transform import Floats

PICTURES_AT_ONCE = 64
TOP = 10


@dataclass(frozen=True)
class Score:
    """In percent, as the paper gives them."""

    mean_average_precision: float
    precision_in_top_ten: float


@dataclass(frozen=True)
class RetrievalScores:
    """Queries against a gallery, ranked in two ways."""

    queries: int
    gallery: int
    euclidean: Score
    """The paper's way: one view of the query, and plain distance."""
    as_searched: Score
    """A search's way: four turns of the query, and neighbours taken into account."""


def split_rows(classes: Sequence[str], query_share: float, seed: int) -> tuple[Rows, Rows]:
    """The rows to train on, and a seeded share of each class to ask with."""
    rng, labels = np.random.default_rng(seed), np.array(classes)
    members = [rng.permutation(np.flatnonzero(labels == name)) for name in np.unique(labels)]
    asked = [
        rows[: min(math.ceil(query_share * len(rows) - 1e-9), len(rows) - 1)] for rows in members
    ]
    queries = np.sort(np.concatenate(asked))
    return np.setdiff1d(np.arange(len(labels)), queries), queries


def describe(
    features_of: Callable[[Pixels], Floats],
    pictures: Sequence[Pixels],
    side_px: int,
    progress: Progress = no_progress,
) -> Floats:
    """The features of square pictures of any size."""
    features = []
    for first in range(0, len(pictures), PICTURES_AT_ONCE):
        progress(first / len(pictures), "Describing pictures")
        few = pictures[first : first + PICTURES_AT_ONCE]
        features.append(features_of(np.stack([resized(picture, side_px) for picture in few])))
    return np.concatenate(features)


def resized(picture: Pixels, side_px: int) -> Pixels:
    how = cv2.INTER_AREA if len(picture) > side_px else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, (side_px, side_px), interpolation=how), np.uint8)


def score_model(
    embedder: Embedder, pictures: PictureSet, queries: Rows, progress: Progress = no_progress
) -> list[RetrievalScores]:
    """The `queries` against all the pictures and, if they are only some, against each other."""
    turned = [np.rot90(pictures.pictures[row], turns) for row in queries for turns in (1, 2, 3)]
    every = [*pictures.pictures, *turned]
    described = embedder.transform(describe(embedder.features, every, embedder.side_px, progress))
    vectors, others = np.split(described, [len(pictures.pictures)])
    views = np.concatenate([vectors[queries, None], others.reshape(len(queries), 3, -1)], axis=1)
    classes = np.array(pictures.classes)
    scores = [score_views(vectors, classes, queries, views)]
    if len(set(classes[queries])) < len(queries) < len(vectors):
        alone = np.arange(len(queries))
        scores.append(score_views(vectors[queries], classes[queries], alone, views))
    return scores


def score_views(
    vectors: Floats, classes: NDArray[np.str_], queries: Rows, views: Floats
) -> RetrievalScores:
    """`views` holds the vectors of each query's turns."""
    index = Index(vectors)
    rankings = (index.search(each, len(vectors))[0] for each in views)
    as_searched = score_rankings(zip(queries, rankings, strict=True), classes)
    plain = score_euclidean(vectors, classes, queries)
    return RetrievalScores(len(queries), len(vectors), plain, as_searched)


def score_euclidean(vectors: Floats, classes: NDArray[np.str_], queries: Rows) -> Score:
    """By plain distance, between vectors of any size and length."""
    half_squares = (vectors**2).sum(1) / 2
    return score_rankings(
        ((row, np.argsort(half_squares - vectors @ vectors[row])) for row in queries), classes
    )


def score_rankings(rankings: Iterable[tuple[int, Rows]], classes: NDArray[np.str_]) -> Score:
    """Each ranking is a query's row, and all the rows, best first."""
    labels, precisions = np.unique(classes, return_inverse=True)[1], []
    for query, rows in rankings:
        right = labels[rows[rows != query]] == labels[query]
        if right.any():
            ranks = np.flatnonzero(right) + 1
            precisions.append((np.mean(np.arange(1, len(ranks) + 1) / ranks), right[:TOP].mean()))
    return Score(*(100 * np.mean(precisions, axis=0)).tolist())
