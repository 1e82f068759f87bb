"""What the plugin and the backend both know. Standard library only: QGIS imports it.

The two exchange JSON objects, one a line. The plugin sends `{"id", "job", "arguments"}` to start
a job and `{"id", "cancel": true}` to stop it. The worker answers with any number of `progress`
events, then exactly one of `done`, `failed` and `cancelled`.
"""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, is_dataclass
from enum import Enum
from pathlib import Path, PurePath
from typing import Any

Progress = Callable[[float, str], None]
"""Told the share of a job that is done (0 to 1) and what is under way. May raise `Cancelled`."""

AIRCRAFT_LAYER = "aircraft"
SEARCHED_LAYER = "searched"
AIRCRAFT_FIELDS = ("score", "source", "acquired", "model", "length_m", "wingspan_m", "heading_deg")

TYPE_KEY = "$type"
"""Marks a JSON object that stands for a path or a backend dataclass, and names which."""

_URL = re.compile(r"(https?|ftp)://[^\s'\"]+", re.IGNORECASE)
_USER_AND_PASSWORD = re.compile(r"(?<=://)[^/?]*@")
_QUERY = re.compile(r"\?.*?(?=[:,.;)]?$)")
_PASSWORD_SETTING = re.compile(r"(?<=password=)('[^']*'|[^&\s]*)", re.IGNORECASE)
# Some tile services put the key in the path: a long run of letters and digits with no extension.
_KEY_IN_PATH = re.compile(r"(?<=/)(?=[\w=-]*\d)(?=[\w=-]*[A-Za-z])[\w=-]{20,}(?=/)")


class PlaneSightError(Exception):
    """A failure that the user can act on. Its text is one plain line: the file and the cause."""


class Cancelled(PlaneSightError):
    """The user stopped the job."""


class Event(str, Enum):
    """What the worker says about a job, under the key `event`."""

    PROGRESS = "progress"  # with `share` and `activity`
    DONE = "done"  # with `result`
    FAILED = "failed"  # with `message`
    CANCELLED = "cancelled"


def no_progress(share: float, activity: str) -> None:
    """The `Progress` of a caller who is not watching."""


def record(type_name: str, **fields: Any) -> dict[str, Any]:
    """An argument that reaches the backend function as its dataclass `Source` or `Area`."""
    return {TYPE_KEY: type_name, **fields}


def encode(message: dict[str, Any]) -> bytes:
    """One line of the protocol."""
    return json.dumps(message, default=_as_json).encode("ascii") + b"\n"


def decode(line: bytes) -> dict[str, Any]:
    """The message in one line of the protocol. Paths come back as paths."""

    def revive(value: dict[str, Any]) -> Any:
        return Path(value["path"]) if value.get(TYPE_KEY) == "Path" else value

    message: dict[str, Any] = json.loads(line, object_hook=revive)
    return message


def without_secrets(text: str) -> str:
    """The text with the password, query and key taken out of every web address in it."""

    def public(address: "re.Match[str]") -> str:
        bare = _QUERY.sub("", _USER_AND_PASSWORD.sub("", address.group()))
        return _KEY_IN_PATH.sub("***", bare)

    return _PASSWORD_SETTING.sub("***", _URL.sub(public, text))


def _as_json(value: Any) -> Any:
    if isinstance(value, PurePath):
        return record("Path", path=str(value))
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    if hasattr(value, "tolist"):  # numpy's arrays and numbers
        return value.tolist()
    return str(value)
