"""What can be read from a label's shape: a hull that can be turned, and sometimes a pose."""

import numpy as np

from ..models.views import Floats
from .pictures import Label

_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
UNKNOWN_POSE = np.full(5, np.nan)
BOX_SLACK = 1.06
"""People draw a box a little wider than the aircraft. Boxes made from outlines do the same."""


def hull(label: Label) -> Floats:
    """Points whose upright box is the aircraft's, however they are turned."""
    points: Floats
    if label.outline is not None:
        extremes = label.outline[(label.outline @ CIRCLE.T).argmax(axis=0)]
        middle = (extremes.min(axis=0) + extremes.max(axis=0)) / 2
        points = middle + (extremes - middle) * BOX_SLACK
    elif label.corners is not None:
        # An aircraft leaves its box's corners empty, so the inscribed ellipse fits it better.
        sides = label.corners[[1, 3]] - label.corners[0]
        points = label.corners.mean(axis=0) + CIRCLE @ sides * 0.48
    else:
        low, high = np.array(label.box[:2]), np.array(label.box[2:])
        points = (low + high) / 2 + CIRCLE * (high - low) / 2
    return np.asarray(points)


def known_pose(label: Label) -> Floats:
    """The label's pose, if it has one or its outline shows one; else NaN."""
    if label.pose is not None:
        return label.pose
    if label.outline is None or len(label.outline) < 12:
        return UNKNOWN_POSE
    return outline_pose(label.outline)


def outline_pose(outline: Floats) -> Floats:
    """Find the fuselage as the outline's mirror axis, and the tail as its wider end."""
    closed = np.vstack([outline, outline[:1]])
    run = np.concatenate([[0], np.hypot(*np.diff(closed, axis=0).T).cumsum()])
    stops = np.linspace(0, run[-1], 96, endpoint=False)
    points = np.interp(stops, run, closed @ (1, 1j))
    points = points - (middle := points.mean())

    # A mirror image runs round the same path backwards, from an unknown start.
    fits = np.fft.ifft(np.fft.fft(points) ** 2)
    best = fits[np.abs(fits).argmax()]
    if abs(best) < 0.9 * (np.abs(points) ** 2).sum():
        return UNKNOWN_POSE
    axis = np.exp(0.5j * np.angle(best))
    along, across = (points / axis).real, (points / axis).imag
    length, span = np.ptp(along), np.ptp(across)
    front, back = (
        np.abs(across[end]).max()
        for end in (along > along.max() - 0.12 * length, along < along.min() + 0.12 * length)
    )
    if max(front, back) < 1.4 * min(front, back):
        return UNKNOWN_POSE
    nose = axis if front < back else -axis
    centre = middle + axis * complex(along.max() + along.min(), across.max() + across.min()) / 2
    return np.array([centre.real, centre.imag, length, span, np.arctan2(nose.real, -nose.imag)])


def fit_to_corners(pose: Floats, corners: Floats) -> Floats:
    """Take a pose's size from an oriented box along it. A square says nothing of the size."""
    sides = corners[[1, 3]] - corners[0]
    sizes = np.hypot(*sides.T)
    agreement = np.abs(sides @ (np.sin(pose[4]), -np.cos(pose[4]))) / sizes
    if agreement.max() < 0.97 or np.ptp(sizes) < 0.02 * sizes.max():
        return pose
    along = agreement.argmax()
    return np.array([*corners.mean(axis=0), sizes[along], sizes[1 - along], pose[4]])
