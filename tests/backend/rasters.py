"""Rasters for tests: one picture on known ground, saved in each way that people save imagery."""

import cv2
import numpy as np
import pyogrio
import rasterio
import rasterio.shutil
import shapely
from planesight.backend.imagery.scene import open_scene
from pyproj import Transformer
from rasterio import Affine
from rasterio.control import GroundControlPoint
from rasterio.enums import ColorInterp, Resampling
from rasterio.rpc import RPC
from rasterio.warp import reproject

# On zone 60's central meridian grid north is true north, and the antimeridian is within reach.
CRS = "EPSG:32660"
WEST, NORTH, GSD_M = 500_000.0, 6_650_000.0, 0.5
TRANSFORM = Affine(GSD_M, 0, WEST, 0, -GSD_M, NORTH)
TILED = {"tiled": True, "blockxsize": 256, "blockysize": 256}
JPEG = {"compress": "jpeg", "photometric": "ycbcr", "jpeg_quality": 95}


def ground(height=384, width=384, seed=0):
    """A picture with detail at every scale, and different in each band."""
    random = np.random.default_rng(seed)
    picture = np.zeros((height, width, 3))
    for size_px, weight in ((48, 1), (12, 0.5), (5, 0.15)):
        noise = random.normal(size=(height // size_px + 2, width // size_px + 2, 3))
        picture += weight * cv2.resize(noise, (width, height), interpolation=cv2.INTER_CUBIC)
    return np.clip(128 + 38 * picture, 5, 250).astype(np.uint8)


def write(path, picture, transform=TRANSFORM, crs=CRS, driver="GTiff", then=None, **profile):
    """Saves (rows, columns[, bands]). `then` is given the dataset before it is closed."""
    bands = np.atleast_3d(picture).transpose(2, 0, 1)
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", driver, width, height, count, crs, transform, bands.dtype, **profile
    ) as dataset:
        dataset.write(bands)
        if then:
            then(dataset)
    return path


def read_all(source, **options):
    """The whole working grid, and the scene after reading it."""
    with open_scene(source, **options) as scene:
        picture = np.full((scene.height, scene.width, 3), 77, np.uint8)
        scene.read(0, 0, picture)
    return picture, scene


def read_layer(path, layer=None):
    """A vector layer as a dict of columns, with `geometry` and `crs`."""
    about, _, wkb, columns = pyogrio.raw.read(path, layer=layer)
    fields = dict(zip(about["fields"], columns, strict=True))
    return {**fields, "geometry": shapely.from_wkb(wkb), "crs": about["crs"]}


def moved(points, from_crs, to_crs):
    transformer = Transformer.from_crs(from_crs, to_crs, always_xy=True)
    return np.column_stack(transformer.transform(*np.transpose(points).tolist()))


def on_map(points_px):
    """Where pixels of the clean picture are, in `CRS`."""
    return np.asarray(points_px) * (GSD_M, -GSD_M) + (WEST, NORTH)


def pixel_box(left, top, right, bottom):
    return shapely.box(*on_map([(left, bottom), (right, top)]).ravel())


def labelled(*roles):
    return lambda dataset: setattr(dataset, "colorinterp", [ColorInterp[role] for role in roles])


def warped(path, picture, crs, steps, **profile):
    """The same ground in another CRS, where a step of one column and one row is the 2 x 2 given."""
    height, width = picture.shape[:2]
    corners = moved(on_map([(0, 0), (width, 0), (width, height), (0, height)]), CRS, crs)
    corners_px = np.linalg.solve(steps, corners.T).T
    origin = steps @ corners_px.min(axis=0)
    transform = Affine(*steps[0], origin[0], *steps[1], origin[1])
    target = np.zeros((3, *np.ceil(np.ptp(corners_px, axis=0)).astype(int)[::-1]), np.uint8)
    places = {"src_transform": TRANSFORM, "src_crs": CRS, "dst_transform": transform}
    reproject(
        picture.transpose(2, 0, 1), target, **places, dst_crs=crs, resampling=Resampling.cubic
    )
    return write(path, target.transpose(1, 2, 0), transform, crs, **profile)


def _upright(across, down):
    return np.diag([across, -down])


def _turned(size, turn_deg):
    sin, cos = np.sin(np.radians(turn_deg)), np.cos(np.radians(turn_deg))
    return size * np.array([[cos, sin], [sin, -cos]])


def _resized(path, picture, gsd_m, **profile):
    size = [round(side * GSD_M / gsd_m) for side in picture.shape[1::-1]]
    how = cv2.INTER_AREA if gsd_m > GSD_M else cv2.INTER_CUBIC
    across, down = np.divide(picture.shape[1::-1], size) * GSD_M
    transform = Affine(across, 0, WEST, 0, -down, NORTH)
    return write(path, cv2.resize(picture, size, interpolation=how), transform, **profile)


def _copied(path, picture, driver, **options):
    rasterio.shutil.copy(write(path.with_name("parts.tif"), picture), path, driver, **options)
    return path


def _raw(picture, order, gain=7, dtype=np.uint16):
    """As a sensor gives it: each band with its own gain and haze. None is an unrelated band."""
    other = np.roll(picture[..., 0], 100, axis=0)
    planes = [other if band is None else picture[..., band] for band in order]
    raw = [gain * (plane * (0.6 + 0.04 * i) + 30 - 2 * i) for i, plane in enumerate(planes)]
    return np.dstack(raw).astype(dtype)


def _collared(path, picture, fill, **profile):
    padded = np.pad(picture, ((96, 0), (128, 64), (0, 0)), constant_values=fill)
    transform = Affine(GSD_M, 0, WEST - 128 * GSD_M, 0, -GSD_M, NORTH + 96 * GSD_M)
    return write(path, padded, transform, **profile)


def _masked(path, picture):
    valid = np.pad(np.ones(picture.shape[:2], bool), ((96, 0), (128, 64)))
    return _collared(path, picture, 200, then=lambda new: new.write_mask(valid), **TILED, **JPEG)


def _with_alpha(path, picture):
    with_alpha = np.dstack([picture, np.full(picture.shape[:2], 255, np.uint8)])
    return _collared(path, with_alpha, 0, photometric="rgb", alpha="yes")


def _paletted(path, picture):
    from PIL import Image

    image = Image.fromarray(picture).quantize(256, dither=Image.Dither.NONE)
    colours = dict(enumerate(map(tuple, np.reshape(image.getpalette(), (-1, 3)).tolist())))
    return write(path, np.asarray(image), then=lambda new: new.write_colormap(1, colours))


def _with_gcps(path, picture):
    height, width = picture.shape[:2]
    places = [(x, y) for x in (0, width / 2, width) for y in (0, height / 2, height)]
    lon_lat = moved(on_map(places), CRS, "EPSG:4326")
    gcps = [GroundControlPoint(y, x, *at) for (x, y), at in zip(places, lon_lat, strict=True)]
    return write(path, picture, None, "EPSG:4326", gcps=gcps)


def _with_rpcs(path, picture):
    """An oblique view of high ground: taken at sea level, it would be 200 px off."""
    height, width = picture.shape[:2]
    middle, east, north = moved(
        on_map([(width / 2, height / 2), (width, height / 2), (width / 2, 0)]), CRS, "EPSG:4326"
    )
    term = np.eye(20)
    rpcs = RPC(
        height_off=1000, height_scale=500,
        long_off=middle[0], long_scale=east[0] - middle[0],
        lat_off=middle[1], lat_scale=north[1] - middle[1],
        samp_off=width / 2 - 0.5, samp_scale=width / 2,
        line_off=height / 2 - 0.5, line_scale=height / 2,
        samp_num_coeff=list(term[1] + 200 / width * term[3]), samp_den_coeff=list(term[0]),
        line_num_coeff=list(-term[2]), line_den_coeff=list(term[0]),
    )  # fmt: skip
    return write(path, picture, None, None, rpcs=rpcs)


def _with_world_file(path, picture):
    cv2.imwrite(str(path), picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])
    x, y = on_map([0.5, 0.5])
    path.with_suffix(".jgw").write_text(f"{GSD_M}\n0\n0\n{-GSD_M}\n{x}\n{y}\n")
    path.with_suffix(".prj").write_text(rasterio.CRS.from_string(CRS).to_wkt())
    return path


def _overviews(dataset):
    dataset.build_overviews([2, 4], Resampling.average)


_FEET = "+proj=utm +zone=60 +datum=WGS84 +units=us-ft"
_SKEWED = np.array([[0.5, 0.15], [0, -0.5]])

# Each takes a path, whose name is the key, and the clean picture.
WAYS = {
    "striped.tif": write,
    "tiled-jpeg.tif": lambda path, rgb: write(path, rgb, **TILED, **JPEG),
    "cog.tif": lambda path, rgb: _copied(path, rgb, "COG"),
    "jpeg2000.jp2": lambda path, rgb: _copied(path, rgb, "JP2OpenJPEG", quality=50),
    "virtual.vrt": lambda path, rgb: _copied(path, rgb, "VRT"),
    "geopackage.gpkg": lambda path, rgb: _copied(path, rgb, "GPKG", tile_format="PNG"),
    "tiles.mbtiles": lambda path, rgb: _copied(path, rgb, "MBTiles", zoom_level_strategy="UPPER"),
    "picture.png": lambda path, rgb: _copied(path, rgb, "PNG"),
    "world-file.jpg": _with_world_file,
    "11-bit.tif": lambda path, rgb: write(path, _raw(rgb, (0, 1, 2)), nbits=11),
    "16-bit.tif": lambda path, rgb: write(path, rgb.astype(np.uint16) * 257),
    "dim-8-bit.tif": lambda path, rgb: write(path, rgb // 3 + 1),
    "reflectance.tif": lambda path, rgb: write(path, _raw(rgb, (0, 1, 2), 0.002, np.float32)),
    "grey.tif": lambda path, rgb: write(path, cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)),
    "bgr.tif": lambda path, rgb: write(path, rgb[..., ::-1], then=labelled("blue", "green", "red")),
    "4-bands.tif": lambda path, rgb: write(path, _raw(rgb, (2, 1, 0, None))),
    "8-bands.tif": lambda path, rgb: write(
        path, _raw(rgb, (None, 2, 1, None, 0, None, None, None))
    ),
    "palette.tif": _paletted,
    "nodata-255.tif": lambda path, rgb: _collared(path, rgb, 255, nodata=255),
    "nodata-65535.tif": lambda path, rgb: _collared(
        path, _raw(rgb, (0, 1, 2)), 65535, nodata=65535
    ),
    "nodata-negative.tif": lambda path, rgb: _collared(
        path, _raw(rgb, (0, 1, 2), dtype=np.int16), -999, nodata=-999
    ),
    "nan.tif": lambda path, rgb: _collared(path, rgb.astype(np.float32) / 255, np.nan),
    "black-collar.tif": lambda path, rgb: _collared(path, _raw(rgb, (0, 1, 2)), 0),
    "alpha.tif": _with_alpha,
    "mask.tif": _masked,
    "degrees.tif": lambda path, rgb: warped(path, rgb, "EPSG:4326", _upright(4.5e-6, 4.5e-6)),
    "feet.tif": lambda path, rgb: warped(path, rgb, _FEET, _upright(1.5, 1.5)),
    "web-mercator.tif": lambda path, rgb: warped(path, rgb, "EPSG:3857", _upright(1, 1)),
    "polar.tif": lambda path, rgb: warped(path, rgb, "EPSG:3413", _upright(0.5, 0.5)),
    "oblong-pixels.tif": lambda path, rgb: warped(path, rgb, CRS, _upright(0.3, 0.6)),
    "rotated.tif": lambda path, rgb: warped(path, rgb, CRS, _turned(0.5, 30)),
    "skewed.tif": lambda path, rgb: warped(path, rgb, CRS, _SKEWED),
    "south-up.tif": lambda path, rgb: warped(path, rgb, CRS, _upright(0.5, -0.5)),
    "gcps.tif": _with_gcps,
    "rpcs.tif": _with_rpcs,
    "30-cm.tif": lambda path, rgb: _resized(path, rgb, 0.3),
    "12-cm.tif": lambda path, rgb: _resized(path, rgb, 0.12, **TILED, **JPEG),
    "overviews.tif": lambda path, rgb: _resized(path, rgb, 0.2, then=_overviews, **TILED, **JPEG),
    "1-m.tif": lambda path, rgb: _resized(path, rgb, 1.0),
}
