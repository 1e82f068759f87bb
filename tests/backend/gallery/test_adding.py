import os
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pyogrio
import pytest
import shapely
from planesight.backend import (
    PlaneSightError,
    Source,
    add_to_gallery,
    fit_gallery,
    gallery_info,
    refresh_gallery,
    remove_from_gallery,
)
from planesight.backend.retrieval import updating

from tests.backend.dask_cluster import running_cluster
from tests.backend.gallery.helpers import hits, save, sql, tiles
from tests.backend.rasters import CRS, TILED, ground, moved, pixel_box, read_layer, write

# Stores each picture as it goes, so that a kill finds an add midway.
ADD_ONE_BY_ONE = """
import sys
from planesight.backend.retrieval import adding, updating
updating._TILES_A_TASK = 1
adding.add_to_gallery(sys.argv[1], [sys.argv[2]])
"""


def counts(update):
    return update.added, update.changed, update.unchanged, update.new_tiles


def test_the_tiles_are_the_one_layer_and_lie_on_their_ground(two_dates):
    gallery, first, _ = two_dates
    assert pyogrio.list_layers(gallery).tolist() == [["tiles", "Polygon"]]
    layer = read_layer(gallery)
    shapes = layer["geometry"][layer["source"] == str(first)]
    shapes = shapely.transform(shapes, lambda points: moved(points, layer["crs"], CRS))
    assert shapely.union_all(shapes).hausdorff_distance(pixel_box(0, 0, 768, 512)) < 0.01
    assert set(layer["size_m"]) == {128, 256, 384}
    assert str(layer["acquired"][0]) == "2020-01-02"
    assert len(pyogrio.raw.read(gallery, bbox=layer["geometry"][0].bounds)[2]) > 1  # by the index


def test_unchanged_files_are_skipped_even_if_touched_or_linked(gallery, pictures):
    before = tiles(gallery)
    os.utime(pictures / "apron" / "0.png", (1, 1))
    (pictures.parent / "link").symlink_to(pictures / "runway")
    assert counts(add_to_gallery(gallery, [pictures])) == (0, 0, 6, 0)
    assert counts(add_to_gallery(gallery, [pictures.parent / "link"])) == (0, 0, 3, 0)
    assert tiles(gallery) == before and len(before) == 6


def test_refresh_notices_changed_and_missing_files_and_their_return(gallery, pictures, tmp_path):
    changed, gone = pictures / "apron" / "0.png", pictures / "runway" / "1.png"
    query = save(tmp_path / "query.png", ground(256, 256))
    shutil.copy(query, changed)
    gone.rename(tmp_path / "away.png")
    update = refresh_gallery(gallery)
    assert counts(update) == (0, 1, 4, 1) and update.missing == [str(gone)]
    found = hits(gallery, query)["source"].tolist()
    assert found[0] == str(changed) and len(found) == 5 == len(read_layer(gallery)["source"])
    (tmp_path / "away.png").rename(gone)
    assert counts(refresh_gallery(gallery)) == (0, 0, 6, 0)
    assert str(gone) in hits(gallery, query)["source"] and len(tiles(gallery)) == 6


def test_a_file_that_goes_bad_keeps_its_tiles(gallery, pictures):
    before, spoilt = tiles(gallery), pictures / "apron" / "0.png"
    spoilt.write_bytes(spoilt.read_bytes()[:2000])
    (failure,) = refresh_gallery(gallery).failures
    assert failure.startswith(f"{spoilt}: can't be read") and tiles(gallery) == before


def test_remove_takes_files_and_folders_that_need_not_exist(gallery, pictures):
    shutil.rmtree(pictures / "apron")
    named = [pictures / "apron", pictures / "runway" / "0.png", pictures / "run"]
    removal = remove_from_gallery(gallery, named)
    assert (removal.removed, removal.failures) == (4, [f"{named[2]}: not in the gallery"])
    assert len(tiles(gallery)) == 2 == len(sql(gallery, "SELECT 1 FROM gpkgext_details"))
    remove_from_gallery(gallery, [pictures])
    with pytest.raises(PlaneSightError, match="the gallery is empty"):
        hits(gallery, pictures / "runway" / "0.png")


@pytest.mark.parametrize("with_imagery", [True, False])
def test_a_gallery_can_be_moved(gallery, pictures, tmp_path, with_imagery):
    elsewhere = tmp_path / "some" / "where else"
    shutil.copytree(gallery.parent, elsewhere)
    shutil.rmtree(gallery.parent if with_imagery else elsewhere / "pictures")
    pictures = elsewhere / "pictures" if with_imagery else pictures
    found = hits(elsewhere / gallery.name, pictures / "apron" / "0.png")["source"]
    assert len(found) == 5 and all(Path(one).parents[1] == pictures for one in found)
    assert counts(add_to_gallery(elsewhere / gallery.name, [pictures])) == (0, 0, 6, 0)
    assert all(os.path.exists(source) for source, _ in tiles(elsewhere / gallery.name))


def test_blank_and_damaged_tiles_are_left_out_and_the_rest_is_added(tmp_path):
    picture = ground(256, 1536)
    picture[:, :512] = 255
    damaged = write(tmp_path / "damaged.tif", picture, **TILED)
    os.truncate(damaged, damaged.stat().st_size - 100_000)
    (tmp_path / "text.tif").write_text("no picture")
    blank = save(tmp_path / "blank.png", np.full((99, 99, 3), 255, np.uint8))
    gallery = tmp_path / "g.gpkg"
    update = add_to_gallery(gallery, [tmp_path])
    assert sorted(Path(line.split(":")[0]).stem for line in update.failures) == ["damaged", "text"]
    assert update.notes == [f"{blank}: blank, with no valid pixels to add"]
    assert counts(update) == (1, 0, 0, 6)  # from half blank, at column 384, to column 1280
    assert counts(add_to_gallery(gallery, [damaged, blank]))[3] == 0
    assert [one.state for one in gallery_info(gallery).sources] == ["ready", "unfinished"]


def test_a_killed_add_loses_nothing_answers_searches_and_resumes(gallery, pictures, airfield):
    more = pictures.parent / "more"
    for number in range(30):
        save(more / f"{number}.png", airfield[400:500, 40 * number :][:, :100])
    held = tiles(gallery)
    for _ in range(2):
        with subprocess.Popen([sys.executable, "-c", ADD_ONE_BY_ONE, gallery, more]) as add:
            while gallery_info(gallery).tiles < len(held) + 3 and add.poll() is None:
                time.sleep(0.005)
            add.kill()
        assert len(read_layer(gallery)["source"]) >= len(held) + 3
        assert held.items() < tiles(gallery).items()
        held = tiles(gallery)
    with closing(sqlite3.connect(gallery)) as writer:
        writer.executescript("BEGIN IMMEDIATE; UPDATE gpkgext_gallery SET format = 9")
        assert len(hits(gallery, pictures / "apron" / "0.png", top=99)["rank"]) == len(held) - 1
    assert add_to_gallery(gallery, [more]).new_tiles == 36 - len(held) > 0
    assert held.items() < tiles(gallery).items() and len(tiles(gallery)) == 36


def test_a_large_raster_resumes_midway_and_keeps_its_old_tiles_until_then(tmp_path, monkeypatch):
    monkeypatch.setattr(updating, "_TILES_A_TASK", 1)
    gallery, raster = tmp_path / "g.gpkg", write(tmp_path / "a.tif", ground())
    add_to_gallery(gallery, [raster])
    write(raster, ground(256, 2432))

    def stop_after_one_piece(share, activity):
        if gallery_info(gallery).tiles > 1:
            raise KeyboardInterrupt

    with suppress(KeyboardInterrupt):
        add_to_gallery(gallery, [raster], progress=stop_after_one_piece)
    assert len(tiles(gallery)) == 1 + 16
    assert counts(refresh_gallery(gallery)) == (0, 1, 0, 2) and len(tiles(gallery)) == 18


def test_a_cluster_gives_the_same_gallery(gallery, pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(updating, "_TILES_A_TASK", 2)
    with running_cluster(workers=1) as cluster:
        add_to_gallery(tmp_path / "g.gpkg", [pictures], scheduler=cluster.address)
    here, there = (
        hits(one, pictures / "apron" / "0.png") for one in (gallery, tmp_path / "g.gpkg")
    )
    assert here["source"].tolist() == there["source"].tolist()
    assert here["distance"] == pytest.approx(there["distance"], abs=0.01)


def test_an_export_keeps_its_thumbnails_and_neither_its_key_nor_its_file(tmp_path):
    gallery, name = tmp_path / "g.gpkg", "https://ann:hush@maps.test/{z}/{x}/{y}?key=hush"
    export = Source(write(tmp_path / "export.tif", ground()), name=name)
    add_to_gallery(gallery, [export])
    assert add_to_gallery(gallery, [export]).unchanged == 1
    write(export.path, ground() * (np.arange(384) < 200)[:, None].astype(np.uint8))
    add_to_gallery(gallery, [export], incomplete=[export.label])
    assert gallery_info(gallery).tiles == 2  # An export with gaps replaces nothing.
    export.path.unlink()
    assert not refresh_gallery(gallery).missing
    assert b"hush" not in gallery.read_bytes() and b"export.tif" not in gallery.read_bytes()
    assert remove_from_gallery(gallery, ["https://maps.test/{z}/{x}/{y}"]).removed == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [("format = 2", "newer PlaneSight"), ("model = 'x'", "another retriever")],
)
def test_a_newer_format_or_another_model_is_refused(gallery, tmp_path, change, message):
    sql(gallery, f"UPDATE gpkgext_gallery SET {change}")
    picture = save(tmp_path / "new.png", ground())
    for job in (lambda: add_to_gallery(gallery, [picture]), lambda: hits(gallery, picture)):
        with pytest.raises(PlaneSightError, match=message):
            job()
    assert len(tiles(gallery)) == 6


def test_a_file_that_is_no_gallery_is_left_alone(pictures, tmp_path):
    other = write(tmp_path / "raster.gpkg", ground(), driver="GPKG")
    before = other.read_bytes()
    with pytest.raises(PlaneSightError, match="not a PlaneSight gallery"):
        add_to_gallery(other, [pictures])
    assert other.read_bytes() == before


def test_fit_learns_the_folders_without_the_imagery_and_can_be_undone(gallery, pictures, tmp_path):
    query = shutil.copy(pictures / "apron" / "0.png", tmp_path)
    before = hits(gallery, query)["distance"]
    shutil.rmtree(pictures)
    assert fit_gallery(gallery).classes == ["apron", "runway"]
    after = hits(gallery, query)
    assert [Path(one).parent.name for one in after["source"][:3]] == ["apron"] * 3
    assert not np.allclose(after["distance"], before, atol=1e-3)
    fit_gallery(gallery, reset=True)
    assert hits(gallery, query)["distance"] == pytest.approx(before, abs=1e-3)
    with pytest.raises(PlaneSightError, match="two or more folders"):
        fit_gallery(gallery, [pictures / "apron"])
