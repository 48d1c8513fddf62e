"""The command's options, and what it does however the loop ends."""

import shutil
from contextlib import suppress
from datetime import timedelta
from typing import Any

import click
import httpx

from stalework.cli.connection import connect, connect_remotely, server_url
from stalework.cli.identity import project_option
from stalework.cli.loop.cycle import Cycle, Plan
from stalework.cli.loop.endings import ACHIEVED, Ending, Interrupted, Signals
from stalework.cli.loop.home import connected_checkout
from stalework.cli.loop.journal import open_journal
from stalework.cli.loop.reporter import Reporter
from stalework.cli.loop.screen import Screen
from stalework.cli.options import DURATION, Parsed
from stalework.cli.output import CommandError
from stalework.repository.files import clean
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.durations import parse_duration
from stalework.rules.measures import Direction, number_in

TIMEOUT = httpx.Timeout(10, connect=3)
"""Short, since a report that fails is only made later."""


def _number(text: str) -> float:
    if (number := number_in(text)) is None:
        raise ValueError(f"{text!r} is not a number.")
    return number


def _limit(text: str) -> timedelta:
    if not (limit := parse_duration(text)):
        raise ValueError("It must be at least 1s.")
    return limit


def _text(text: str) -> str:
    if not text.strip():
        raise ValueError("It is empty.")
    return clean(text)


def _key(text: str) -> str:
    if not text.strip() or len(text) > LONGEST_KEY or not text.isprintable():
        raise ValueError(f"Use 1 to {LONGEST_KEY} printable characters.")
    return text


LIMIT, TEXT = Parsed("duration", _limit), Parsed("text", _text)


@click.command("loop", context_settings={"show_default": True})
@click.argument("goal", type=Parsed("goal", _key))
@click.option(
    "--measure",
    type=TEXT,
    required=True,
    metavar="COMMAND",
    help="A shell command. The last number that it prints is the value.",
)
@click.option("--target", type=Parsed("n", _number), help="The value that achieves the goal.")
@click.option(
    "--direction",
    type=click.Choice([each.value for each in Direction]),
    help="Which values are better. By default, those toward the target.",
)
@click.option("--prompt", type=TEXT, help="What the agent is to do, in your words.")
@click.option(
    "--max-iterations",
    type=click.IntRange(min=1),
    default=10,
    metavar="N",
    help="How many this start may spend.",
)
@click.option("--timeout", type=LIMIT, default="30m", help="The agent's time for an iteration.")
@click.option("--measure-timeout", type=LIMIT, default="10m", help="The measure's time.")
@click.option("--wait", type=DURATION, help="Exit with 4 if advice takes longer than this.")
@click.option("--advice", type=TEXT, help="Your advice for the next iteration.")
@project_option("the token's, or the one that watches this repository")
@click.argument("agent", nargs=-1, required=True, metavar="-- AGENT...")
def command(goal: str, project: str | None, **options: Any) -> None:
    """Measure, give AGENT its prompt on standard input, and measure again, until GOAL is achieved.

    \b
      stalework loop lint --target 0 \\
        --measure 'ruff check --output-format json | jq length' -- codex exec -

    A stuck loop waits for advice. It exits with 0 when the goal is achieved, 1 when the iterations
    are spent, 3 when a person stopped it, and 4 when it needs advice that nobody can give now.
    """
    plan, screen, slug = Plan(**options), Screen(), project or ""
    if not shutil.which(plan.agent[0]):
        raise CommandError(
            f"The agent {plan.agent[0]} was not found, or may not be run. Install it, or put it "
            "on PATH. After `--`, give the program and each of its arguments as separate words."
        )
    checkout = connected_checkout(slug)
    remembered = checkout if checkout and checkout.url else None
    url = remembered.url if remembered else server_url()
    with (
        open_journal(goal, url=url, project=slug) as journal,
        connect_remotely(url, remembered.token) if remembered else connect() as connection,
        Signals() as signals,
    ):
        connection.client.timeout = TIMEOUT
        slug = checkout.project if checkout else slug
        reporter = Reporter(connection, journal, goal=goal, project=slug, notice=screen.notice)
        cycle = Cycle(plan, reporter, screen)
        ending = _run(cycle, signals)
        with suppress(Interrupted):
            screen.chart(cycle.values)
            screen.say(ending.text, "green" if ending.status == ACHIEVED else "yellow")
    raise SystemExit(ending.status)


def _run(cycle: Cycle, signals: Signals) -> Ending:
    try:
        try:
            return cycle.run()
        finally:
            signals.raises = False
    except Interrupted as signal:
        return Ending(signal.status, "Interrupted. The same command goes on from the same count.")
    finally:
        with suppress(Interrupted):
            cycle.reporter.finish(is_hurried=lambda: signals.received)
            cycle.screen.wipe()
