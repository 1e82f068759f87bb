"""Options that several subcommands take."""

from enum import Enum
from pathlib import Path
from typing import Annotated

import typer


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
