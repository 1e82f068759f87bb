import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
import shapely
from planesight.backend import Area, Cancelled, PlaneSightError, detect
from planesight.backend.demo.airfield import draw_airfield
from planesight.backend.detection import archive, parts
from planesight.backend.models.manifest import SHIPPED_DETECTOR
from rasterio import Affine

from tests.backend import rasters
from tests.backend.dask_cluster import running_cluster
from tests.backend.imagery.test_faults import damage_tile
from tests.backend.rasters import NORTH, WEST, ground, pixel_box, read_layer, write

SCENES = 200


@pytest.fixture(scope="module")
def chips():
    """A square of 160 px round each of the drawn airfield's five largest aircraft."""
    picture, aircraft = draw_airfield()
    largest = sorted(aircraft, key=lambda one: -one.length_m)[:5]
    centres = [(one.outline_px.min(axis=0) + one.outline_px.max(axis=0)) // 2 for one in largest]
    return [np.asarray(picture.crop((x - 80, y - 80, x + 80, y + 80))) for x, y in centres]


@pytest.fixture(scope="module")
def folder(chips, tmp_path_factory):
    """Every fourth scene has an aircraft."""
    folder = tmp_path_factory.mktemp("archive")
    for number in range(SCENES):
        picture = ground(32, 32, number) if number % 4 else chips[number % 5]
        write(
            folder / f"{number:03}.tif", picture, Affine(0.5, 0, WEST + 99 * number, 0, -0.5, NORTH)
        )
    return folder


@pytest.fixture(scope="module")
def one_run(folder, tmp_path_factory):
    summary = detect([folder], tmp_path_factory.mktemp("one-run") / "out.gpkg")
    assert summary.count >= 30 and summary.rasters == SCENES
    return features(summary.out)


def features(path):
    return [read_layer(path, name) for name in ("aircraft", "searched")]


@pytest.fixture
def searched_here(monkeypatch):
    """The names of the files that this process searches, in order."""
    names = []

    def search_part(settings, part, progress):
        findings = parts.search_part(settings, part, progress)
        names.append(part.plan.source.path.name)
        return findings

    monkeypatch.setattr(archive, "search_part", search_part)
    return names


def test_a_job_that_is_killed_twice_gives_the_features_of_one_run(
    folder, one_run, searched_here, tmp_path
):
    out, journal = tmp_path / "out.gpkg", tmp_path / ".out.gpkg.resume"
    script = "from planesight.backend.command import main; main()"
    for scenes in (30, 90):
        with subprocess.Popen(
            [sys.executable, "-c", script, "detect", folder, "--out", out]
        ) as job:
            while not journal.exists() or journal.read_bytes().count(b"\n") < scenes:
                assert job.poll() is None
                time.sleep(0.01)
            job.kill()
        assert os.listdir(tmp_path) == [journal.name]
        with journal.open("ab") as file:
            file.write(b'\n{"key": "a line that the kill cut sh')
    keys = re.findall(r'"key": "(\w+)".*}', journal.read_text())

    summary = detect([folder], out)

    assert len(set(keys)) == len(keys) >= 88
    assert searched_here == [f"{number:03}.tif" for number in range(len(keys), SCENES)]
    assert summary.notes == (f"Resumed: an earlier run had done {len(keys)} of the 200 parts",)
    np.testing.assert_equal(features(out), one_run)
    assert os.listdir(tmp_path) == [out.name]


def stop_at(name):
    def progress(_, activity):
        if activity.startswith(name):
            raise Cancelled

    return progress


@pytest.fixture
def stopped(searched_here, tmp_path):
    """Carries on a job that was stopped after a.tif and b.tif, and says what it searched."""
    for name in "abc":
        write(tmp_path / f"{name}.tif", ground(32, 32))
    with pytest.raises(Cancelled):
        detect([tmp_path], tmp_path / "out.gpkg", progress=stop_at("c.tif"))

    def carry_on(**options):
        searched_here.clear()
        detect([tmp_path], tmp_path / "out.gpkg", **options)
        return "".join(name[0] for name in searched_here)

    return carry_on


@pytest.mark.parametrize(
    "option",
    [
        {"threshold": 0.123},
        {"gsd_m": 0.25},
        {"bands": [3, 2, 1]},
        {"area": Area(pixel_box(0, 0, 20, 20).wkt)},
        {"device": "cpu"},
    ],
)
def test_nothing_is_reused_under_another_option(option, stopped):
    assert stopped(**option) == "abc"


def test_a_new_date_or_shape_reaches_the_scenes_that_are_reused(stopped, tmp_path):
    assert stopped(acquired="2021-03-04", geometry="point") == "c"
    dates = read_layer(tmp_path / "out.gpkg", "searched")["acquired"]
    assert dates.astype(str).tolist() == ["2021-03-04"] * 3


def test_a_changed_file_is_searched_again_even_with_its_old_size_and_time(stopped, tmp_path):
    before = (tmp_path / "a.tif").stat()
    changed = write(tmp_path / "a.tif", ground(32, 32, seed=1))
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert stopped() == "ac"


def test_a_model_is_known_by_its_content(stopped, monkeypatch, tmp_path):
    copy = shutil.copy(SHIPPED_DETECTOR, tmp_path / "copy.safetensors")
    assert parts.fingerprint(copy) == parts.fingerprint(None)
    other = tmp_path / "other.safetensors"
    other.write_bytes(copy.read_bytes()[:-1] + bytes([copy.read_bytes()[-1] ^ 1]))
    assert parts.fingerprint(other) != parts.fingerprint(None)
    monkeypatch.setattr(parts, "_model_digest", lambda *_: "another model's")
    assert stopped() == "abc"


def test_a_scene_that_could_not_be_read_in_full_is_tried_again(searched_here, tmp_path):
    damage_tile(write(tmp_path / "a.tif", ground(256, 512), **rasters.TILED, **rasters.JPEG), 1, 0)
    write(tmp_path / "b.tif", ground(32, 32))
    with pytest.raises(Cancelled):
        detect([tmp_path], tmp_path / "out.gpkg", progress=stop_at("Writing"))
    (failure,) = detect([tmp_path], tmp_path / "out.gpkg").failures
    assert searched_here == ["a.tif", "b.tif", "a.tif"] and "a.tif: 50% could not" in failure


def test_a_file_that_changes_or_goes_during_the_job_is_named(tmp_path):
    files = [write(tmp_path / f"{name}.tif", ground(32, 32)) for name in "abc"]

    def meddle(_, activity):
        if activity == "Loading the model":
            write(files[0], ground(48, 48))
            files[1].unlink()

    summary = detect(files, tmp_path / "out.gpkg", progress=meddle)
    assert "a.tif: 100% could not be read and was not searched (it changed" in summary.failures[0]
    assert "b.tif: 100% could not be read" in summary.failures[1]
    assert summary.rasters == 1


@pytest.mark.parametrize("way", ["striped.tif", "south-up.tif", "16-bit.tif"])
def test_a_scene_in_bands_gives_the_aircraft_of_the_whole(
    way, chips, searched_here, monkeypatch, tmp_path
):
    picture = np.full((2304, 480, 3), np.median(chips[0], axis=(0, 1)), np.uint8)
    for seam in (768, 1792):
        for left, off_the_seam in ((0, 0), (160, -31), (320, 33)):
            picture[seam + off_the_seam - 80 :, left:][:160, :160] = chips[0]
    raster = rasters.WAYS[way](tmp_path / way, picture[::-1] if "south" in way else picture)
    whole, footprint = features(detect([raster], tmp_path / "whole.gpkg").out)
    monkeypatch.setattr(parts, "LARGEST_PART_PX", 1)
    banded, banded_footprint = features(detect([raster], tmp_path / "bands.gpkg").out)

    assert len(searched_here) == 1 + 3
    near = shapely.dwithin(
        *map(shapely.centroid, (whole["geometry"][:, None], banded["geometry"])), 1
    )
    assert len(near) >= 6 and (near.sum(axis=0) == 1).all() and (near.sum(axis=1) == 1).all()
    assert banded_footprint["geometry"][0].equals(footprint["geometry"][0])


def test_a_cluster_that_loses_a_worker_gives_the_features_of_one_run(folder, one_run, tmp_path):
    with running_cluster(workers=2) as cluster:
        victim, listening = cluster.workers[0], set()

        def kill_midway(share, activity):
            if share > 0.4 and activity.endswith("on 2 workers") and not listening:
                for process in (cluster.scheduler, *cluster.workers):
                    sockets = psutil.Process(process.pid).net_connections()
                    listening.update(one.laddr.ip for one in sockets if one.status == "LISTEN")
                victim.kill()

        out = tmp_path / "out.gpkg"
        summary = detect([folder], out, scheduler=cluster.address, progress=kill_midway)
        assert victim.poll() is not None and listening == {"127.0.0.1"}
        assert summary.failures == ()
        np.testing.assert_equal(features(out), one_run)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(parts, "_code_digest", lambda: "another version's")
            with pytest.raises(PlaneSightError, match="a worker has another model or another ver"):
                detect([folder / "000.tif"], tmp_path / "b.gpkg", scheduler=cluster.address)
