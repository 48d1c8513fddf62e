import pytest

from stalework.cli.loop.numbers import last_number
from stalework.cli.loop.screen import draw_bars

PRINTED = {
    "0\n": 0,
    "     12 total\r\n": 12,
    "Found 3 errors.": 3,
    "It is 3.": 3,
    "checking...7": 7,
    "\x1b[1;31m5 failed\x1b[0m\x1b(B": 5,
    "\x1b[38;5;196m5\x1b[0m \x1b]8;;https://example.com/9\x1b\\docs\x1b]8;;\x1b\\": 5,
    "10%\r50%\r100%": 100,
    "\ufeff42": 42,
    "delta: -3": -3,
    "score=-0.25": -0.25,
    "\N{MINUS SIGN}4": -4,
    "-$1,200.50": -1200.5,
    "errors-3": 3,
    "lines 10-20": 20,
    "rate .5": 0.5,
    "loss 1.5e-3": 0.0015,
    "TOTAL 1200 180 85%": 85,
    "took 1,234,567ms": 1234567,
    "1.234,5": 1234.5,
    "1.234.567": 1234567,
    "1.234": 1.234,
    "3,5": 3.5,
    "1'234": 1234,
    "1\N{NARROW NO-BREAK SPACE}234": 1234,
    "12,34,567": 1234567,
    "1_000": 1000,
    "12 345": 345,
    "4,8,15": 15,
    "run,0.5,-2": -2,
    "errors,7": 7,
    "loss,\N{MINUS SIGN}7": -7,
    "loss;-1\N{NO-BREAK SPACE}234,5": -1234.5,
    '{"a":1,"errors":7}': 7,
    "2 errors of E501 in file2.py (sha_256)": 2,
    "2 errors (ruff 0.6.9, v1.2)": 2,
    "": None,
    "All checks passed!": None,
    "\x1b[32mok\x1b[0m": None,
    "step 100 loss: NaN\n": None,
    "1e999": None,
}


@pytest.mark.parametrize(("output", "value"), PRINTED.items())
def test_the_value_is_the_last_number_as_tools_print_it(output, value):
    assert last_number(output) == value


def test_bars_span_the_values():
    assert draw_bars([9, 5, -5], rows=1) == ["█▆▁"]
    assert draw_bars([2, 1, 0], rows=2) == ["█▁ ", "██▁"]
    assert draw_bars([3, 3], rows=1) == ["▅▅"]
