import pytest

from stalework.connect.steps import failure_line, input_hash, output_hash


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("=== 1 failed in 0.12s ===", "== 1 failed in 10.50s =="),
        ("2026-03-02T12:00:01.5Z boom", "2026-03-03T09:10:11Z boom"),
        ("Mon Mar  2 12:00:01 UTC 2026", "Mon Mar  2 12:01:59 UTC 2026"),
        ("boom at 1772452800123456789", "boom at 1772452801987654321"),
        ("boom (pid 41) took 3 ms", "boom (pid 5120) took 14 ms"),
        ("boom\nProcess Group PGID: 7", "boom\nProcess Group PGID: 812"),
        ("Chunk ID: a1\nWall time: 0.1 seconds\nboom", "Chunk ID: f9\nWall time: 2 seconds\nboom"),
        ("/tmp/pytest-of-a/pytest-1/x.py", "/tmp/pytest-of-a/pytest-22/x.py"),
        ("no /tmp/tmpab12cd34", "no /tmp/tmp_9z8y7x6"),
        ("<Cart at 0x7f3a2c001d90>", "<Cart at 0x7f11aa00ffe0>"),
        ("refused by 127.0.0.1:40123", "refused by 127.0.0.1:51999"),
        ("\x1b[31mboom\x1b[0m\r\n", "boom\n"),
        ({"stdout": "boom", "duration_ms": 3}, {"duration_ms": 90, "stdout": "boom"}),
    ],
)
def test_what_differs_on_every_call_is_ignored(one, other):
    assert output_hash(one) == output_hash(other) != ""


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("3 failed, 1 passed", "2 failed, 2 passed"),
        ("assert 3 == 4", "assert 5 == 4"),
        ("a.c:10:15: error: x", "a.c:12:15: error: x"),
        ("HEAD is at 3bde8fecdf47", "HEAD is at 7c2d54072f68"),
        ("x" * 200_000 + "\nfirst", "x" * 200_000 + "\nsecond"),
        ("\ud800 one", "\ud800 two"),
    ],
    ids=range(6),
)
def test_a_real_difference_is_kept(one, other):
    assert output_hash(one) != output_hash(other)


@pytest.mark.parametrize(
    "output",
    [
        None,
        " \n",
        "ok",
        "Output: (empty)\nProcess Group PGID: 7",
        "(empty)\nProcess Group PGID: 7",
        {"stdout": "", "stderr": "", "interrupted": False},
        "Success. Updated the following files:\nM a.py",
        "....\n4 passed in 0.1s",
        "test result: ok. 4 passed; 0 failed",
    ],
)
def test_a_success_that_says_nothing_is_no_result(output):
    assert output_hash(output) == ""
    assert output_hash(output, failed=True) != ""


def test_a_call_is_known_by_its_arguments_and_not_its_description():
    test = {"command": "pytest", "description": "Test"}
    assert input_hash(test) == input_hash({"description": "Again", "command": "pytest"})
    assert input_hash(test) != input_hash({"command": "pytest -x"})


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (
            "..F\nFAILED a.py::test_total - assert 3 == 4\n",
            "FAILED a.py::test_total - assert 3 == 4",
        ),
        ("Traceback:\n  File a.py\nKeyError: 'x'", "KeyError: 'x'"),
        ("a.c:1:2: error: no\n", "a.c:1:2: error: no"),
        ("sh: 1: pytest: not found", "sh: 1: pytest: not found"),
        ("4 passed, 0 failed", ""),
        ("def f():\n    raise ValueError('x')", ""),
    ],
)
def test_a_failure_is_read_from_the_output(output, line):
    assert failure_line(output) == line
