import os
import socket
import sys

import pytest
from planesight.backend import PlaneSightError, cluster
from planesight.backend.cluster import run_tasks
from planesight.backend.protocol import no_progress

from tests.backend.dask_cluster import running_cluster


def double(task, progress):
    progress(0.5, "Doubling")
    return 2 * task


def test_tasks_run_here_in_order_and_weigh_by_size():
    shares = []
    outcomes = run_tasks(double, [1, 2], [3, 1], None, lambda share, _: shares.append(share))
    assert list(outcomes) == [(1, 2), (2, 4)]
    assert shares == [0.375, 0.875]


def test_a_task_that_crashes_workers_is_given_up_and_a_lost_scheduler_is_one_line(
    monkeypatch, capfd
):
    def work(task, _):
        return os._exit(1) if task == "poison" else task.upper()

    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    monkeypatch.setattr(cluster, "CONNECT_PATIENCE_S", 3)
    with running_cluster(workers=1) as dask:
        for task, outcome in (("fine", "FINE"), ("poison", None)):
            assert list(run_tasks(work, [task], [1], dask.address, no_progress)) == [
                (task, outcome)
            ]

        def kill_the_scheduler(_, activity):
            if activity.endswith("waiting for a worker"):
                dask.scheduler.kill()

        with pytest.raises(PlaneSightError, match=r"the cluster failed \(the connection was lost"):
            list(run_tasks(work, ["fine"], [1], dask.address, kill_the_scheduler))
    assert capfd.readouterr().err == ""


def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_PATIENCE_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(PlaneSightError, match=f"{address}: no Dask scheduler answers"):
            list(run_tasks(double, [1], [1], address, no_progress))


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(PlaneSightError, match=r"install planesight\[cluster\]"):
        list(run_tasks(double, [1], [1], "a cluster", no_progress))
