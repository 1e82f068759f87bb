"""Spreading calls to an engine over its threads, with a chance to cancel between any two."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, wait
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ..models.views import Floats
from .engine import Engine

Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Lanes:
    """An engine, its threads, and who to tell what share of a stage is done."""

    engine: Engine
    threads: Executor
    tick: Callable[[float], None]

    def map_rows(self, work: Callable[[Floats], Floats], rows: Floats, count: int) -> Floats:
        """Work through a table that is not empty, `count` rows a call."""
        return np.concatenate(self.map(work, np.split(rows, range(count, len(rows), count))))

    def map(self, work: Callable[[Task], Result], tasks: Sequence[Task]) -> list[Result]:
        futures = [self.threads.submit(work, task) for task in tasks]
        try:
            while pending := wait(futures, timeout=0.1).not_done:
                self.tick(1 - len(pending) / len(futures))
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()
