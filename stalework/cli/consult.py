"""`stalework consult`: ask for advice on a goal now, if the rules allow."""

import time
from datetime import UTC, datetime
from typing import Any

import click

from stalework.cli import output
from stalework.cli.connection import Connection, connect, route
from stalework.cli.database import find_project
from stalework.cli.guidance import print_advice
from stalework.cli.identity import project_option

POLL_SECONDS = 1
PATIENCE_SECONDS = {"queued": 30, "running": 900}
"""How long to wait for a worker to take it, and then for the model."""


@click.command("consult")
@click.argument("goal")
@project_option()
@click.option(
    "--stuck-threshold",
    type=click.IntRange(min=1),
    metavar="N",
    help="Iterations until the goal can be stuck, in place of the project's setting.",
)
@click.option("--skip-codex", is_flag=True, help="Call no model; ask a person. It wins over force.")
@click.option(
    "--force-consultation", "force", is_flag=True, help="Override the threshold, wait and cap."
)
@click.option("--print-prompt", is_flag=True, help="Print what would be sent, and send nothing.")
def command(goal: str, project: str, **flags: Any) -> None:
    """Ask for advice on GOAL now if the rules allow, and say why if they do not."""
    with connect() as connection:
        asked = connection.post(route(project, "goals", goal, "consultations"), **flags)
        if flags["print_prompt"]:
            output.print_text(asked["prompt"].rstrip("\n"))
            return
        number = asked["consultation"]["id"] if asked["consulted"] else None
        if connection.is_local:
            finish_here(project, number)
        if number:
            _print(_await(connection, route(project, "consultations", number)))
        else:
            output.print_text(f"Not consulted about {goal}. {asked['reason']}")
            if asked["consultation"]:
                output.print_text(asked["consultation"]["url"])


def finish_here(slug: str, number: int | None) -> None:
    """Do the workers' part, since there may be none. Re-discovery has an alert to send too."""
    from stalework.alerts.outbox import compose, deliver
    from stalework.queries.alerts import mail_health
    from stalework.services.consultations import run_consultation
    from stalework.services.sources.sync import write_back

    project = find_project(slug)
    if number:
        run_consultation(number)
        write_back(project, now=datetime.now(UTC))
    compose(project, now=datetime.now(UTC))
    deliver(now=datetime.now(UTC), wait=True)
    if number and not (health := mail_health([project])).ok and project.alerts.exists():
        output.print_notice(health.text)


def _await(connection: Connection, address: str) -> dict[str, Any]:
    began = time.monotonic()
    while True:
        consultation: dict[str, Any] = connection.get(address)
        if time.monotonic() - began >= PATIENCE_SECONDS.get(consultation["state"], 0):
            return consultation
        time.sleep(POLL_SECONDS)


def _print(consultation: dict[str, Any]) -> None:
    state, url, error = consultation["state"], consultation["url"], consultation["error"]
    if state == "failed":
        raise output.CommandError(
            f"The consultation failed. {error} Retry it, or pass it to a person: {url}"
        )
    if error:
        output.print_notice(error)
    if state == "answered":
        output.print_text(f"{consultation['consultant']} answered: {url}")
        print_advice("Advice", consultation["advice"])
        if consultation["use"] == "held":
            output.print_text("\nIt becomes guidance only when a reviewer approves it.")
    elif consultation.get("superseded"):
        output.print_text(f"Newer guidance was given meanwhile: {url}")
    elif state == "waiting":
        output.print_text(f"The consultation waits for a person: {url}")
    elif state == "unparsed":
        output.print_text(f"The reply was not understood, and is kept for a person: {url}")
    else:
        output.print_text(f"The consultation is {state}. Follow it at {url}")
