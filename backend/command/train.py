"""`planesight train detector`."""

import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from ..protocol import Progress
from .console import progress_bar
from .evaluate import (
    ClassOption,
    GroundOption,
    LabelledAreaOption,
    LabelledGsdOption,
    LabelsOption,
    NoseFirstOption,
    say_report,
)
from .options import Device, DeviceOption

LOG_EVERY_S = 60

app = typer.Typer(help="Teach a model from your own labels.", no_args_is_help=True)


@app.command(no_args_is_help=True)
def detector(
    imagery: Annotated[
        list[str],
        typer.Argument(metavar="RASTER_OR_FOLDER...", help="The imagery to learn from."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new model: a .safetensors file.")],
    labels: LabelsOption = None,
    ground: GroundOption = None,
    validation: Annotated[
        list[str] | None,
        typer.Option(metavar="FOLDER", help="Labelled imagery to score on; may be repeated."),
    ] = None,
    validation_labels: Annotated[
        str | None, typer.Option(metavar="PATH", help="Its labels, if they do not lie with it.")
    ] = None,
    keep_out: Annotated[
        float, typer.Option(metavar="SHARE", help="Without --validation, the share to score on.")
    ] = 0.2,
    classes: ClassOption = None,
    nose_first: NoseFirstOption = False,
    area: LabelledAreaOption = None,
    gsd: LabelledGsdOption = None,
    start: Annotated[
        str | None,
        typer.Option(
            metavar="FILE|imagenet",
            help="The weights to start from. Default: the shipped model's or, with --preset or "
            "--depth, ImageNet's.",
        ),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="planesight|paper", help="The architecture and way of training."),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(metavar="41|65|77|121", help="The backbone. Default: 65.")
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(metavar="N", help="The detector's steps. Default: what suits the start."),
    ] = None,
    scout_steps: Annotated[
        int | None,
        typer.Option(metavar="N", help="The scout's cheaper steps. Default: --steps."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Decides every random choice.")] = 0,
    device: DeviceOption = Device.auto,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that model.")] = False,
) -> None:
    """Train a detector, and score it before and after. Run it again to resume a stopped run."""
    with progress_bar() as bar:
        from ..learning import train_detector

        summary = train_detector(
            imagery,
            labels,
            out=out,
            ground=ground or (),
            validation=validation or (),
            validation_labels=validation_labels,
            keep_out_share=keep_out,
            classes=classes or (),
            nose_first=nose_first,
            area=area,
            gsd_m=gsd,
            start=start,
            preset=preset,
            depth=depth,
            steps=steps,
            scout_steps=scout_steps,
            seed=seed,
            device=device.value,
            overwrite=overwrite,
            progress=bar if sys.stderr.isatty() else logged(bar),
        )
    say_report(summary.report, summary.notes, [summary.out])


def logged(progress: Progress) -> Progress:
    """A run may take hours, and a log has no bar: it gets a line a minute."""
    logged_at = time.monotonic()

    def log(share: float, activity: str) -> None:
        nonlocal logged_at
        if time.monotonic() - logged_at >= LOG_EVERY_S:
            logged_at = time.monotonic()
            typer.echo(f"{share:6.1%}  {activity}")
        progress(share, activity)

    return log
