import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio
import shapely
from planesight.backend import Area, Cancelled, PlaneSightError, Source
from planesight.backend.imagery.plan import plan_scenes
from planesight.backend.imagery.scene import Scene
from rasterio import Affine

from tests.backend import rasters
from tests.backend.rasters import CRS, NORTH, WEST, ground, read_all, write


def write_vrt(path, size, gsd_m, sources=""):
    path.write_text(
        f'<VRTDataset rasterXSize="{size}" rasterYSize="{size}"><SRS>{CRS}</SRS>'
        f"<GeoTransform>{WEST},{gsd_m},0,{NORTH},0,{-gsd_m}</GeoTransform>"
        f'<VRTRasterBand dataType="Byte" band="1">{sources}</VRTRasterBand></VRTDataset>'
    )
    return path


def damage_tile(path, column, row):
    with rasterio.open(path) as dataset:
        offset = int(dataset.get_tag_item(f"BLOCK_OFFSET_{column}_{row}", "TIFF", 1))
    with path.open("r+b") as file:
        file.seek(offset + 900)
        file.write(b"\xff\xd9" * 200)
    return path


@pytest.mark.parametrize("profile", [{"compress": "deflate"}, rasters.JPEG])
def test_a_damaged_tile_is_missing_and_the_rest_is_read(profile, tmp_path, capfd):
    path = damage_tile(
        write(tmp_path / "a.tif", ground(768, 768), **rasters.TILED, **profile), 1, 2
    )
    picture, scene = read_all(path)
    assert scene.missing().equals(shapely.box(256, 512, 512, 768))
    assert scene.searched().equals(shapely.box(0, 0, 768, 768) - scene.missing())
    assert picture[:512].any(axis=2).all() and not picture[512:, 256:512].any()
    assert scene.failure
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("name", "driver"), [("a.tif", "GTiff"), ("a.jpg", "JPEG"), ("a.png", "PNG")]
)
@pytest.mark.parametrize("side", [400, 700])
def test_a_cut_off_download_is_searched_as_far_as_it_goes(name, driver, side, tmp_path):
    clean = ground(side, side)
    path = write(tmp_path / name, clean, driver=driver)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    picture, scene = read_all(path)
    bottom = int(scene.searched().bounds[3])
    assert 0.38 * side < bottom <= 0.52 * side
    assert scene.missing().bounds == pytest.approx((0, bottom, side, side), abs=4)
    assert np.abs(picture[:bottom].astype(int) - clean[:bottom]).mean() < 6


def test_a_mosaics_lost_file_is_missing_not_empty(tmp_path):
    write(tmp_path / "here.tif", ground(512, 256)[..., 0])
    sources = "".join(
        f'<SimpleSource><SourceFilename relativeToVRT="1">{name}</SourceFilename>'
        '<SrcRect xOff="0" yOff="0" xSize="256" ySize="512"/>'
        f'<DstRect xOff="{left}" yOff="0" xSize="256" ySize="512"/></SimpleSource>'
        for name, left in (("here.tif", 0), ("gone.tif", 256))
    )
    _, scene = read_all(write_vrt(tmp_path / "a.vrt", 512, 0.5, sources))
    assert scene.missing().equals(shapely.box(256, 0, 512, 512))
    assert "gone.tif" in scene.failure


@pytest.fixture
def host(tmp_path):
    """The address of a server of one COG."""
    write(tmp_path / "a.tif", ground(1024, 1024), driver="COG")
    command = [sys.executable, Path(__file__).with_name("range_server.py"), tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        yield f"127.0.0.1:{int(server.stdout.readline())}"
        server.kill()


def test_a_cog_is_read_over_http_and_its_secrets_are_not_shown(host):
    picture, scene = read_all(f"http://ann:hunter2@{host}/a.tif?token=sesame")
    assert np.array_equal(picture, ground(1024, 1024))
    assert scene.plan.source.label == f"http://{host}/a.tif"
    with pytest.raises(PlaneSightError, match="b.tif: .*403") as refusal:
        read_all(f"http://ann:hunter2@{host}/b.tif?token=sesame")
    assert not re.search("hunter2|sesame", str(refusal.value))


def test_what_a_server_fails_to_send_is_missing_until_it_recovers(host, tmp_path):
    address = f"http://{host}/a.tif?token=sesame"
    (tmp_path / "failing").touch()
    _, scene = read_all(address)
    assert scene.missing().contains(shapely.box(512, 512, 1024, 1024))
    assert scene.searched().contains(shapely.box(0, 0, 1024, 512))
    (tmp_path / "failing").unlink()
    assert read_all(address)[1].missing().is_empty


def test_a_trillion_pixels_are_refused_but_an_area_of_them_is_not(tmp_path):
    source = Source(write_vrt(tmp_path / "a.vrt", 1_000_000, 0.5))
    with pytest.raises(PlaneSightError, match="too large.* limit is 20,000; search an area"):
        plan_scenes(source)
    (plan,) = plan_scenes(source, area=Area(rasters.pixel_box(0, 0, 100, 100).wkt))
    assert plan.grid.width == 292
    with pytest.raises(PlaneSightError, match="to decode.*build overviews"):
        plan_scenes(Source(write_vrt(tmp_path / "b.vrt", 1_000_000, 0.02)))


def test_a_long_read_can_be_cancelled(tmp_path):
    def cancel():
        raise Cancelled

    (plan,) = plan_scenes(Source(write_vrt(tmp_path / "a.vrt", 60_000, 0.01)))
    scene = Scene(plan, cancel)
    with pytest.raises(Cancelled):
        scene.read(0, 0, np.empty((scene.height, scene.width, 3), np.uint8))
    scene.close()
    assert scene.searched().is_empty


def test_imagery_that_cannot_show_aircraft_is_named(tmp_path):
    coarse = write(tmp_path / "a.tif", ground(16, 16), Affine(10, 0, WEST, 0, -10, NORTH))
    with pytest.raises(PlaneSightError, match=r"a.tif: too coarse .* 10.0 m .* limit is 2.5 m"):
        read_all(coarse)
    amplitude = ground(16, 16)[..., 0]
    radar = write(
        tmp_path / "b.tif", amplitude, then=lambda new: new.update_tags(POLARIZATION="VV")
    )
    with pytest.raises(PlaneSightError, match="b.tif: this is radar"):
        read_all(radar)


@pytest.mark.parametrize(
    "header",
    [
        '<Metadata domain="RPC"><MDI key="LINE_OFF">1</MDI></Metadata>',
        '<GCPList Projection="EPSG:4326"><GCP Pixel="0" Line="0" X="1" Y="1"/></GCPList>',
        "<SRS>EPSG:32631</SRS><GeoTransform>nan,nan,0,nan,0,nan</GeoTransform>",
        "<SRS>EPSG:32631</SRS><GeoTransform>5,0,0,5,0,0</GeoTransform>",
        "<SRS>EPSG:4978</SRS><GeoTransform>5,1,0,5,0,-1</GeoTransform>",
        '<Metadata><MDI key="NODATA_VALUES">none</MDI></Metadata>',
    ],
)
def test_a_nonsensical_header_is_one_line_that_names_the_file(header, tmp_path):
    (tmp_path / "a.vrt").write_text(
        f'<VRTDataset rasterXSize="64" rasterYSize="64">{header}'
        '<VRTRasterBand dataType="Byte" band="1"/></VRTDataset>'
    )
    with pytest.raises(PlaneSightError, match=r"a.vrt: [^\n]+$"):
        read_all(tmp_path / "a.vrt")


def test_a_file_of_several_rasters_says_how_to_name_one(tmp_path):
    clean, path = ground(16, 16), tmp_path / "a.gpkg"
    for table in ("spring", "autumn"):
        options = {"raster_table": table, "append_subdataset": "YES", "tile_format": "PNG"}
        write(path, clean, driver="GPKG", **options)
    with pytest.raises(PlaneSightError, match="several rasters; name one: GPKG:.*:spring"):
        read_all(path)
    assert np.array_equal(read_all(f"GPKG:{path}:autumn")[0], clean)
    assert np.array_equal(read_all(Source(path, open_options={"TABLE": "autumn"}))[0], clean)
