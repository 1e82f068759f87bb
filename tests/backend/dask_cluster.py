"""A real Dask cluster on loopback, started as the docs say."""

import json
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running_cluster(workers=2):
    """Gives `address`, and the processes `scheduler` and `workers`. A killed worker stays dead."""
    with TemporaryDirectory() as folder, ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        file = Path(folder, "scheduler.json")
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", file)
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None, "the scheduler did not start"
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        options = ["--nthreads", "1", "--memory-limit", "0", "--local-directory", folder]
        started = [start("worker", address, "--no-nanny", *options) for _ in range(workers)]
        yield SimpleNamespace(address=address, scheduler=scheduler, workers=started)
