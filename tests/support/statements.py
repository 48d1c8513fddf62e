"""Chooses the tests that are worth repeating on a second database.

`--record-statements FILE` notes which SQL statements each test makes. `--cover-statements FILE`
then leaves out a test when others make all of its statements, with values as awkward as its own.
A test that commits is never left out, since it may depend on locks or on other threads.
"""

import json
import re
import zlib
from functools import lru_cache
from pathlib import Path

import pytest
from django.db import connection

TEXT_LIMITS = (64, 255)
SMALL_NUMBER = 2**15
_LISTS = re.compile(r"%s(?:, %s)+")
_COLUMNS = re.compile(r'^SELECT (?:"\w+"\."\w+"(?: AS "\w+")?(?:, )?)+ FROM')
_ROWS = re.compile(r"(\([^()]*\))(?:, \1)+")


def pytest_addoption(parser):
    parser.addoption("--record-statements", type=Path, metavar="FILE")
    parser.addoption("--cover-statements", type=Path, metavar="FILE")


@lru_cache(maxsize=4096)
def shape(sql):
    """The same for a statement however many rows or keys it takes, or columns it reads."""
    sql = _COLUMNS.sub("SELECT FROM", sql)
    return _ROWS.sub(r"\1", _LISTS.sub("%s", re.sub(r"\d+", "0", sql)))


def hazards(values):
    """What SQLite takes in any column, and PostgreSQL may refuse."""
    for value in values:
        if isinstance(value, str):
            yield from (f"text over {limit}" for limit in TEXT_LIMITS if len(value) > limit)
            if "\0" in value or "\\u0000" in value:
                yield "nul"
        elif isinstance(value, int) and abs(value) >= SMALL_NUMBER:
            yield f"number of {value.bit_length() // 16} words"


def covering(records):
    """Few and short tests that make every statement, of `{test: (queries, statements)}`."""
    missing, chosen = {test: set(made) for test, (_, made) in records.items()}, set()
    while missing := {test: made for test, made in missing.items() if made}:
        best = max(missing, key=lambda test: (len(missing[test]) / records[test][0], test))
        chosen.add(best)
        covered = missing[best]
        missing = {test: made - covered for test, made in missing.items()}
    return chosen


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    file = item.config.getoption("record_statements")
    if not (file and item.get_closest_marker("database")) or _commits(item):
        return (yield)
    made = []

    def note(execute, sql, values, many, context):
        if "SAVEPOINT" not in sql[:30]:
            made.append((sql, () if many else tuple(hazards(values or ()))))
        return execute(sql, values, many, context)

    # The first test of each process also migrates, and so is always repeated.
    with connection.execute_wrapper(note):
        result = yield
    if made:
        kinds = {shape(sql) + each for sql, awkward in set(made) for each in ("", *awkward)}
        record = [item.nodeid, len(made), [zlib.crc32(each.encode()) for each in kinds]]
        with file.open("ab", buffering=0) as records:
            records.write(f"{json.dumps(record)}\n".encode())
    return result


def _commits(item):
    marker = item.get_closest_marker("django_db")
    is_marked = marker and marker.kwargs.get("transaction")
    return is_marked or {"transactional_db", "live_server"} & set(item.fixturenames)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if file := config.getoption("cover_statements"):
        lines = map(json.loads, file.read_text().splitlines())
        recorded = {test: (queries, made) for test, queries, made in lines}
        records = {item.nodeid: recorded[item.nodeid] for item in items if item.nodeid in recorded}
        spare = records.keys() - covering(records)
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in spare])
        items[:] = [item for item in items if item.nodeid not in spare]
