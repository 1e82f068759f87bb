"""Starts the worker from the plugin's folder: `python -I -X utf8 launch_worker.py SCRATCH`.

The folder may have any name and need not be installed, so the package is loaded by location.
"""

import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path


def load_package() -> None:
    location = str(Path(__file__).resolve().parents[1] / "__init__.py")
    loader = SourceFileLoader("planesight", location)
    spec = spec_from_file_location("planesight", location, loader=loader)
    if spec is not None:
        sys.modules["planesight"] = module_from_spec(spec)
        loader.exec_module(sys.modules["planesight"])


# Processes that the backend spawns run this file again under another name, and need the package.
if __name__ in ("__main__", "__mp_main__"):
    load_package()
if __name__ == "__main__":
    import_module("planesight.backend.worker").main(sys.argv[1])
