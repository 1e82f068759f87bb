"""The few metres by which two images are misaligned, told from the aircraft that are in both.

Every pair of like aircraft near each other votes for its offset. In a row of identical aircraft,
the true shift plus one stand gets nearly as many votes, and one more if the first has left and
another has come at the end. So a shift pays in votes for its length.
"""

import numpy as np

from ..imagery.placement import Points
from .tables import Numbers, Rows

LONGEST_SHIFT_M = 25.0

_AGREEMENT_M = 2.0  # How well two images place one aircraft, once they are aligned.
_M2_A_VOTE = 80.0  # 7 m costs 0.6 of a vote, and the 12 m between light aircraft 1.8.
_DOUBT = ((8, 20), (1, 0.85))  # Long shifts also lose a share: several rows may slip together.
_PATCH_M = 2000.0
_MOST_VOTES = 30_000
_MOST_GUESSES = 48


def align(
    scenes: Rows, voters: Rows, places_m: Points, offsets_m: Points, weights: Numbers
) -> tuple[Points, Points]:
    """For each pair of aircraft: the shift of its two scenes, and the shift where it stands.

    `scenes` numbers the pairs of scenes, and `voters` the first aircraft of each pair.
    The two shifts differ in a mosaic, or over hills, where one shift does not fit all.
    """
    weights = weights * (np.hypot(*offsets_m.T) <= LONGEST_SHIFT_M + _AGREEMENT_M)
    overall = np.zeros_like(offsets_m)
    for rows in groups(scenes):
        overall[rows] = _best_shift(voters[rows], offsets_m[rows], weights[rows])

    rest_m = offsets_m - overall
    cells = (places_m // _PATCH_M).astype(np.int64)
    keys = (scenes * 2**20 + cells[:, 0]) * 2**20 + cells[:, 1]
    _, patches = np.unique(keys, return_inverse=True)
    explained = np.bincount(patches, weights * _agreement(*rest_m.T))
    _, ballots = np.unique(patches * (voters.max(initial=0) + 1) + voters, return_index=True)
    turnout = np.bincount(patches[ballots])
    doubtful = np.flatnonzero(((turnout >= 3) & (explained < turnout / 2))[patches])
    local = overall.copy()
    for rows in (doubtful[group] for group in groups(patches[doubtful])):
        local[rows] += _best_shift(voters[rows], rest_m[rows], weights[rows])
    return overall, local


def groups(labels: Rows) -> list[Rows]:
    """The rows of each label that occurs, by rising label."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(labels) else []


def _best_shift(voters: Rows, offsets_m: Points, weights: Numbers) -> Points:
    voting = weights > 0
    if (share := _MOST_VOTES / max(voting.sum(), 1)) < 1:
        voting &= voters * 0.6180339887 % 1 < share  # all of some aircraft's votes, evenly spread
    offsets_m, weights = offsets_m[voting], weights[voting]
    if not len(weights):
        return np.zeros(2)
    _, first, bins = np.unique(
        np.round(offsets_m / 3) @ (1, 1000), return_index=True, return_inverse=True
    )
    fullest = np.argsort(-np.bincount(bins, weights), kind="stable")[:_MOST_GUESSES]
    guesses = offsets_m[first[fullest]]
    for _ in range(3):  # Each guess climbs to the middle of the votes round it.
        pull = _agreement(*(offsets_m.T[:, None] - guesses.T[..., None])) * weights
        votes = pull.sum(axis=1)
        guesses = pull @ offsets_m / votes[:, None]
    lengths_m = np.hypot(*guesses.T)
    merit = votes * np.interp(lengths_m, *_DOUBT) - lengths_m**2 / _M2_A_VOTE
    unshifted = _agreement(*offsets_m.T) @ weights
    return np.asarray(guesses[merit.argmax()]) if merit.max() > unshifted else np.zeros(2)


def _agreement(east_m: Numbers, north_m: Numbers) -> Numbers:
    squared = (east_m * east_m + north_m * north_m) / (2 * _AGREEMENT_M**2)
    return np.exp(-np.minimum(squared, 50))
