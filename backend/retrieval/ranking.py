"""Ranking a gallery's vectors by their likeness to a query.

Euclidean distance finds the same place; it is less sure of the same kind of place. So each vector
is also averaged with its nearest neighbours, which draws a kind together, and an entry's distance
is a geometric mean of the two: plain and averaged. The query's own picture stays at 0, and
its very nearest entries always lead.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .model.transform import Floats, unit

Rows = NDArray[np.intp]

WHOLE_UP_TO = 4096
"""A gallery this small is averaged once, whole. A larger one, round each query."""
NEIGHBOURHOOD = 1024
NEIGHBOURS = 20
ENTRIES_A_NEIGHBOUR = 40
"""A small gallery has few of each kind, so it gets fewer neighbours."""
SAME_PLACE = 2
ROUNDS = 3
PLAIN_SHARE = 0.35
REPULSION = 0.4
LONGEST = 2.0
"""No two unit vectors are further apart."""


class Index:
    """Searches (N, 64) vectors of unit length, which it does not copy."""

    def __init__(self, vectors: Floats) -> None:
        self.vectors = vectors
        self._neighbours = min(NEIGHBOURS, len(vectors) // ENTRIES_A_NEIGHBOUR)

    def search(
        self,
        query: Floats,
        count: int,
        liked: Floats | None = None,
        unliked: Floats | None = None,
        skip: Sequence[int] | Rows | None = None,
    ) -> tuple[Rows, Floats]:
        """The best `count` rows, best first, and their distances. `query` has a row a view.

        `liked` vectors join the query, and whatever lies nearer to an `unliked` one drops back.
        A shorter list is the start of a longer one.
        """
        query, none = np.atleast_2d(query), self.vectors[:0]
        liked, unliked = (none if each is None else each for each in (liked, unliked))
        # Moved ahead of the averaging, which would tie it to whichever kind lay nearest.
        pushed = REPULSION * unliked.sum(0) / max(len(unliked), 1)
        wanted = np.vstack([unit(unit(query.mean(0)) + liked.sum(0) - pushed), liked])
        remoteness = self.vectors @ -unit(wanted.mean(0))
        if len(self.vectors) <= WHOLE_UP_TO:
            near, averaged = np.arange(len(self.vectors)), self._whole
        else:
            near = _least(remoteness, NEIGHBOURHOOD)
            averaged = _averaged(self.vectors[near], self._neighbours)

        distances = self._distances(self.vectors[near], averaged, query, wanted, unliked)
        order = np.lexsort((near, distances))
        rows, distances = near[order], distances[order]
        skipped = np.asarray([] if skip is None else skip, np.intp)
        if (more := min(count + len(skipped), len(self.vectors)) - len(near)) > 0:
            # Past the neighbourhood the order is plain, and distances go on from its last.
            remoteness[near] = np.inf
            far = _least(remoteness, more)
            beyond = _chord(-remoteness[far])
            beyond += max(0, distances[-1] - beyond[0])
            rows = np.concatenate([rows, far])
            distances = np.maximum.accumulate(np.concatenate([distances, beyond]))
        kept = ~np.isin(rows, skipped)
        return rows[kept][:count], distances[kept][:count]

    @cached_property
    def _whole(self) -> Floats:
        return _averaged(self.vectors, self._neighbours)

    def _distances(
        self, vectors: Floats, averaged: Floats, views: Floats, wanted: Floats, unliked: Floats
    ) -> Floats:
        """`wanted` is the mean of the query's `views` after feedback, then the liked vectors."""
        examples = np.vstack([wanted, unliked])
        cosines = examples @ vectors.T
        plain = _chord(cosines)
        plain[0] = np.minimum(plain[0], _chord(views @ vectors.T).min(0))
        each = plain
        if self._neighbours:
            nearest = _nearest(cosines, self._neighbours)
            by_kind = _chord(unit(averaged[nearest].sum(1)) @ averaged.T)
            # The very nearest may be the same place, whatever kind their neighbours make them.
            np.put_along_axis(by_kind, _nearest(cosines, min(SAME_PLACE, self._neighbours)), 0, 1)
            each = plain**PLAIN_SHARE * (by_kind + 0.1) ** (1 - PLAIN_SHARE)
        like = each[: len(wanted)]
        distances: Floats = (like.mean(0) + like.min(0)) / 2
        if len(unliked):
            towards = like.min(0) / (like.min(0) + each[len(wanted) :].min(0) + 1e-6)
            distances += LONGEST * towards**4
        return distances


def _averaged(vectors: Floats, neighbours: int) -> Floats:
    """Each vector averaged with its neighbours, they with theirs, and so on for a few rounds."""
    if not neighbours:
        return vectors
    blocks = np.array_split(vectors, -(-len(vectors) // 256))
    nearest = np.vstack([_nearest(block @ vectors.T, neighbours) for block in blocks])
    for _ in range(ROUNDS):
        vectors = unit(vectors[nearest.T].sum(0))
    return vectors


def _nearest(cosines: Floats, count: int) -> Rows:
    return np.argpartition(cosines, -count, axis=1)[:, -count:]


def _least(values: Floats, count: int) -> Rows:
    """The rows of the `count` least values, rising, and by row where they tie."""
    # Some of the values give a bound that is no lower, and much sooner than a million would.
    some = values[:: max(len(values) // (128 * count), 1)]
    rows = np.flatnonzero(values <= np.partition(some, count - 1)[count - 1])
    return rows[np.argsort(values[rows], kind="stable")[:count]]


def _chord(cosines: Floats) -> Floats:
    """The distance between unit vectors. Rounding is taken off, so that a twin is at exactly 0."""
    chords: Floats = np.sqrt(np.maximum(2 - 2e-6 - 2 * cosines, 0))
    return chords
