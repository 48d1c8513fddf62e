"""The loop itself."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from stalework.cli.loop import programs
from stalework.cli.loop.endings import ACHIEVED, SPENT, STOPPED, Ending, Interrupted
from stalework.cli.loop.numbers import last_number
from stalework.cli.loop.programs import Ran
from stalework.cli.loop.prompt import describe_aim, shortened, write_prompt
from stalework.cli.loop.reporter import Reporter
from stalework.cli.loop.screen import Screen
from stalework.cli.loop.standing import Standing, Tried
from stalework.cli.loop.waiting import Wait, advise
from stalework.cli.output import CommandError
from stalework.consult.redaction import redact
from stalework.rules.durations import format_duration
from stalework.rules.goals import format_measure
from stalework.rules.measures import find_direction, meets, number_in, shortfall
from stalework.rules.verdict import counted

AT_ONCE_SECONDS = 15
MOST_FALSE_STARTS = 3
"""An agent that fails at once this often in a row is broken, and no advice would help it."""
LONGEST_ACCOUNT = 500
LONGEST_SNIPPET = 1500
LONGEST_TEXT = 20_000
"""What the API takes."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    agent: tuple[str, ...]
    measure: str
    target: float | None
    direction: str | None
    prompt: str | None
    advice: str | None
    max_iterations: int
    timeout: timedelta
    measure_timeout: timedelta
    wait: timedelta | None


class NoValueError(CommandError):
    """The measure printed no number, or did not finish."""


class _StoppedError(Exception):
    pass


class Cycle:
    def __init__(self, plan: Plan, reporter: Reporter, screen: Screen) -> None:
        self.plan, self.reporter, self.screen = plan, reporter, screen
        self.key = reporter.key
        self.values: list[float] = []
        """For the chart. The last is the present one."""
        self.output = ""
        self.false_starts = 0
        self.guidance: dict[str, Any] | None = None

    def run(self) -> Ending:
        self._start()
        last = self.reporter.goal.iteration + self.plan.max_iterations
        try:
            for _ in range(self.plan.max_iterations):
                if ending := self._ending() or self._wait() or self._ending():
                    return ending
                self._iterate(last)
        except _StoppedError:
            pass
        return self._ending() or Ending(
            SPENT,
            f"{self.key} is at {format_measure(self.values[-1])} after "
            f"{counted(self.reporter.goal.iteration, 'iteration')}, and those that were allowed "
            "are spent. The same command goes on from here.",
        )

    def _start(self) -> None:
        """A measure that does not work is found out before there is a goal."""
        plan, value = self.plan, self._measure()
        goal = self.reporter.start()
        target = number_in(goal.target) if plan.target is None else plan.target
        direction = plan.direction or (goal.direction if target == goal.target else "")
        direction = direction or find_direction([value], target) or ""
        facts = {
            "command": redact(plan.measure)[:LONGEST_TEXT],
            "summary": plan.prompt and plan.prompt[:LONGEST_TEXT],
            "target": target,
            "direction": str(direction) or None,
        }
        self.reporter.note({name: fact for name, fact in facts.items() if fact is not None})
        earlier = [n for each in goal.iterations if (n := number_in(each.value)) is not None]
        self.values = earlier if earlier[-1:] == [value] else [*earlier, value]
        is_met = meets(value, target, find_direction([], None, direction))
        self.reporter.note(self._facts(is_met))
        goal = self.reporter.report("ready")
        so_far = f" after {counted(goal.iteration, 'iteration')}" if goal.iteration else ""
        self.screen.say(f"{self.key} is at {format_measure(value)}{so_far}. {describe_aim(goal)}")
        if target is None:
            self.screen.notice("With no --target, it goes on until the iterations are spent.")
        if goal.url and not self.reporter.connection.is_local:
            self.screen.notice(f"Follow it at {goal.url}")
        if plan.advice and goal.action != "stop" and not is_met:
            advise(self.reporter, plan.advice)
            self.reporter.report("ready")

    def _ending(self) -> Ending | None:
        goal = self.reporter.goal
        if _is_met(self.values[-1], goal):
            self.reporter.note(self._facts(is_met=True))
            after = f" after {counted(goal.iteration, 'iteration')}" if goal.iteration else ""
            return Ending(ACHIEVED, f"{self.key} is achieved{after}.")
        if goal.action != "stop":
            return None
        way = "The same command goes on from here." if goal.is_stopped else f"See {goal.url}"
        return Ending(STOPPED, f"{goal.action_reason}. {way}")

    def _wait(self) -> Ending | None:
        return Wait(self.reporter, self.screen, self.plan.wait).for_advice()

    def _iterate(self, last: int) -> None:
        plan, goal, before = self.plan, self.reporter.goal, self.values[-1]
        if self.false_starts >= MOST_FALSE_STARTS:
            raise CommandError(
                f"{plan.agent[0]} failed at once {self.false_starts} times in a row. "
                f"{goal.iterations[-1].why} Try it by hand: it gets its prompt on standard input."
            )
        if (guidance := goal.next_fix_guidance) and guidance != self.guidance:
            self.screen.say(f"Guidance: {guidance['approach']}", "cyan")
        self.guidance = guidance
        title = f"Iteration {goal.iteration + 1} of {max(last, goal.iteration + 1)}"
        self.screen.begin(title)
        task = plan.prompt or goal.summary
        prompt = write_prompt(
            self.key, goal, task=task, measure=plan.measure, value=before, output=self.output
        )
        ran = programs.run(
            plan.agent,
            stdin=prompt,
            limit=plan.timeout,
            meanwhile=self._meanwhile,
            echo=self.screen.relay,
        )
        try:
            value = self._measure()
        except (NoValueError, _StoppedError, Interrupted) as error:
            why = error.message if isinstance(error, NoValueError) else "It was not measured."
            self.reporter.note({}, self._tried(ran, "failed", None, redact(why)))
            raise
        self.values.append(value)
        result, why = self._judge(ran, before, value, goal)
        self.reporter.note(self._facts(result == "achieved"), self._tried(ran, result, value, why))
        is_false_start = ran.status and ran.seconds < AT_ONCE_SECONDS and value == before
        self.false_starts = self.false_starts + 1 if is_false_start else 0
        spent = format_duration(timedelta(seconds=ran.seconds))
        moved = f"{format_measure(before)} → {format_measure(value)}"
        self.screen.say(f"{title}: {moved} in {spent}", values=self.values)
        if ran.status != 0:
            self.screen.notice(self._failure(ran))
        if (goal := self.reporter.report("ready")).action == "wait" and result != "achieved":
            self.screen.say(f"Stuck. {goal.reason}", "yellow")

    def _judge(self, ran: Ran, before: float, value: float, goal: Standing) -> tuple[str, str]:
        if _is_met(value, goal):
            return "achieved", ""
        if ran.status != 0:
            return "failed", f"{self._failure(ran)} {_last_words(ran.errors, 200)}".strip()
        if value == before:
            return "not_achieved", "The value did not move."
        better = find_direction(self.values, goal.target, goal.direction)
        was, now = (shortfall(each, goal.target, better) or 0 for each in (before, value))
        return ("partial", "") if now < was else ("not_achieved", "The value got worse.")

    def _failure(self, ran: Ran) -> str:
        if ran.status is None:
            return f"The agent was stopped at its limit of {format_duration(self.plan.timeout)}."
        return f"The agent exited with status {ran.status}."

    def _tried(self, ran: Ran, result: str, value: float | None, why: str) -> Tried:
        return Tried(
            number=self.reporter.goal.iteration + 1,
            result=result,
            value=value,
            approach=_last_words(ran.output, LONGEST_ACCOUNT),
            why=why,
            at=datetime.now(UTC),
        )

    def _facts(self, is_met: bool) -> dict[str, Any]:
        """Consultants see the measure's output as a snippet."""
        code = shortened(redact(self.output), LONGEST_SNIPPET)
        return {
            "current": self.values[-1],
            "status": "achieved" if is_met else "in_progress",
            "snippets": [{"path": "The measure's output", "code": code}],
        }

    def _measure(self) -> float:
        """Only standard output counts: `sh: 1: ruff: not found` is not the value 1."""
        limit = self.plan.measure_timeout
        self.screen.begin("Measuring")
        ran = programs.run(["sh", "-c", self.plan.measure], limit=limit, meanwhile=self._meanwhile)
        self.output = f"{ran.errors.rstrip()}\n{ran.output}".strip()
        if ran.status is None:
            raise NoValueError(
                f"The measure did not finish within {format_duration(limit)}, and was stopped. "
                "Give it longer with --measure-timeout."
            )
        if (value := last_number(ran.output)) is None:
            printed = f"It printed:\n{shortened(self.output, 600)}" if self.output else ""
            hint = " If the value is on standard error, add 2>&1." if ran.errors.strip() else ""
            raise NoValueError(
                f"The measure printed no number on standard output, and exited with status "
                f"{ran.status}.{hint} {printed}".strip()
            )
        if ran.errors.strip() and not self.values:  # `missing | wc -l` prints 0.
            last_line = ran.errors.strip().rpartition("\n")[2]
            self.screen.notice(f"The measure also said: {_last_words(last_line, 300)}")
        return value

    def _meanwhile(self) -> None:
        self.screen.tick()
        if self.reporter.is_told_to_stop():
            raise _StoppedError


def _is_met(value: float, goal: Standing) -> bool:
    return meets(value, goal.target, find_direction([], None, goal.direction))


def _last_words(text: str, longest: int) -> str:
    words = " ".join(redact(text[-20 * longest :]).split())
    return words if len(words) <= longest else f"…{words[-longest:]}"
