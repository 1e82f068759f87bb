"""Speed, memory and accuracy, measured through the product. Run `python -m benchmarks --help`."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
WORKSPACE = ROOT / ".cache" / "benchmarks"
"""Where the scenes and the peer's environment are kept from one run to the next."""
