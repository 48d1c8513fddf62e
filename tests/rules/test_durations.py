from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.rules.durations import format_duration, parse_duration
from stalework.rules.policy import SETTINGS, Policy


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90s", 90),
        ("30m", 1800),
        ("2h", 7200),
        ("1d", 86400),
        ("1w", 604800),
        ("1h30m", 5400),
        ("5 minutes", 300),
        ("1.5h", 5400),
        ("1 Hour, 30 mins", 5400),
        ("2\u00a0days", 172800),
    ],
)
def test_durations_are_read(text, seconds):
    assert parse_duration(text) == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    "text", ["30", "", "m", "-5m", "1,5h", "1h30", "5 months", "5ms", "5x", "9999999999w"]
)
def test_what_is_not_a_duration_is_refused_by_name(text):
    with pytest.raises(ValueError, match=repr(text)):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"), [(2730, "45m"), (5400, "1h30m"), (183600, "2d3h"), (20, "20s"), (-5, "0s")]
)
def test_durations_are_written_in_whole_units(seconds, text):
    assert format_duration(timedelta(seconds=seconds)) == text


@settings(derandomize=True)
@given(st.integers(0, 10**9))
def test_an_exact_duration_reads_back(seconds):
    duration = timedelta(seconds=seconds)
    assert parse_duration(format_duration(duration, exact=True)) == duration


def test_every_default_reads_back_as_written():
    written = {key: setting.written(Policy()) for key, setting in SETTINGS.items()}
    assert Policy().overridden(written) == Policy()


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("patrol.interval", 5, "not a duration"),
        ("patrol.interval", "0m", "longer than zero"),
        ("patrol.actions", ["kill"], "not one of"),
        ("goals.stuck_threshold", 0, "whole number"),
        ("goals.skip_codex", "maybe", "true or false"),
        ("patrol.colour", "red", "not a setting"),
    ],
)
def test_a_bad_setting_says_why(key, value, cause):
    with pytest.raises(ValueError, match=cause):
        Policy().overridden({key: value})
