"""The `planesight` command. Each subcommand imports its job only when run, so help is instant."""

import typer

from . import detect, doctor, evaluate, train
from .console import run

app = typer.Typer(
    help="Find fixed-wing aircraft in overhead imagery.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help would take as long again to load.
    pretty_exceptions_enable=False,
)
app.command(no_args_is_help=True)(detect.detect)
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(train.app, name="train")
app.command()(doctor.doctor)


def main() -> None:
    run(app)
