"""The plugin as users get it: from its ZIP, in a profile with an awkward path."""

import configparser
import os
import subprocess
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest

from scripts.desktop import IN_QGIS, install_plugin, run_desktop


@pytest.fixture(scope="module")
def profiles(tmp_path_factory):
    return install_plugin(tmp_path_factory.mktemp("Zoë Smith"))


def qgis_process(profiles, *parameters):
    command = [IN_QGIS, "qgis_process", "run", "planesight:detectaircraft", "--", *parameters]
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(profiles)}
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_zip_keeps_the_rules_of_the_plugin_repository(profiles):
    archive = ZipFile(profiles / "planesight.zip")
    names = archive.namelist()
    assert (profiles / "planesight.zip").stat().st_size <= 25_000_000
    assert archive.getinfo("planesight/resources/models/detector.safetensors").compress_size <= 1e7
    assert {name.split("/")[0] for name in names} == {"planesight"}
    assert "planesight/LICENSE" in names and not [name for name in names if name.endswith(".pyc")]
    assert not [entry for entry in archive.infolist() if entry.external_attr >> 16 & 0o111]

    metadata = configparser.ConfigParser()
    metadata.read_string(archive.read("planesight/metadata.txt").decode())
    assert metadata["general"]["version"] == version("planesight")
    assert f"planesight/{metadata['general']['icon']}" in names


def test_qgis_process_detects_aircraft(profiles, airfield, assert_on_the_aircraft, tmp_path):
    done = qgis_process(profiles, f"INPUT={airfield[0]}", f"OUTPUT={tmp_path / 'found.gpkg'}")
    assert done.returncode == 0, done.stderr
    assert_on_the_aircraft(tmp_path / "found.gpkg")


def test_qgis_process_fails_plainly_on_an_existing_output(profiles, airfield, tmp_path):
    out = tmp_path / "found.csv"
    out.write_text("a day's work")
    done = qgis_process(profiles, f"INPUT={airfield[0]}", f"OUTPUT={out}")
    assert done.returncode != 0 and out.read_text() == "a day's work"
    assert f"{out}: already exists" in done.stderr and "Traceback" not in done.stderr


def test_the_desktop_detects_unloads_and_quits_leaving_no_process(
    profiles, airfield, assert_on_the_aircraft, tmp_path
):
    variables = {"IMAGE": str(airfield[0]), "OUT": str(tmp_path / "found.gpkg")}
    (worker_ids,) = run_desktop(profiles, Path(__file__).with_name("desktop_session.py"), variables)
    assert_on_the_aircraft(tmp_path / "found.gpkg")
    for process_id in worker_ids:
        with pytest.raises(ProcessLookupError):
            os.kill(process_id, 0)
