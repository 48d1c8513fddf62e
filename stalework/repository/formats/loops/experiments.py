"""Logs of experiments, most of which fail by design: autoresearch and pi-autoresearch."""

import csv
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any

from stalework.repository.decoding import readable
from stalework.repository.files import UnreadableError
from stalework.repository.formats.loops.base import LoopFormat
from stalework.repository.formats.loops.lists import line_of
from stalework.repository.formats.loops.place import Place, mark
from stalework.repository.formats.loops.worktrees import Copy
from stalework.repository.markdown import fold, words
from stalework.repository.snapshot import GoalFacts, IterationFacts
from stalework.repository.times import parse_time
from stalework.rules.measures import Direction, Gauge, number_in

ADVICE_FILE = "stalework-advice.md"
HOOK = "hooks/before.sh"
LONGEST_TEXT = 1000
KEEP = "keep"

_SIGNS = {"keep": KEEP, "kept": KEEP, "discard": "discard", "discarded": "discard"}
"""Only these tell an experiment log from other tables."""
_STATUSES = _SIGNS | {"crash": "crash", "crashed": "crash"}
_ALSO_KEPT = {"baseline", "accept", "accepted", "improved", "best", "new_best"}
_STATUS_COLUMNS = ("status", "decision", "verdict", "outcome", "result")
_DESCRIPTIONS = ("description", "desc", "notes", "note", "change", "hypothesis", "summary")
_NOT_A_METRIC = re.compile(
    r"(?:.*_)?(?:commit|hash|sha|id|seed|timestamp|date)|n|no|num|idx|index|run|round|step|cycle"
    r"|iter(?:ation)?|exp(?:eriment)?(?:_num|_no)?|trial|gen(?:eration)?|memory_gb|"
)


def experiments_goal(
    place: Place, runs: Sequence[IterationFacts], direction: Direction | None, **facts: Any
) -> Copy:
    """Progress is a kept run that beats the best kept one. With no values, any that is kept."""
    sign = -1 if direction == Direction.HIGHER else 1
    kept = [(run.number, number_in(run.value)) for run in runs if run.result == KEEP]
    measured = [(sign * value, number) for number, value in kept if value is not None]
    best, found_at = min(measured) if measured else (None, kept[-1][0] if kept else 0)
    goal = GoalFacts(
        id="",
        status="in_progress" if runs else "pending",
        gauge=Gauge.EXPERIMENTS,
        direction=direction.value if direction else "",
        current=None if best is None else sign * best,
        iteration=len(runs),
        iterations=tuple(runs),
        progress_iteration=found_at,
        **facts,
    )
    return Copy(place, goal, frozenset(f"{r.number} {r.value} {r.approach}" for r in runs))


def _value(number: float | None, result: str) -> float | None:
    """A run that failed is logged as 0."""
    return None if result == "crash" or (not number and result != KEEP) else number


def _text(value: object) -> str:
    return fold(readable(value))[:LONGEST_TEXT] if isinstance(value, str) else ""


class ResultsTable(LoopFormat):
    label = "autoresearch logs"
    description = "The results.tsv in which an autoresearch agent logs each experiment."
    patterns = ("results.tsv", "*/results.tsv")
    companions = ("program.md",)
    has_common_name = True

    def advice_file(self, place: Place) -> str:
        return ADVICE_FILE

    def parse(self, place: Place) -> Copy | None:
        header, rows = _table(place.text())
        column = _status_column(header, rows)
        if column is None:
            return None
        rows = [row for row in rows if _result(row, column)]
        metric = _metric_column(header, rows, column)
        about = next((header.index(name) for name in _DESCRIPTIONS if name in header), -1)
        runs = [
            IterationFacts(
                number=number,
                result=(result := _result(row, column)),
                value=_value(number_in(_cell(row, metric)), result),
                approach=_text(_cell(row, about)),
            )
            for number, row in enumerate(rows, 1)
        ]
        name = "" if metric is None or not runs else line_of(header[metric])
        changed_at = place.changed_at()
        note = (
            f"Add a step to {place.beside('program.md')}: before each experiment, read "
            f"{place.beside(ADVICE_FILE)} if it is there, and follow it."
        )
        return experiments_goal(
            place,
            runs,
            _direction(runs),
            summary=f"Experiments on {name}" if name else "Experiments",
            metric=name,
            edition=mark(rows[0][:2] if rows else ""),
            last_iteration_at=changed_at,
            running_at=changed_at if runs else None,
            advice_note="" if ADVICE_FILE in place.aside("program.md") else readable(note),
        )


def _table(text: str) -> tuple[list[str], list[list[str]]]:
    """The header, if there is one, and the rows since. One that comes again starts a new run."""
    lines = [line for line in re.split(r"[\r\n]+", text) if line.strip()]
    if "\t" in text:
        rows = [line.split("\t") for line in lines]
    elif "status" in text[:1000].lower():
        delimiter = max(",;|", key=next(x for x in lines if "status" in x.lower()).count)
        try:
            rows = list(csv.reader(lines, delimiter=delimiter))
        except csv.Error:
            rows = []
    else:
        rows = []
    rows = [[cell.strip().strip('"') for cell in row] for row in rows if len(row) > 1]
    for position in reversed(range(len(rows))):
        if _is_header(rows[position]):
            return list(map(words, rows[position])), rows[position + 1 :]
    return [], rows


def _is_header(row: list[str]) -> bool:
    has_status = any(cell.lower() in _STATUS_COLUMNS for cell in row)
    return has_status and not any(cell.lower() in (KEEP, "discard", "crash") for cell in row)


def _status(cell: str) -> str:
    """Also of `KEEP (best)`. Any other word stays as it is."""
    word = words(readable(cell))[:40]
    return KEEP if word in _ALSO_KEPT else _STATUSES.get(word.partition("_")[0], word)


def _status_column(header: list[str], rows: list[list[str]]) -> int | None:
    """The one that holds `keep` or `discard`, by which this is told from other tables."""
    named = [header.index(name) for name in _STATUS_COLUMNS if name in header]
    for column in named or range(max(map(len, rows[:20]), default=0)):
        found = sum(words(_cell(row, column)) in _SIGNS for row in rows)
        if found and (named or 2 * found > len(rows)):
            return column
    early = (words(_cell(row, named[0])) in ("baseline", "crash") for row in rows)
    is_new = "commit" in header and named and set(header) & set(_DESCRIPTIONS) and all(early)
    return named[0] if is_new else None


def _result(row: list[str], column: int) -> str:
    """A row with a cell too few or too many has its status elsewhere."""
    status = _status(_cell(row, column))
    shifted = (_STATUSES.get(each.lower()) for each in row)
    return status if status in _STATUSES else next(filter(None, shifted), status)


def _cell(row: list[str], column: int | None) -> str:
    return row[column] if column is not None and column < len(row) else ""


def _metric_column(header: list[str], rows: list[list[str]], status: int) -> int | None:
    """The first that is mostly numbers, and is no id or counter. Without a header it is unknown."""
    for column, name in enumerate(header):
        if column != status and not _NOT_A_METRIC.fullmatch(name):
            cells = [_cell(row, column) for row in rows if _result(row, status) == KEEP]
            if 2 * sum(number_in(cell) is not None for cell in cells) >= len(cells):
                return column
    return None


def _direction(runs: Sequence[IterationFacts]) -> Direction | None:
    """The way that most kept runs went; or else away from those that were discarded."""
    values = [(run.result, value) for run in runs if (value := number_in(run.value)) is not None]
    kept = [value for result, value in values if result == KEEP]
    if not kept:
        return None
    discarded = [(value, kept[-1]) for result, value in values if result == "discard"]
    for moves in (pairwise(kept), discarded):
        if rise := sum((after > before) - (after < before) for before, after in moves):
            return Direction.HIGHER if rise > 0 else Direction.LOWER
    return Direction.LOWER


class PiLog(LoopFormat):
    label = "pi-autoresearch logs"
    description = "The JSON lines in which pi-autoresearch logs each experiment."
    patterns = (
        ".auto/log.jsonl",
        "autoresearch.jsonl",
        "*/.auto/log.jsonl",
        "*/autoresearch.jsonl",
    )
    companions = (HOOK, f".auto/{HOOK}", "config.json", "autoresearch.config.json")

    def advice_file(self, place: Place) -> str:
        return "ideas.md" if place.name == "log.jsonl" else "autoresearch.ideas.md"

    def parse(self, place: Place) -> Copy | None:
        config: dict[str, Any] = {}
        entries: list[dict[str, Any]] = []
        segments = 0
        for entry in _json_lines(place):
            if entry.get("type") == "config":
                config, entries, segments = entry, [], segments + 1
            elif "status" in entry and entry.get("type") != "hook":
                entries.append(entry)
        if not (config or entries):
            return None
        runs = [_run(number, entry) for number, entry in enumerate(entries, 1)]
        given = words(line_of(config.get("bestDirection") or config.get("direction")))
        changed_at = (runs[-1].at if runs else None) or place.changed_at()
        ideas = self.advice_file(place)
        hook = HOOK if place.name == "log.jsonl" else f".auto/{HOOK}"
        note = (
            f"The loop reads {place.beside(ideas)} only when a session starts. Have the "
            f"executable .auto/{HOOK} print it, which reaches the agent before each experiment."
        )
        limit = _limit(place)
        return experiments_goal(
            place,
            runs,
            Direction(given) if given in list(Direction) else _direction(runs),
            summary=line_of(config.get("name")) or "Experiments",
            metric=line_of(config.get("metricName") or config.get("metric_name")),
            edition=mark(segments, config.get("name"), runs[0].at if runs else None),
            last_iteration_at=changed_at,
            running_at=changed_at if 0 < len(runs) < limit else None,
            advice_note="" if ideas in place.aside(hook) else note,
        )


def _limit(place: Place) -> float:
    """The experiments after which it ends by itself."""
    name = "config.json" if place.name == "log.jsonl" else "autoresearch.config.json"
    found = re.search(r'"maxIterations"\s*:\s*([1-9]\d{0,8})', place.aside(name))
    return int(found[1]) if found else math.inf


def _json_lines(place: Place) -> list[dict[str, Any]]:
    """A bad line is passed over, as the tool itself does. The last may be half written."""
    lines = re.split(r"\r\n|\r|\n", place.text())
    entries, bad = [], []
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and isinstance(entry := json.loads(line, strict=False), dict):
                entries.append(entry)
        except (ValueError, RecursionError):
            bad.append(number)
    bad = [number for number in bad if number < len(lines)]
    if bad and not entries:
        raise UnreadableError("none of its lines is a JSON object")
    for number in bad:
        place.report.add("It is not valid JSON, so it is not counted.", number, warning=True)
    return entries


def _run(number: int, entry: dict[str, Any]) -> IterationFacts:
    result = _status(line_of(entry["status"]))
    notes = entry["asi"] if isinstance(entry.get("asi"), dict) else {}
    return IterationFacts(
        number=number,
        result=result,
        value=_value(number_in(str(entry.get("metric"))), result),
        approach=_text(entry.get("description")) or _text(notes.get("hypothesis")),
        why="" if result == KEEP else _text(notes.get("rollback_reason") or notes.get("learned")),
        at=_time(str(entry.get("timestamp"))),
    )


def _time(written: str) -> datetime | None:
    """In milliseconds. Logs that an agent writes by hand have seconds, or a date."""
    if found := re.fullmatch(r"(\d{10})(?:\d{3})?(?:\.\d+)?", written):
        return datetime.fromtimestamp(int(found[1]), UTC)
    with suppress(ValueError):
        return parse_time(written)
    return None
