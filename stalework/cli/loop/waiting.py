"""A stuck loop's wait for advice: from a model, from the site, or from the terminal."""

import os
import select
import sys
import time
from contextlib import suppress
from datetime import timedelta

from stalework.cli.connection import AwayError
from stalework.cli.consult import finish_here
from stalework.cli.loop import home, reporter
from stalework.cli.loop.endings import NEEDS_ADVICE, Ending
from stalework.cli.loop.reporter import Reporter
from stalework.cli.loop.screen import Screen
from stalework.cli.loop.standing import Standing
from stalework.cli.output import CommandError
from stalework.consult.consultants import PERSON
from stalework.repository.files import clean
from stalework.rules.causes import Cause
from stalework.rules.durations import format_duration

OUTAGE_SECONDS = 600.0
"""How long a server that has gone away is waited for."""
PATROL_SECONDS = 20.0
"""How long the local site gets to consult first. It may have a model that this shell lacks."""
APPROVAL = "yes"


class Wait:
    def __init__(self, reporter: Reporter, screen: Screen, limit: timedelta | None) -> None:
        self.reporter, self.screen, self.limit = reporter, screen, limit
        self.is_local = reporter.connection.is_local
        self.began = time.monotonic()
        self.has_terminal = _has_terminal()
        self.asks_here = self.is_local
        self.has_consulted = False
        self.said = ""

    def for_advice(self) -> Ending | None:
        """None once the loop need wait no longer."""
        _pass_on_advice(self.reporter)
        while (goal := self.reporter.goal).action == "wait":
            is_away = self.reporter.away_since is not None
            is_alone = self.is_local and not is_away and not home.is_site_up()
            if not is_away:
                goal = self._consult(goal, is_alone=is_alone)
            if goal.action != "wait":
                break
            is_coming = not is_away and goal.consultation and goal.consultation.is_under_way
            if self.limit is not None and self._waited() >= self.limit.total_seconds():
                return self._give_up(goal, f"None came within {format_duration(self.limit)}.")
            # A person who was asked in an outage may still be typing when it ends.
            self.asks_here = self.asks_here or is_away
            if self.has_terminal and self.asks_here and not is_coming:
                self._ask_at_terminal(goal, has_site=not (is_alone or is_away))
            elif (is_alone and not is_coming) or self._is_server_lost():
                return self._give_up(goal, "Nobody can give any now.")
            else:
                self._say_once(self._describe(goal))
                self.screen.tick()
                time.sleep(reporter.POLL_SECONDS / 2)
            self.reporter.report("ready")
        return None

    def _waited(self) -> float:
        return time.monotonic() - self.began

    def _is_server_lost(self) -> bool:
        if (since := self.reporter.away_since) is None:
            return False
        lasted = time.monotonic() - max(since, self.began)
        return not self.reporter.has_been_heard or lasted >= OUTAGE_SECONDS

    def _consult(self, goal: Standing, *, is_alone: bool) -> Standing:
        """Ask for the consultation, and make the model's call if no worker is there to."""
        works_here = self.is_local and (is_alone or home.has_model())
        may_ask = works_here or not self.is_local or self._waited() >= PATROL_SECONDS
        asked = goal.consultation
        if goal.cause == Cause.STUCK and may_ask and not (asked and self.has_consulted):
            # A model that was set up since takes over what nobody could answer.
            force = bool(asked and not asked.is_held and is_alone and home.has_model())
            post = self.reporter.connection.post
            with suppress(AwayError):
                self.reporter.send(post, "goals", self.reporter.key, "consultations", force=force)
                self.has_consulted = True
            goal = self.reporter.report("ready")
        if works_here and goal.consultation and goal.consultation.is_under_way:
            self._say_once(self._describe(goal))
            home.call_model(goal.consultation.id)
            goal = self.reporter.report("ready")
        return goal

    def _describe(self, goal: Standing) -> str:
        if self.reporter.away_since is not None:
            return f"Waiting for {self.reporter.connection.place} to come back."
        if not (asked := goal.consultation):
            return f"{goal.action_reason}. Waiting: {goal.url}"
        if asked.is_under_way and asked.consultant != PERSON:
            return f"Consulting {asked.consultant}."
        return f"{_trouble(goal)}Waiting for a person: {asked.url}"

    def _say_once(self, text: str) -> None:
        if text != self.said:
            self.said = text
            self.screen.say(text)
            self.screen.begin("Waiting for advice")

    def _ask_at_terminal(self, goal: Standing, *, has_site: bool) -> None:
        """Returns soon, typed or not, since an answer or a Stop may also come from the site."""
        asked = goal.consultation
        is_held = bool(asked and asked.is_held)
        question = _trouble(goal) + (f"Type {APPROVAL} to use it, or else " if is_held else "Type ")
        question += "what the next iteration should do. Ctrl-D leaves it for later."
        if has_site:
            question += f"\nYou can also decide at {goal.url}"
        if question != self.said:
            self.said = question
            self.screen.ask(question)
        typed = _read_terminal(reporter.POLL_SECONDS)
        if typed is None:
            return
        self.said = ""
        if not typed:
            self.has_terminal = False
            self.screen.notice("")
        elif asked and is_held and typed.strip().lower() in (APPROVAL, APPROVAL[0]):
            post = self.reporter.connection.post
            try:
                self.reporter.send(post, "consultations", asked.id, "decisions", action="approve")
            except CommandError as error:
                self.screen.notice(error.message)
        elif typed.strip():
            advise(self.reporter, typed.strip())

    def _give_up(self, goal: Standing, why: str) -> Ending:
        again = "run the same command again"
        ways = [f'{again} with --advice "WHAT TO TRY"']
        if self.reporter.away_since is not None:
            ways.append(f"{again} when {self.reporter.connection.place} is back")
        elif not self.is_local:
            ways.append(f"decide at {goal.url} and {again}")
        else:
            ways.append(f"{again} in a terminal, which asks you")
            if goal.cause == Cause.STUCK and not home.has_model():
                ways.append(f"set STALEWORK_CONSULTANT to codex or openai, and {again}")
            ways.append(f"run `stalework serve`, decide at {goal.url} and {again}")
            finish_here(self.reporter.project, None)
        listed = "".join(f"\n  - {way}" for way in ways)
        text = (
            f"{self.reporter.key} needs advice. {why}\n{_trouble(goal)}To go on, do one of these:"
        )
        return Ending(NEEDS_ADVICE, text + listed)


def advise(reporter: Reporter, text: str) -> None:
    """It answers the consultation. If the server cannot take that, the loop keeps it itself."""
    goal, connection, key = reporter.goal, reporter.connection, reporter.key
    asked = goal.consultation
    try:
        if asked and not (asked.is_held or asked.is_under_way):
            steps = ("consultations", asked.id, "answer")
            version = reporter.send(connection.get, "consultations", asked.id)["version"]
            body = {"approach": text, "confidence": "high", "version": version}
            reporter.send(connection.post, *steps, **body)
            return
        if asked:
            reporter.send(connection.post, "consultations", asked.id, "decisions", action="cancel")
        if goal.action == "wait":
            reporter.send(connection.post, "goals", key, "decisions", action="continue", note=text)
        reporter.send(connection.put, "goals", key, "guidance", approach=text)
    except CommandError as error:
        reporter.notice(f"{error.message} So the loop keeps the advice itself.")
        reporter.entries.advice, reporter.entries.owes_advice = text, isinstance(error, AwayError)
        reporter.entries.advised_until = goal.iteration + goal.ladder.consultation_wait
        reporter.journal.save()


def _pass_on_advice(reporter: Reporter) -> None:
    """What was typed in an outage, while it is still the loop's guidance."""
    entries = reporter.entries
    is_owed = entries.owes_advice and reporter.goal.iteration < entries.advised_until
    if is_owed and reporter.away_since is None:
        entries.owes_advice, entries.advised_until = False, 0
        advise(reporter, entries.advice)
        reporter.report("ready")


def _trouble(goal: Standing) -> str:
    """Why a person is needed, if there is more to say than that no model is set up."""
    if not (asked := goal.consultation):
        return f"{goal.action_reason}.\n" if goal.cause == Cause.REDISCOVERY else ""
    if asked.is_held and asked.advice:
        return f"This advice needs a person's approval: {asked.advice['approach']}\n"
    return f"The model gave no advice. {asked.error}\n" if asked.error else ""


def _has_terminal() -> bool:
    """A job in the background would be suspended for reading it."""
    if not (sys.stdin and sys.stdin.isatty()):
        return False
    with suppress(OSError):
        return os.tcgetpgrp(sys.stdin.fileno()) in (0, os.getpgrp())
    return True


def _read_terminal(seconds: float) -> str | None:
    """A line, with any that were pasted along. Empty at the end of input; None if nothing came."""
    typed = None
    while select.select([sys.stdin], [], [], seconds if typed is None else 0.05)[0]:
        line = b""
        with suppress(OSError):
            line = os.read(sys.stdin.fileno(), 4096)
        typed = (typed or b"") + line
        if not line:
            break
    return None if typed is None else clean(typed.decode(errors="replace"))
