"""Fixtures for every test. QGIS's Python loads this file too, so it imports only pytest."""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public test data beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip(f"needs the public test data in {SHARED / 'data'}")
    return SHARED / "data"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI, where the data is at hand, a test that needs it may not skip."""
    report = yield
    must_run = os.environ.get("CI") == "true" and SHARED.exists()
    if report.skipped and must_run and "shared_data" in getattr(item, "fixturenames", ()):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report
