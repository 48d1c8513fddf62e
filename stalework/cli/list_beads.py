"""`stalework list`: the bead query, with no database and no further evidence."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import click

from stalework.cli import output
from stalework.cli.options import DURATION, json_option, now_option
from stalework.repository.files import cause
from stalework.repository.formats.bd.export import Export, Progress, unreadable
from stalework.repository.formats.bd.facts import read_status
from stalework.repository.formats.bd.read import read_summaries, summarize
from stalework.repository.formats.bd.source import BEADS_DIR, SOUGHT, find_source, own_variables
from stalework.repository.formats.bd.summary import Summary
from stalework.repository.formats.bd.workspace import FOLDER
from stalework.repository.times import format_time
from stalework.rules.durations import format_duration

STANDARD_INPUT = "standard input"
COLUMNS = {
    "id": "ID",
    "status": "Status",
    "assignee": "Assignee",
    "stale_duration": "Idle",
    "title": "Title",
}


@click.command("list")
@click.argument("place", metavar="[PATH|FILE|-]", default=".", type=click.Path(readable=False))
@click.option("--stale", type=DURATION, help="Only beads in progress and idle for longer: 30m, 2h.")
@click.option("--status", help="Only this status. With --stale, instead of those in progress.")
@click.option("--assignee", help='Only this holder; "" for beads that have none.')
@now_option
@json_option
def command(
    place: str,
    stale: timedelta | None,
    status: str | None,
    assignee: str | None,
    now: datetime | None,
    as_json: bool,
) -> None:
    """List the beads of a repository, an export or standard input, longest idle first."""
    with output.show_progress() as progress:
        origin, export = _read(place, progress)
    output.print_problems(export.problems)
    if not (export.beads or export.complete):
        raise output.CommandError(f"No bead could be read from {origin}.")
    now = now or datetime.now(UTC)
    beads = _select(export, stale=stale, status=status, assignee=assignee, now=now)
    rows = [_row(bead, now) for bead in beads]
    if as_json:
        output.print_json(rows)
    elif rows:
        output.print_table(list(COLUMNS.values()), ([row[key] for key in COLUMNS] for row in rows))
    if not export.beads:
        output.print_notice(f"There are no beads in {origin}.")
    elif not as_json:
        output.print_notice(f"Listed {len(rows):,} of {len(export.beads):,} read from {origin}.")
    if not export.complete:
        sys.exit(output.BAD_INPUT)


def _read(place: str, progress: Progress) -> tuple[str, Export[Summary]]:
    """What was read, and what it held."""
    try:
        if place == "-":
            return STANDARD_INPUT, summarize(sys.stdin.buffer, STANDARD_INPUT, progress=progress)
        if Path(place).is_dir():
            return _read_repository(Path(place).resolve(), progress)
        with Path(place).open("rb") as file:
            return place, summarize(file, place, progress=progress)
    except OSError as error:
        return place, unreadable(place, cause(error))


def _read_repository(root: Path, progress: Progress) -> tuple[str, Export[Summary]]:
    variables = own_variables()
    if root.name == FOLDER:
        root, variables = root.parent, variables | {BEADS_DIR: str(root)}
    source = find_source(root, variables)
    if not (source.path or source.problems):
        raise output.CommandError(
            f"{root} has no beads: looked for {SOUGHT}. Give a repository, or an export."
        )
    export = read_summaries(source, progress=progress)
    export.problems[:0] = source.problems
    return source.origin, export


def _select(
    export: Export[Summary],
    *,
    stale: timedelta | None,
    status: str | None,
    assignee: str | None,
    now: datetime,
) -> list[Summary]:
    wanted = read_status(status or "")
    beads = (
        bead
        for bead in export.beads.values()
        if (bead.status == wanted if wanted else stale is None or _is_under_way(bead, now))
        and (assignee is None or bead.assignee == assignee)
        and (stale is None or now - bead.updated_at > stale)
    )
    return sorted(beads, key=lambda bead: (bead.updated_at, bead.id))


def _is_under_way(bead: Summary, now: datetime) -> bool:
    is_held = bool(bead.assignee) and (bead.status == "hooked" or bead.category == "wip")
    is_deferred = bead.defer_until is not None and bead.defer_until > now
    return (bead.status == "in_progress" or is_held) and not is_deferred


def _row(bead: Summary, now: datetime) -> dict[str, str]:
    return {
        "id": bead.id,
        "title": bead.title,
        "status": bead.status,
        "assignee": bead.assignee,
        "updated_at": format_time(bead.updated_at),
        "stale_duration": format_duration(now - bead.updated_at),
    }
