"""`stalework check`: verdicts for a checkout, with no database, no server and no writes."""

from datetime import UTC, datetime
from pathlib import Path

import click

from stalework.cli.check_rows import Row, find_rows
from stalework.cli.locating import repository_at
from stalework.cli.options import json_option, now_option
from stalework.cli.output import (
    BAD_INPUT,
    CommandError,
    print_json,
    print_notice,
    print_problems,
    print_table,
    print_text,
    show_progress,
)
from stalework.repository.formats import checkout_environment
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Snapshot
from stalework.rules.beads import BUILT_IN_STATUSES
from stalework.rules.causes import Cause
from stalework.rules.policy import SETTINGS, Policy
from stalework.rules.verdict import Level, counted
from stalework.rules.work import Work

SOMETHING_IS_STALE = 1
_THRESHOLD = SETTINGS["goals.stuck_threshold"]
_PROBLEM_KEYS = ("path", "line", "message", "warning")
_COLUMNS = {
    "gaps": {"spec": "Spec", "id": "Gap", "level": "Level", "stale_count": "Count"},
    "goals": {"id": "Goal", "level": "Level", "iteration": "Iteration"},
    "beads": {"id": "Bead", "level": "Level", "stale_duration": "Idle", "assignee": "Holder"},
}


@click.command("check")
@click.argument("path", default=".", type=click.Path(path_type=Path))
@now_option
@click.option(
    "--stuck-threshold",
    type=click.IntRange(_THRESHOLD.least, _THRESHOLD.most),
    metavar="N",
    help="Iterations until a goal can be stuck.",
)
@click.option("--all", "everything", is_flag=True, help="List the items that are ok too.")
@json_option
def command(
    path: Path, now: datetime | None, stuck_threshold: int | None, everything: bool, as_json: bool
) -> None:
    """Judge the gaps, goals and beads of a checkout. Exits 1 when something is stale."""
    path = repository_at(path)
    with show_progress() as progress:
        snapshot = read_repository(path, progress=progress, environment=checkout_environment())
    if snapshot.error:
        raise CommandError(snapshot.error)
    policy = Policy().overridden(snapshot.settings or {})
    if stuck_threshold:
        policy = policy.overridden({_THRESHOLD.key: stuck_threshold})
    found = find_rows(snapshot, policy, now or datetime.now(UTC), everything=everything)
    stale = [row for rows in found.values() for row in rows if row["level"] == Level.STALE]
    fails = not all(row["dormant"] for row in stale)
    problems = snapshot.problems + snapshot.clashes
    unread = not all(problem.warning for problem in problems)

    _print_sources(snapshot)
    _print_uncounted(snapshot)
    _print_unwatched(snapshot, policy)
    print_problems(problems)
    if as_json:
        rows = [{key: getattr(problem, key) for key in _PROBLEM_KEYS} for problem in problems]
        print_json(found | {"problems": rows})
    else:
        _print_tables(found)
        print_text(_count_stale(stale) if stale else _conclusion(snapshot, found["goals"], unread))
    raise SystemExit(BAD_INPUT if unread else SOMETHING_IS_STALE if fails else 0)


def _print_sources(snapshot: Snapshot) -> None:
    found = {part.kind for part in snapshot.parts if part.reading.state != "absent"}
    for part in snapshot.parts:
        kind, reading = part.kind, part.reading
        if reading.state == "read":
            print_notice(f"Read {counted(len(reading.items), kind[:-1])} from {reading.origin}")
        elif kind not in found and not part.is_unused:
            print_notice(f"Found no {kind}; looked for {reading.origin}")


def _undated(snapshot: Snapshot) -> int:
    """With no memory of earlier runs, a gap that the files do not date never grows stale."""
    return sum(
        gap.status in ("pending", "clarifying", "resolving")
        and gap.restarted_at is None
        and (gap.first_seen_at if gap.phase == "marker" else gap.first_iteration) is None
        for spec in snapshot.items("specs")
        for gap in spec.gaps
    )


def _print_uncounted(snapshot: Snapshot) -> None:
    if undated := _undated(snapshot):
        print_notice(
            f"Neither the files nor git say when {counted(undated, 'open gap')} began. "
            "`stalework serve` and `sync` count from when they first see a gap."
        )


def _print_unwatched(snapshot: Snapshot, policy: Policy) -> None:
    """An export does not say what a project's own statuses mean."""
    statuses = {bead.status for bead in snapshot.items("beads") if not bead.category}
    if unknown := sorted(statuses - BUILT_IN_STATUSES - policy.patrol.active):
        print_notice(
            f"Beads with these statuses were not judged: {', '.join(unknown[:10])}. "
            "Name those that mean work in progress in patrol.active_statuses."
        )


def _print_tables(found: dict[str, list[Row]]) -> None:
    for kind, rows in found.items():
        if rows:
            is_proposed = any(row.get("suggestion") for row in rows)
            columns = _COLUMNS[kind] | ({"suggestion": "Proposed"} if is_proposed else {})
            cells = [[*(_cell(row, key) for key in columns), _explanation(row)] for row in rows]
            print_table([*columns.values(), "Why"], cells, kind.capitalize())
            print_text()


def _cell(row: Row, key: str) -> object:
    if key == "level" and row["dormant"]:
        return "dormant"
    return "" if row[key] is None else row[key]


def _explanation(row: Row) -> str:
    """A bead that is not stale has no reason yet to say where its work is."""
    said = row["reason"] or (row["evidence"] if row.get("work", Work.NONE) != Work.NONE else "")
    title = row["title"] if len(row["title"]) <= 100 else f"{row['title'][:99]}…"
    return ": ".join(filter(None, (said, title)))


def _count_stale(rows: list[Row]) -> str:
    dormant = sum(row["dormant"] for row in rows)
    stale = len(rows) - dormant
    said = (
        stale and f"{counted(stale, 'item')} stale.",
        dormant and f"{counted(dormant, 'item')} dormant, which leaves the exit status alone.",
    )
    return " ".join(each for each in said if each)


def _conclusion(snapshot: Snapshot, goals: list[Row], unread: bool) -> str:
    """Say that nothing is stale only when that is known."""
    if unread:
        return "Some input could not be read, so stale work may have been missed."
    is_unknown = any(goal["cause"] == Cause.UNKNOWN for goal in goals)
    if is_unknown or _undated(snapshot) or any(problem.unjudged for problem in snapshot.problems):
        return "Some work could not be judged, so it may be stale."
    for part in snapshot.parts:
        if part.reading.state == "read" and not part.reading.items:
            return f"{part.reading.origin} holds no {part.kind}, so none could be judged."
    if not any(reading.items for reading in snapshot.readings.values()):
        return "There was nothing to judge."
    return "Nothing is stale."
