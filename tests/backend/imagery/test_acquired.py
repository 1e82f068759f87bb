from datetime import date

import pytest
from planesight.backend import PlaneSightError, Source
from planesight.backend.imagery.acquired import parse_date
from planesight.backend.imagery.plan import plan_scenes

from tests.backend.rasters import ground, write

DAY = date(2021, 3, 4)


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("field_2021-03-04.tif", {}, DAY),
        ("20210304_101500_ssc4.tif", {}, DAY),
        ("IMG_PHR1A_PMS_202103041015223_ORT.tif", {}, DAY),
        ("21MAR04101500-S2AS-0123.tif", {}, DAY),
        ("field_03-04-2021.tif", {}, None),
        ("20210304_to_20210601.tif", {}, None),
        ("tile_55001204.tif", {}, None),
        ("20219999.tif", {}, None),
        ("made_20230101.tif", {"ACQUISITION_DATE": "2021-03-04T10:15:00Z"}, DAY),
        ("a.tif", {"TIFFTAG_DATETIME": "2021:03:04 10:15:00"}, DAY),
        ("a_20210304.tif", {"TIFFTAG_DATETIME": "2024:01:01 10:15:00"}, DAY),
        ("a.tif", {"TIFFTAG_DATETIME": "2024:01:01 10:15:00", "TIFFTAG_SOFTWARE": "editor"}, None),
    ],
)
def test_the_date_comes_from_metadata_or_an_unambiguous_name(name, tags, expected, tmp_path):
    path = write(tmp_path / name, ground(16, 16), then=lambda new: new.update_tags(**tags))
    assert plan_scenes(Source(path))[0].acquired == expected


def test_the_users_date_comes_first(tmp_path):
    path = write(tmp_path / "2020-01-01.tif", ground(16, 16))
    assert plan_scenes(Source(path, acquired="2021-03-04"))[0].acquired == DAY


def test_a_date_that_could_be_two_days_is_refused():
    with pytest.raises(PlaneSightError, match="YYYY-MM-DD"):
        parse_date("03/04/2021")
