"""`planesight train retriever` and `planesight evaluate retriever`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from .console import progress_bar
from .evaluate import say_report
from .options import Device, DeviceOption

SeedOption = Annotated[int, typer.Option(metavar="N", help="Decides every random choice.")]


def train(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="FOLDER...", help="Each holds a folder of pictures for each class."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new model: a .safetensors file.")],
    preset: Annotated[
        str | None,
        typer.Option(
            metavar="planesight|paper",
            help="paper learns the classes alone; planesight also learns to know a place again. "
            "Default: paper for one folder, planesight for several or with --ground.",
        ),
    ] = None,
    ground: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RASTER_OR_FOLDER", help="Imagery with no classes to learn on; may be repeated."
        ),
    ] = None,
    start: Annotated[
        str | None,
        typer.Option(metavar="FILE|shipped", help="A model to fine-tune. Default: ImageNet's."),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(metavar="N", help="Default: what suits the preset.")
    ] = None,
    side: Annotated[
        int | None, typer.Option(metavar="PX", help="The size that the model sees. Default: 160.")
    ] = None,
    keep_out: Annotated[
        float, typer.Option(metavar="SHARE", help="The share to score on. 0 trains on everything.")
    ] = 0.2,
    seed: SeedOption = 0,
    device: DeviceOption = Device.auto,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace that model.")] = False,
) -> None:
    """Train the model of similar-scene search. Run it again to resume a stopped run."""
    with progress_bar(logged=True) as progress:
        from ..retrieval.model.jobs import train_retriever

        summary = train_retriever(
            folders,
            out=out,
            preset=preset,
            ground=ground or (),
            start=start,
            steps=steps,
            side_px=side,
            keep_out_share=keep_out,
            seed=seed,
            device=device.value,
            overwrite=overwrite,
            progress=progress,
        )
    say_report(summary.report, (), [summary.model])


def evaluate(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="Holds a folder of pictures for each class.")
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A retriever other than the shipped one.")
    ] = None,
    queries: Annotated[
        float,
        typer.Option(
            metavar="SHARE",
            help="The share to ask with: the pictures that training keeps out with the same share "
            "and seed. 1 asks with all.",
        ),
    ] = 0.2,
    seed: SeedOption = 0,
    device: DeviceOption = Device.auto,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score the model of similar-scene search: mAP, and precision in the top ten."""
    with progress_bar() as progress:
        from ..retrieval.model.jobs import evaluate_retriever

        summary = evaluate_retriever(
            folder,
            model=model,
            query_share=queries,
            seed=seed,
            device=device.value,
            progress=progress,
        )
    if as_json:
        (scores,) = summary.scores.values()
        typer.echo(json.dumps([asdict(each) for each in scores], indent=2))
    else:
        say_report(summary.report, (), ())
