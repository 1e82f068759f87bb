import os
import signal

import pytest
from planesight.backend.protocol import Cancelled, PlaneSightError
from planesight.plugin.worker_client import WORKER


def run_until_looking(airfield, folder, then=lambda: None):
    seen = []

    def progress(share, activity):
        if activity.startswith("Looking") and not seen:
            seen.append(then())

    arguments = {"sources": [airfield.endless(folder)], "out": folder / "found.gpkg"}
    with pytest.raises(Cancelled):
        WORKER.run("detect", arguments, progress, lambda: bool(seen))
    assert [path.name for path in folder.iterdir()] == ["endless.vrt"]


def test_a_worker_that_does_not_heed_cancel_is_killed(airfield, tmp_path):
    run_until_looking(airfield, tmp_path, lambda: os.kill(WORKER.process_id, signal.SIGSTOP))
    assert WORKER.process_id is None


def test_a_failed_job_leaves_the_worker_warm(tmp_path):
    WORKER.run("model_threshold", {"model": None})
    process_id = WORKER.process_id
    with pytest.raises(PlaneSightError, match="no such model file"):
        WORKER.run("model_threshold", {"model": tmp_path / "gone"})
    assert WORKER.process_id == process_id


def test_ctrl_c_in_qgis_does_not_reach_the_worker():
    WORKER.run("model_threshold", {"model": None})
    assert os.getpgid(WORKER.process_id) != os.getpgrp()
