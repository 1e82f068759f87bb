import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from planesight.backend.protocol import decode, encode, record, without_secrets

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def worker(tmp_path):
    """Started from a copy under another name, as from a plugin's folder."""
    copy = tmp_path / "plugin – copy"
    shutil.copytree(ROOT / "backend", copy / "backend")
    shutil.copy(ROOT / "__init__.py", copy)
    command = [sys.executable, "-I", "-X", "utf8", copy / "backend" / "launch_worker.py"]
    (tmp_path / "scratch").mkdir()
    command.append(tmp_path / "scratch")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process


def outcomes(worker, *requests):
    worker.stdin.write(b"".join(map(encode, requests)))
    worker.stdin.flush()
    events = map(decode, worker.stdout)
    ends = (event for event in events if event["event"] != "progress")
    return [next(ends) for request in requests if "job" in request]


def test_jobs_queue_and_each_ends_once(worker, tmp_path):
    source = record("Source", path=tmp_path / "Zürich.tif")
    detect = {"job": "detect", "arguments": {"sources": [source], "out": tmp_path / "a.gpkg"}}
    threshold = {"job": "model_threshold", "arguments": {"model": None}}
    first, second, third = outcomes(
        worker,
        {"id": 1, **detect},
        {"id": 2, **detect},
        {"id": 2, "cancel": True},
        {"id": 3, **threshold},
    )
    assert first == {"id": 1, "event": "failed", "message": f"{source['path']}: no such file"}
    assert second == {"id": 2, "event": "cancelled"}
    assert "plugin – copy" in third["message"]  # which has no model: it is the copy that runs


def test_the_worker_ends_when_its_input_closes(worker, tmp_path):
    worker.stdin.close()
    assert worker.wait(timeout=60) == 0
    assert not (tmp_path / "scratch").exists()


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("https://ann:p@ss@maps.test/a.tif?token=abc", "https://maps.test/a.tif"),
        (
            "/vsicurl/https://maps.test/a.tif?sig=a.b: HTTP 403",
            "/vsicurl/https://maps.test/a.tif: HTTP 403",
        ),
        ("http://maps.test/a1b2c3d4e5f6a7b8c9d0e1/{z}/{x}/{y}", "http://maps.test/***/{z}/{x}/{y}"),
        (
            "layers=a&password=hush&url=http://maps.test",
            "layers=a&password=***&url=http://maps.test",
        ),
        ("/data/what?/ann@home.tif", "/data/what?/ann@home.tif"),
    ],
)
def test_secrets_are_taken_out_of_addresses(text, public):
    assert without_secrets(text) == public
