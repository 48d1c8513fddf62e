"""`stalework replay`: what the rules would have raised over a repository's git history."""

from pathlib import Path

import click
import msgspec

from stalework.cli import output
from stalework.cli.locating import repository_at
from stalework.cli.options import json_option
from stalework.repository.formats import checkout_environment
from stalework.repository.replay import Replayed, ReplayError, replay_repository
from stalework.repository.settings import read_settings
from stalework.rules.policy import Policy
from stalework.rules.verdict import counted


@click.command("replay")
@click.argument("path", default=".", type=click.Path(exists=True, file_okay=False, path_type=Path))
@json_option
@click.option("--send", "project", metavar="SLUG", help="Show it on this project's settings page.")
def command(path: Path, as_json: bool, project: str | None) -> None:
    """Count the escalations that the beads in git's history would have had, at each threshold."""
    root = repository_at(path).resolve()
    settings, problems = read_settings(root)
    policy = Policy().overridden(settings or {}).patrol
    try:
        with output.show_bar("Replaying") as progress:
            done = replay_repository(
                root, policy, environment=checkout_environment(), progress=progress
            )
    except ReplayError as error:
        raise output.CommandError(str(error)) from error
    output.print_problems([*problems, *done.problems])
    if as_json:
        whole = msgspec.to_builtins(done)
        output.print_json(whole.pop("replay") | whole)
    else:
        _print(done)
    if project:
        _send(done, project)
    if not all(problem.warning for problem in problems):
        raise SystemExit(output.BAD_INPUT)


def _print(done: Replayed) -> None:
    found = done.replay
    if done.revisions:
        output.print_text(
            f"Replayed {counted(found.beads, 'bead')} through "
            f"{counted(done.revisions, 'committed version')}, up to {done.ended_at:%Y-%m-%d}.\n"
        )
        rows = [(r.threshold, r.escalations, r.needless, r.share, r.long) for r in found.thresholds]
        output.print_table(("Threshold", "Escalations", "Needless", "Share", "Over a day"), rows)
        output.print_text("\nAn escalation was needless if the bead moved within one more hour.")
    output.print_text(found.conclusion)
    if found.suggested:
        output.print_text(
            f"To use it, set patrol.escalation_threshold to {found.suggested} on the project's "
            "settings page or in stalework.yaml."
        )


def _send(done: Replayed, project: str) -> None:
    from stalework.cli.connection import connect, route

    with connect() as connection:
        connection.upload(route(project, "sync", "replay"), done)
        output.print_notice(f"Sent to {connection.place}, for the settings page of {project}.")
