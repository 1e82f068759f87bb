"""`planesight evaluate detector`, and the options for labels that training takes too."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .console import progress_bar, say
from .options import Device, DeviceOption, ModelOption

app = typer.Typer(help="Score a model on your own labels.", no_args_is_help=True)

LabelsOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="A vector layer, or COCO, DOTA, YOLO or Pascal VOC labels: a file or a folder. "
        "Default: the label files that lie with the imagery.",
    ),
]
ClassOption = Annotated[
    list[str] | None,
    typer.Option(
        "--class",
        metavar="NAME",
        help="A class that is aircraft; may be repeated, and * matches anything. "
        "Default: those named aircraft, plane and the like.",
    ),
]
GroundOption = Annotated[
    list[str] | None,
    typer.Option(metavar="FOLDER", help="Imagery that holds no aircraft; may be repeated."),
]
NoseFirstOption = Annotated[
    bool,
    typer.Option("--nose-first", help="The first edge of each oriented label crosses the nose."),
]
LabelledAreaOption = Annotated[
    str | None,
    typer.Option(metavar="VECTOR", help="The part of the imagery that was labelled, if not all."),
]
LabelledGsdOption = Annotated[
    float | None,
    typer.Option(metavar="METRES", help="A pixel's size on the ground, if nothing else tells it."),
]


@app.command(no_args_is_help=True)
def detector(
    imagery: Annotated[
        list[str] | None,
        typer.Argument(metavar="RASTER_OR_FOLDER...", help="The imagery that is labelled."),
    ] = None,
    labels: LabelsOption = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write the hits, misses and false finds to a .gpkg, .geojson or .csv file, "
            "and a precision-recall plot beside it.",
        ),
    ] = None,
    ground: GroundOption = None,
    classes: ClassOption = None,
    nose_first: NoseFirstOption = False,
    area: LabelledAreaOption = None,
    gsd: LabelledGsdOption = None,
    threshold: Annotated[
        float | None,
        typer.Option(metavar="T", help="The lowest score that counts. Default: the model's."),
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Score the slow search of every pixel.")
    ] = False,
    model: ModelOption = None,
    device: DeviceOption = Device.auto,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace earlier files.")] = False,
) -> None:
    """Score a detector: precision, recall, F1, AP, and a suggested threshold."""
    plot = out.parent / f"{out.stem}-precision-recall.png" if out else None
    with progress_bar() as progress:
        from ..evaluation.job import evaluate_detector

        summary = evaluate_detector(
            imagery or (),
            labels,
            out=out,
            plot=plot,
            ground=ground or (),
            classes=classes or (),
            nose_first=nose_first,
            area=area,
            gsd_m=gsd,
            threshold=threshold,
            exhaustive=exhaustive,
            model=model,
            device=device.value,
            overwrite=overwrite,
            progress=progress,
        )
    if as_json:
        typer.echo(json.dumps({**asdict(summary.scores), "notes": summary.notes}, indent=2))
    else:
        say_report(summary.report, summary.notes, [out, plot] if out and plot else [])


def say_report(report: Sequence[str], notes: Sequence[str], written: Sequence[Path]) -> None:
    """Prints scores, then how the labels were read and which files were written."""
    remarks = [*(f"Note: {note}" for note in notes), *(f"Wrote {file}" for file in written)]
    for line in [*report, "", *remarks] if remarks else report:
        say(line)
