import pytest

from stalework.rules.measures import find_direction, read_measure


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("85%", 85), ("85 %", 85), ("40 errors", 40), ("1.5s", 1.5), ("12,5 %", 12.5),
        ("1,200 ms", 1200), ("1\N{NO-BREAK SPACE}200", 1200), ("0,125", 0.125), ("$5", 5),
        ("-3 dB", -3), ("29/50", 29), ("29 of 50 tests", 29), ("2e3 rows", 2000),
        ("1.2.3", "1.2.3"), ("2026-01-31", "2026-01-31"), ("1m30s", "1m30s"), ("FAIL", "FAIL"),
        ("\x1b[31m30 errors\x1b[0m", 30),
        ("1e999 ms", "1e999 ms"), ("N/A", None), ("", None), (0, 0),
    ],
)  # fmt: skip
def test_a_unit_is_ignored_and_other_text_is_kept(typed, value):
    assert read_measure(typed) == value


@pytest.mark.parametrize(
    ("values", "target", "given", "direction"),
    [
        ([70, 95], 80, "", "higher"),
        ([70, 95], 80, "lower", "lower"),
        ([0, 0, 3], 0, "", "lower"),
        ([10, 12, 8, 5], None, "", "lower"),
        ([40, 30, 30, 45], None, "", "lower"),
        ([9, 9], None, "", None),
        (["FAIL"], "PASS", "", None),
    ],
)
def test_the_direction_is_given_or_inferred(values, target, given, direction):
    assert find_direction(values, target, given) == direction
