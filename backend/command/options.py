"""Options that several subcommands take."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..protocol import PlaneSightError


class Device(str, Enum):
    auto = "auto"
    cpu = "cpu"
    cuda = "cuda"
    mps = "mps"


DeviceOption = Annotated[Device, typer.Option(help="Where the model runs. auto prefers a GPU.")]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A detector to use instead of the shipped one.")
]
SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://127.0.0.1:8786."),
]
GsdOption = Annotated[
    float | None,
    typer.Option(metavar="METRES", help="A pixel's size on the ground, if the file lacks it."),
]
BandsOption = Annotated[
    str | None,
    typer.Option(metavar="R,G,B", help="The bands to read, counted from 1; or one, as grey."),
]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace an earlier result.")]


def band_numbers(text: str | None) -> list[int] | None:
    """The value of `--bands`."""
    try:
        return [int(number) for number in text.split(",")] if text else None
    except ValueError:
        raise PlaneSightError(f"--bands takes band numbers, such as 3,2,1, not {text}") from None
