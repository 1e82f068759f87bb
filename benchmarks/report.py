"""Results as Markdown tables, ready for the docs."""

from collections.abc import Sequence


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    """Print a table whose first row is its header."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [rows[0], ["-" * width for width in widths], *rows[1:]]
    print(f"\n## {title}\n")
    for line in lines:
        print(f"| {' | '.join(map(str.ljust, line, widths))} |", flush=True)
