from datetime import timedelta

import pytest
from django.utils import timezone

from dashboard.templatetags.stalework import ago, duration, sparkline
from tests.conftest import NOW


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-5, "0s"), (59, "59s"), (61, "1m"), (3_600, "1h"), (4_320, "1h 12m"), (93_784, "1d 2h")],
)
def test_a_duration_has_its_largest_unit_and_the_next(seconds, text):
    assert duration(timedelta(seconds=seconds)) == text


def test_a_duration_past_a_week_is_in_whole_days():
    assert duration(timedelta(days=6, hours=23)) == "6d 23h"
    assert duration(timedelta(days=367, hours=12)) == "367d"


def test_a_time_is_relative_with_the_exact_local_time_on_hover(clock):
    with timezone.override("Asia/Tokyo"):
        past = ago(NOW - timedelta(minutes=5))

    assert ">5m ago<" in past
    assert 'title="2026-03-02 20:55:00 JST"' in past
    assert ">in 2h<" in ago(NOW + timedelta(hours=2))
    assert ago(None) == "never"


def test_a_sparkline_skips_what_is_not_a_number():
    assert sparkline(["pass", None, float("nan"), 10**400, 3], "Values") == ""
    assert 'points="2,2 82,30"' in sparkline([9, "n/a", 0], "Values")
