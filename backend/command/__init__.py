"""The `planesight` command. Each subcommand imports its job only when run, so help is instant."""

import typer

from . import compare, count, detect, doctor, evaluate, gallery, report, retriever, search, train
from .console import run

app = typer.Typer(
    help="Find fixed-wing aircraft, and similar scenes, in overhead imagery.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help would take as long again to load.
    pretty_exceptions_enable=False,
)
app.command(no_args_is_help=True)(detect.detect)
app.command(no_args_is_help=True)(count.count)
app.command(no_args_is_help=True)(compare.compare)
app.command(no_args_is_help=True)(report.report)
app.command(no_args_is_help=True)(search.search)
app.add_typer(gallery.app, name="gallery")
evaluate.app.command("retriever", no_args_is_help=True)(retriever.evaluate)
train.app.command("retriever", no_args_is_help=True)(retriever.train)
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train.app, name="train")
app.command()(doctor.doctor)


def main() -> None:
    run(app)
