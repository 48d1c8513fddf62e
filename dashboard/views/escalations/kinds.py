"""How the inbox words an escalation of each kind."""

from functools import cached_property

from dashboard.templatetags.beads import cause_wording
from stalework.models import Escalation
from stalework.rules.causes import Cause
from stalework.rules.goals import Measure, describe_values
from stalework.rules.run_verdicts import gist
from stalework.rules.verdict import Severity, counted
from stalework.rules.wording import Wording

SEVERITY_TONES = {Severity.CRITICAL: "red", Severity.HIGH: "amber", Severity.LOW: "grey"}
VALUES_SHOWN = 8
NO_DATA = "No data"
UNDELIVERED = "Not in the files"


class Words:
    """What the escalation alone can say, which is all that is left once its item is deleted."""

    def __init__(self, escalation: Escalation) -> None:
        self.escalation = escalation
        self.tone = SEVERITY_TONES[Severity(escalation.severity)]

    @property
    def wording(self) -> Wording:
        return Wording(self.tone, "Stale", "Inspect")

    @property
    def why(self) -> str:
        """The reason, without what the tag and the length of the stall say already."""
        return self.escalation.detail or self.escalation.reason

    @property
    def iterations(self) -> int:
        return 0

    @cached_property
    def values(self) -> list[Measure]:
        return []


class GapWords(Words):
    @property
    def wording(self) -> Wording:
        gap = self.escalation.gap
        if self.escalation.cause == Cause.UNDELIVERED:
            return Wording(self.tone, UNDELIVERED, "Inspect")
        return Wording(self.tone, gap.get_priority_display(), "Decide") if gap else super().wording

    @property
    def why(self) -> str:
        gap = self.escalation.gap
        if not gap or self.escalation.cause not in (Cause.ITERATIONS, Cause.AGE):
            return super().why
        if not (count := len(gap.attempts.all())):
            return "Never answered"
        return f"{counted(count, 'answer')}; {gap.why_open or 'still open'}"

    @property
    def iterations(self) -> int:
        return self.escalation.gap.stale_count if self.escalation.gap else 0


class GoalWords(Words):
    PLAIN_TAG = "Stuck"
    TAGS: dict[str, str] = {
        Cause.IDLE: "Idle",
        Cause.REDISCOVERY: "Re-discovery",
        Cause.BLOCKED: "Blocked",
        Cause.PAUSED: "Paused",
        Cause.QUIET: "Loop stopped",
        Cause.DEFERRED: "Still running",
        Cause.UNDELIVERED: UNDELIVERED,
    }

    @property
    def wording(self) -> Wording:
        if not (goal := self.escalation.goal):
            return super().wording
        if tag := self.TAGS.get(self.escalation.cause):
            return Wording(self.tone, tag, "Decide")
        button = "Read advice" if goal.guidance else "Decide"
        return Wording(self.tone, goal.pattern.capitalize() or self.PLAIN_TAG, button)

    @property
    def why(self) -> str:
        goal = self.escalation.goal
        if goal and self.escalation.cause == Cause.STUCK and self.values and not goal.gauge:
            return describe_values(self.values, goal.target)
        return super().why

    @property
    def iterations(self) -> int:
        goal = self.escalation.goal
        return goal.iteration - goal.progress_iteration if goal else 0

    @cached_property
    def values(self) -> list[Measure]:
        iterations = self.escalation.goal.iterations.all() if self.escalation.goal else []
        return [each.value for each in iterations if each.value is not None][-VALUES_SHOWN:]


class HolderWords(Words):
    @property
    def wording(self) -> Wording:
        if self.escalation.cause == Cause.WAITING and self.escalation.under_way:
            return Wording("grey", "Decided", "Inspect")
        return cause_wording(self.escalation.cause, self.escalation.run)


class RunWords(HolderWords):
    @property
    def why(self) -> str:
        run = self.escalation.run
        return gist(run.question, run.waits_for) if run and run.question else super().why


class SourceWords(Words):
    @property
    def wording(self) -> Wording:
        return Wording(self.tone, NO_DATA, "Inspect")


WORDS: dict[str, type[Words]] = {
    "gap": GapWords,
    "goal": GoalWords,
    "bead": HolderWords,
    "agent": HolderWords,
    "run": RunWords,
    "project": HolderWords,
    "source": SourceWords,
}


def words_for(escalation: Escalation) -> Words:
    return WORDS[escalation.kind](escalation)
