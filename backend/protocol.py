"""What the plugin and the backend both know. Standard library only: QGIS imports it."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Told the share of a job that is done (0 to 1) and what is under way. May raise `Cancelled`."""


class PlaneSightError(Exception):
    """A failure that the user can act on. Its text is one plain line: the file and the cause."""


class Cancelled(PlaneSightError):
    """The user stopped the job."""


def no_progress(share: float, activity: str) -> None:
    """The `Progress` of a caller who is not watching."""
