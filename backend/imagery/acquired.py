"""The day on which a raster was taken, where that can be told without guessing."""

import re
from contextlib import suppress
from datetime import date
from pathlib import PurePath

from rasterio.io import DatasetReader

from ..protocol import PlaneSightError
from .source import Source

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})([-_.:/]?)(\d\d)\2(\d\d)(?:\d{6,7})?(?!\d)")
_MAXAR = re.compile(rf"(?<!\d)(\d\d)({'|'.join(_MONTHS)})(\d\d)\d{{6}}-")  # 21JAN05103022-M2AS
_TAG = re.compile(r"ACQUI(RED|SITION_?(DATE|TIME))|DATE_?ACQUIRED|DATETIMEORIGINAL|NITF_IDATIM")


def parse_date(stated: date | str) -> date:
    """A date that the user gave. Only year-first is taken, since 03/04/2024 is two days."""
    days = _dates_in(str(stated))
    if len(days) != 1:
        raise PlaneSightError(f"{stated} is not a date; write it as YYYY-MM-DD")
    return days.pop()


def acquisition_date(source: Source, dataset: DatasetReader) -> date | None:
    """From the user, else the metadata, else the one date in the file's name."""
    if source.acquired:
        return parse_date(source.acquired)
    tags = dataset.tags() | dataset.tags(ns="IMAGERY") | dataset.tags(ns="EXIF")
    clues = [value for key, value in tags.items() if _TAG.search(key.upper())]
    clues.append(PurePath(source.label).name)
    # Editors stamp this tag with the day of saving, and sign their name beside it.
    if "TIFFTAG_SOFTWARE" not in tags:
        clues.append(tags.get("TIFFTAG_DATETIME", ""))
    for clue in clues:
        days = {day for day in _dates_in(clue) if date(1930, 1, 1) <= day <= date.today()}
        if days:
            return days.pop() if len(days) == 1 else None
    return None


def _dates_in(text: str) -> set[date]:
    found = [(int(year), int(month), int(day)) for year, _, month, day in _YEAR_FIRST.findall(text)]
    for year, month, day in _MAXAR.findall(text):
        found.append((2000 + int(year), _MONTHS.index(month) + 1, int(day)))
    days = set()
    for numbers in found:
        with suppress(ValueError):
            days.add(date(*numbers))
    return days
