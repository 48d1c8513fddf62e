"""Keeps the server told, through its outages, and knows where the goal stands."""

import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from stalework.cli.connection import AwayError, Connection, route
from stalework.cli.enrolment import project_of_token, repository_root
from stalework.cli.loop import home
from stalework.cli.loop.endings import uninterrupted
from stalework.cli.loop.journal import Journal
from stalework.cli.loop.standing import Standing, Tried, foreseen, unheard_of
from stalework.cli.output import CommandError
from stalework.repository.settings import read_settings
from stalework.rules.policy import Policy
from stalework.rules.verdict import counted

POLL_SECONDS = 2.0
PARTING_SECONDS = 10.0
"""How long a loop that has ended keeps trying a server that is away."""
MOST_AT_ONCE = 200


class Reporter:
    def __init__(
        self,
        connection: Connection,
        journal: Journal,
        *,
        goal: str,
        project: str,
        notice: Callable[[str], None],
    ) -> None:
        self.connection, self.journal, self.entries = connection, journal, journal.entries
        self.key, self.project, self.notice = goal, project, notice
        self.has_started = self.has_been_heard = False
        self.away_since: float | None = None
        self._polls_at = 0.0

    @property
    def goal(self) -> Standing:
        entries = self.entries
        goal = entries.seen or unheard_of(_policy_here().goals)
        if self.away_since is not None:
            goal = foreseen(goal, entries.facts, entries.unsent, datetime.now(UTC))
        if goal.iteration < entries.advised_until and goal.action != "stop":
            guidance = {"approach": entries.advice, "steps": [], "pattern": ""}
            return msgspec.structs.replace(goal, action="continue", next_fix_guidance=guidance)
        return goal

    def start(self) -> Standing:
        if self.connection.is_local:
            with uninterrupted():
                self.project = home.local_project(self.project)
        self.has_started = True
        return self.report("working")

    def note(self, facts: dict[str, Any], tried: Tried | None = None) -> None:
        """On disk before it is sent, so that neither an outage nor a crash loses it."""
        with uninterrupted():
            self.entries.facts |= facts
            self.entries.unsent += [tried] if tried else []
            self.journal.save()

    def report(self, phase: str) -> Standing:
        began = time.monotonic()
        try:
            while len(self.entries.unsent) > MOST_AT_ONCE:
                self._send("working", {})
            self._send(phase, self.entries.facts)
        except AwayError as error:
            if self.away_since is None:
                self.away_since = began
                self.notice(f"{error.message} The loop goes on, and reports when it can.")
        else:
            if self.away_since is not None:
                self.notice(f"Reached {self.connection.place}, which is now up to date.")
            self.away_since = None
        # A slow server is asked seldom, so that it does not keep the loop from its program.
        self._polls_at = time.monotonic() + max(POLL_SECONDS, 3 * (time.monotonic() - began))
        return self.goal

    def is_told_to_stop(self) -> bool:
        """Asks now and then. A refusal is left for the next report, so the iteration is kept."""
        if not self.has_started or time.monotonic() < self._polls_at:
            return False
        self._polls_at = time.monotonic() + POLL_SECONDS
        with suppress(CommandError):
            goal = self.report("working")
            # The agent may claim that through MCP, but the measure decides.
            return goal.action == "stop" and goal.status != "achieved"
        return False

    def finish(self, is_hurried: Callable[[], bool]) -> None:
        """Say that the loop has ended, so that its silence is not taken for a stall."""
        if not self.has_started:
            return
        deadline = time.monotonic() + (PARTING_SECONDS if self.has_been_heard else 0)
        with suppress(CommandError):
            self.report("ended")
            while self.away_since is not None and time.monotonic() < deadline and not is_hurried():
                time.sleep(POLL_SECONDS / 2)
                self.report("ended")
        if unsent := self.entries.unsent:
            self.notice(
                f"Not yet reported: {counted(len(unsent), 'iteration')}, kept in "
                f"{self.journal.path}. The same command reports them when it is next run here."
            )
        elif self.away_since is not None and self.has_been_heard:
            self.notice(f"{self.connection.place} could not be told that the loop has ended.")

    def send(self, method: Callable[..., Any], *steps: object, **body: object) -> Any:
        """Call the project's API. A signal must not break into a transaction in this process."""
        self.project = self.project or project_of_token(self.connection)
        with uninterrupted() if self.connection.is_local else nullcontext():
            return method(route(self.project, *steps), **body)

    def _send(self, phase: str, facts: dict[str, Any]) -> None:
        entries = self.entries
        self.journal.save()
        answer = self.send(
            self.connection.put,
            "loops",
            self.key,
            **facts,
            runner=entries.runner,
            phase=phase,
            starting=not self.has_been_heard,
            iterations=msgspec.to_builtins(entries.unsent[:MOST_AT_ONCE]),
        )
        with uninterrupted():
            entries.seen, self.has_been_heard = msgspec.convert(answer, Standing), True
            entries.unsent = entries.unsent[MOST_AT_ONCE:]
            entries.facts = {} if facts else entries.facts
            self.journal.save()


def _policy_here() -> Policy:
    overrides, _ = read_settings(repository_root(Path.cwd()))
    return Policy().overridden(overrides or {})
