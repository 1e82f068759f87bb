"""The manifest in a model file's header, and the plain refusal of any other file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from ..protocol import PlaneSightError


@contextmanager
def stored_manifest(path: Path, key: str, version: int, kind: str) -> Iterator[dict[str, Any]]:
    """The manifest's fields. If the block cannot make sense of them, the file is refused too."""
    try:
        with safe_open(path, "numpy") as weights:
            stored = json.loads((weights.metadata() or {})[key])
        if (found := stored.pop("format_version")) != version:
            raise PlaneSightError(
                f"{path}: the model has format {found}, and this PlaneSight reads format "
                f"{version}. Upgrade PlaneSight."
            )
        yield stored
    except FileNotFoundError:
        raise PlaneSightError(f"{path}: no such model file.") from None
    except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
        raise PlaneSightError(f"{path}: not a PlaneSight {kind} model, or damaged.") from error
