"""`stalework attempt`: any loop reports an iteration, and hears what to try next."""

from typing import Any

import click

from stalework.cli import output
from stalework.cli.connection import connect, route
from stalework.cli.guidance import print_advice
from stalework.cli.identity import agent_option, project_option
from stalework.cli.options import json_option
from stalework.rules.goals import RESULTS

UNANSWERED = ("queued", "running", "waiting")
STOP = "Stop the loop until a person resumes the goal"
ACTIONS = {"continue": "go on", "wait": "wait", "stop": "stop"}


@click.command("attempt")
@click.argument("goal")
@project_option()
@click.option("--result", required=True, help=f"One of {', '.join(RESULTS)}.")
@click.option("--value", help="What was measured, such as the number of failing tests.")
@click.option("--target", help="The value that would achieve the goal.")
@click.option(
    "--direction", metavar="lower|higher", help="Which values are better; by default, inferred."
)
@click.option("--approach", help="What this iteration tried.")
@click.option("--why", help="Why it fell short.")
@click.option("--iteration", type=int, help="Its number, so that a repeat changes nothing.")
@click.option("--summary", help="What the goal is, for people and consultants.")
@agent_option
@json_option
def command(goal: str, project: str, as_json: bool, **attempt: Any) -> None:
    """Record an iteration of GOAL, and print the verdict and any guidance.

    The first attempt creates the goal. The last line says whether to go on, wait or stop.
    """
    with connect() as connection:
        judged = connection.post(route(project, "goals", goal, "attempts"), **attempt)
    if as_json:
        output.print_json(judged)
        return
    _print_verdict(judged)
    if action := ACTIONS.get(judged.get("action")):  # An older server does not say.
        output.print_text(output.safe(f"Next: {action}. {judged['action_reason']}".strip()))


def _print_verdict(judged: dict[str, Any]) -> None:
    verdict = f"{judged['id']}, iteration {judged['iteration']}"
    if judged["status"] == "deferred":
        output.print_text(output.safe(f"{verdict}: deferred. {judged['reason'] or STOP}"))
        return
    verdict += f": {judged['level']}"
    output.print_text(output.safe(f"{verdict}. {judged['reason']}".strip()))
    for consultation in judged["consultations"]:
        if consultation["state"] in UNANSWERED:
            output.print_text(f"A consultation is {consultation['state']}: {consultation['url']}")
    if judged["next_fix_guidance"]:
        print_advice("Guidance for the next iteration", judged["next_fix_guidance"])
