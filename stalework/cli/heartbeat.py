"""`stalework heartbeat`: an agent reports in, and hears what waits for it."""

from textwrap import indent
from typing import Any

import click

from stalework.cli import output
from stalework.cli.connection import connect, route
from stalework.cli.identity import project_option, run_option
from stalework.cli.options import json_option
from stalework.rules.liveness import HEARTBEAT_STATES


@click.command("heartbeat")
@click.argument("agent")
@project_option()
@run_option
@click.option("--state", type=click.Choice(HEARTBEAT_STATES), default="working", show_default=True)
@click.option("--bead", metavar="ID", help="The bead that it is working on.")
@click.option("--until", metavar="TIME", help="When a pause ends: a time, or a duration like 45m.")
@click.option("--note", help="What it waits for, or why it paused.")
@click.option("--branch", help="Its git branch, for a hand-over.")
@click.option("--unpushed/--pushed", default=None, help="Whether it has work that only it holds.")
@click.option(
    "--automatic", is_flag=True, help="For hooks: leave a pause or an unanswered question standing."
)
@click.option("--keep-mail", is_flag=True, help="Leave the messages for a later heartbeat.")
@click.option(
    "--answer",
    "answers",
    type=(click.IntRange(min=1), str),
    multiple=True,
    metavar="ID TEXT",
    help="Answer the ping, or other message, with this number.",
)
@json_option
def command(
    agent: str, project: str, answers: tuple[tuple[int, str], ...], as_json: bool, **report: Any
) -> None:
    """Report that AGENT is alive, and print its waiting messages. With none, print nothing."""
    if report["until"] and report["state"] != "paused":
        raise click.UsageError("--until is the end of a pause, so it needs --state paused.")
    with connect() as connection:
        # An answer is activity, so after an exit it would make that exit count for nothing.
        try:
            for number, text in answers:
                address = route(project, "messages", number, "answer")
                connection.post(address, agent=agent, text=text)
        finally:
            beat = connection.post(route(project, "heartbeats"), agent=agent, **report)
            if as_json:
                output.print_json(beat)
            else:
                _print_beat(beat)


def _print_beat(beat: dict[str, Any]) -> None:
    for message in beat["messages"]:
        about = f" about {message['bead']}" if message["bead"] else ""
        heading = f"Message {message['id']}, a {message['kind']} from {message['by']}{about}:"
        output.print_text(output.safe(heading))
        if question := message.get("question"):  # An older server sends none.
            output.print_text(indent(f"You asked: {question}", "> "))
        output.print_text(message["text"])
        if message["kind"] == "ping":
            output.print_text(f"Answer it with a heartbeat that has --answer {message['id']} TEXT.")
    if beat["ignored"]:
        output.print_notice("The exit was ignored, since it is not of this agent's current run.")
