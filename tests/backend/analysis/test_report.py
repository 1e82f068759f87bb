import base64
import re
import shutil
from html.parser import HTMLParser
from io import BytesIO

import numpy as np
import pytest
from PIL import Image
from planesight.backend import Cancelled, PlaneSightError, report
from planesight.backend.analysis.contact_sheet import share_out
from rasterio import Affine
from shapely import box

from tests.backend.analysis.made import (
    ANTIMERIDIAN,
    HOME,
    fleet,
    plane,
    result,
    review,
    scene,
    zones,
)
from tests.backend.rasters import write

EASTBOUND = plane(430, 300, 40, 40, heading=90)


class Page(HTMLParser):
    """A report's elements and its words, as a browser would part them."""

    def __init__(self, path):
        super().__init__()
        self.elements, self.texts = [], []
        self.source = path.read_text(encoding="utf-8")
        self.feed(self.source)
        self.words = " ".join(" ".join(self.texts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)

    def pictures(self, tag):
        urls = [given.get("src") or given["href"] for name, given in self.elements if name == tag]
        files = [BytesIO(base64.b64decode(url.partition(",")[2])) for url in urls]
        return [np.asarray(Image.open(file)).astype(int) for file in files]


def raster(path, where=HOME):
    """Grey ground at 1 m a pixel, with a red nose east of `EASTBOUND`, and a blue left wing."""
    picture = np.full((600, 1000, 3), 120, np.uint8)
    picture[295:305, 440:450], picture[280:290, 425:435] = (250, 10, 10), (10, 10, 250)
    crs, (west, south) = where
    path.parent.mkdir(exist_ok=True)
    transform = Affine(1, 0, west, 0, -1, south + 600) if crs else None
    return str(write(path, picture, transform, crs))


def reported(folder, results, **options):
    summary = report(results, folder / "report.html", overwrite=True, **options)
    return summary, Page(summary.out)


def place_of(picture, band):
    """The middle of a patch of pure colour, as shares of the picture's width and height."""
    rows, columns = np.nonzero(picture[..., band] - picture[..., 1] > 120)
    return columns.mean() / picture.shape[1], rows.mean() / picture.shape[0]


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
@pytest.mark.parametrize(
    "saved",
    [
        {},
        {"crs": "EPSG:3857"},
        {"where": ANTIMERIDIAN, "crs": "EPSG:4326"},
        {"where": (None, (0, -600))},
    ],
    ids=str,
)
def test_chips_and_rings_show_the_aircraft(tmp_path, saved):
    source = raster(tmp_path / "a.tif", saved.get("where", HOME))
    _, page = reported(
        tmp_path, result(tmp_path / "a.gpkg", scene([EASTBOUND], source=source), **saved)
    )
    (chip,), (overview,) = page.pictures("img"), page.pictures("image")
    assert place_of(chip, 0) == pytest.approx((0.5, 0.24), abs=0.02)  # nose up
    assert place_of(chip, 2) == pytest.approx((0.24, 0.5), abs=0.02)  # and not mirrored
    ring = next(given for tag, given in page.elements if tag == "circle")
    nose = np.multiply(place_of(overview, 0), overview.shape[1::-1])
    ahead = (nose - (float(ring["cx"]), float(ring["cy"]))) / float(ring["r"])
    assert ahead == pytest.approx((0.6, 0), abs=0.06)


def test_it_states_counts_changes_method_and_coverage(tmp_path):
    first = scene(fleet(), source=raster(tmp_path / "private" / "a.tif"))
    later = scene(fleet()[10:], "2024-06-01", box(0, 0, 1000, 300), raster(tmp_path / "b.tif"))
    found = result(tmp_path / "a.gpkg", first, later)
    review(found, later, rejected=fleet()[-1:], added=[plane(700, 100)])
    file = zones(tmp_path / "z.gpkg", [("Stands", box(20, 340, 920, 460))])
    summary, page = reported(tmp_path, found, zones=file)
    assert (summary.aircraft, summary.dates, summary.chips, summary.notes) == (30, 2, 30, ())
    for words in (
        "1 May 2024 to 1 June 2024",
        "10 aircraft 2024-06-01 1 arrived since 2024-05-01 3 departed",
        "2024-05-01 0.6 km² 20 12 0 5 1 2 0",
        "2024-06-01 0.3 km² 50% 10 9 0 1 0 0 0 1 3 9 8",
        "Stands 8 C 5 D 1 E 2 not observed",
        "Model made Threshold 0.5 Pixel size 0.5 m",
        "1 of 30 finds accepted or added",
    ):
        assert words in page.words
    assert "private" not in page.words


def test_it_asks_for_nothing_and_the_users_text_stays_text(tmp_path):
    names = ["=1+1", "<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "{{ 7 * 7 }}"]
    source = raster(tmp_path / "<b onclick='x'>.tif")
    found = result(tmp_path / "a.gpkg", scene(fleet(), None, source=source))
    file = zones(tmp_path / "z.gpkg", [(name, box(20, 340, 920, 460)) for name in names])
    _, page = reported(tmp_path, found, zones=file, title="</title><script>")
    for text in (*names, "</title><script>", "<b onclick='x'>.tif"):
        assert text in page.texts
    assert not {"script", "iframe", "a", "object"} & {tag for tag, _ in page.elements}
    for _, given in page.elements:
        assert not any(name.startswith("on") for name in given)
        assert all(given[name].startswith("data:") for name in given.keys() & {"src", "href"})
    assert not re.search(r"url\(|@import", page.source)


def test_imagery_that_has_moved_is_explained_and_can_be_found_again(tmp_path):
    sources = [raster(tmp_path / year / "scene.tif") for year in ("2023", "2024")]
    scenes = [scene([EASTBOUND], f"{2023 + n}-01-01", source=one) for n, one in enumerate(sources)]
    found, moved = result(tmp_path / "a.gpkg", *scenes), tmp_path / "moved"
    for year in ("2023", "2024"):
        shutil.move(tmp_path / year, moved / year)
    summary, page = reported(tmp_path, found)
    assert (
        summary.chips == 0 and "scene.tif (and 1 more): it is no longer where it was" in page.words
    )
    assert reported(tmp_path, found, imagery=[moved])[0].chips == 2
    assert reported(tmp_path, shutil.copy(found, moved))[0].chips == 2  # moved along with it
    # One file of that name can't be both dates.
    assert reported(tmp_path, shutil.copy(found, moved / "2024"))[0].chips == 0


def test_other_imagery_that_cannot_be_shown_says_why(tmp_path):
    (tmp_path / "broken.tif").write_text("no picture")
    elsewhere = raster(tmp_path / "elsewhere.tif", (HOME[0], (400_000, 6_000_000)))
    sources = str(tmp_path / "broken.tif"), elsewhere, "xyz://tiles/{z}/{x}/{y}.png"
    scenes = [scene([EASTBOUND], f"2024-01-0{n}", source=one) for n, one in enumerate(sources, 1)]
    summary, page = reported(tmp_path, result(tmp_path / "a.gpkg", *scenes))
    causes = "not a raster", "no longer has pixels", "not a file on this computer"
    assert all(cause in note for cause, note in zip(causes, summary.notes, strict=True))
    assert str(tmp_path) not in page.source


def test_a_large_result_is_sampled_from_largest_to_smallest(tmp_path):
    found = result(tmp_path / "a.gpkg", scene(fleet(), source=raster(tmp_path / "a.tif")))
    summary, page = reported(tmp_path, found, chips=3)
    assert summary.chips == len(page.pictures("img")) == 3
    assert re.search("3 of 20 aircraft E 64 × 70 m .* A 11 × 8 m", page.words)
    assert share_out([500, 2, 0, 90], 100) == [49, 2, 0, 49]


def test_a_long_series_is_charted_whole_and_pictured_at_its_end(tmp_path):
    days = [f"2024-01-{day:02}" for day in range(1, 31)]
    scenes = [scene(fleet()[: n % 7], day) for n, day in enumerate(days)]
    _, page = reported(tmp_path, result(tmp_path / "a.gpkg", *scenes))
    assert all(f"{day} 0.6 km² {n % 7} " in page.words for n, day in enumerate(days))
    assert "the latest 8 of 30 dates" in page.words


def test_a_result_with_no_aircraft_is_a_report_too(tmp_path):
    found = result(tmp_path / "a.gpkg", scene([], source=raster(tmp_path / "a.tif")))
    _, page = reported(tmp_path, found)
    assert "0 aircraft 2024-05-01" in page.words and len(page.pictures("image")) == 1


def test_a_refused_or_cancelled_report_writes_nothing(tmp_path):
    found = result(tmp_path / "a.gpkg", scene(fleet(), source=raster(tmp_path / "a.tif")))

    def cancel(share, activity):
        if activity == "Cutting the chips":
            raise Cancelled("Cancelled")

    for name, options, words in (
        ("r.pdf", {}, "must end in .html"),
        ("r.html", {"chips": 2001}, "0 to 2,000 chips"),
        ("r.html", {"imagery": tmp_path / "gone"}, "gone: no such file or folder"),
        ("r.html", {"progress": cancel}, "Cancelled"),
    ):
        with pytest.raises(PlaneSightError, match=words):
            report(found, tmp_path / name, **options)
    assert not list(tmp_path.glob("r.*"))
