"""Sessions of agent programs, as their hooks report them."""

from datetime import datetime
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from stalework.models.agents import Message, MessageQuerySet
from stalework.models.machines import in_touch
from stalework.rules.run_states import ENDED, State, Wait
from stalework.rules.run_verdicts import RunState

STATES = [(state.value, state.name.capitalize()) for state in State]
WAITS = [(wait.value, wait.name.capitalize()) for wait in Wait if wait]


class RunQuerySet(models.QuerySet["Run"]):
    def live(self) -> Self:
        """Those that have not been seen to end, whether or not their machine is in touch."""
        return self.exclude(state__in=ENDED)

    def ended(self) -> Self:
        return self.filter(state__in=ENDED)

    def known(self, now: datetime) -> Self:
        """`Run.is_known` as a condition."""
        is_over = models.Q(state__in=ENDED, machine__is_behind=False)
        return self.filter(is_over | (in_touch(now, "machine__") & models.Q(is_lost=False)))

    def able_to_take(self, now: datetime) -> Self:
        """Those that a hand-over would reach, and that nothing holds up."""
        is_free = models.Q(state=State.WORKING) | models.Q(state=State.READY, can_wake=True)
        return self.known(now).filter(is_free)

    def named(self, session: str) -> Self:
        """By any of its session ids."""
        return self.filter(sessions__key=session)


class Run(models.Model):
    kind: ClassVar[str] = "run"

    project = models.ForeignKey("Project", models.CASCADE, related_name="runs")
    machine = models.ForeignKey("Machine", models.CASCADE, related_name="runs", db_index=False)
    key = models.CharField("id", max_length=255, help_text="Its first session id.")
    session = models.CharField(max_length=255, help_text="Its latest. `/clear` gives a new one.")
    version = models.PositiveIntegerField(default=1, help_text="Moves with each decision.")

    program = models.CharField(max_length=32)
    agent = models.ForeignKey("Agent", models.CASCADE, related_name="hooked_runs")
    folder = models.TextField(blank=True)
    branch = models.CharField(max_length=255, blank=True)
    unpushed = models.BooleanField(default=False)
    can_wake = models.BooleanField(default=False, help_text="Mail reaches it while it is idle.")
    attach = models.TextField(blank=True, help_text="The command with which a person opens it.")

    state = models.CharField(max_length=16, choices=STATES, default=State.READY.value)
    waits_for = models.CharField(max_length=16, choices=WAITS, blank=True)
    state_since = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now, help_text="Its last event of any kind.")
    worked_at = models.DateTimeField(
        null=True, blank=True, help_text="Its last tool use outside a loop."
    )
    is_lost = models.BooleanField(default=False, help_text="Its watcher has lost sight of it.")
    attended = models.BooleanField(default=False, help_text="A person followed up at the terminal.")
    wakes_itself = models.BooleanField(default=False, help_text="It has work in the background.")

    tool = models.CharField(max_length=255, blank=True, help_text="Running, or asked about.")
    line = models.TextField(blank=True)
    tool_since = models.DateTimeField(null=True, blank=True)
    question = models.TextField(blank=True, help_text="Or the request for permission.")
    question_number = models.PositiveIntegerField(default=0, help_text="Moves with each question.")
    request = models.CharField(
        max_length=255, blank=True, help_text="Set while the page can approve or deny it."
    )
    last_message = models.TextField(blank=True)
    error = models.CharField(max_length=64, blank=True, help_text="The code of what paused it.")
    error_line = models.TextField(blank=True)

    loops = models.PositiveIntegerField(default=0, help_text="How often it was found looping.")
    loop_since = models.DateTimeField(null=True, blank=True, help_text="Empty once it is over.")
    loop_subagent = models.CharField(max_length=255, blank=True)
    loop_line = models.TextField(blank=True)
    loop_failure = models.TextField(blank=True)
    loop_count = models.PositiveIntegerField(default=0)

    # What Stalework did about it.
    told_loop = models.PositiveIntegerField(default=0, help_text="The last that it was told of.")
    told_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(null=True, blank=True, help_text="When it is next judged.")

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_run")]
        indexes = [
            models.Index(fields=["project", "state"], name="run_state"),
            models.Index(fields=["machine", "state"], name="run_machine"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def title(self) -> str:
        return f"{self.agent} ({self.program})"

    @property
    def label(self) -> str:
        """Tells it from another run of the same agent. Some programs' ids begin with the time."""
        return f"{self.agent.name[:200]} ({self.program} run {self.key[-8:]})"

    def run_state(self, *, is_known: bool) -> RunState:
        # A new turn shows as working until its first tool call, but has not ended the loop.
        in_loop = self.loop_since and self.state == State.WORKING
        return RunState(
            name=self.label,
            state=State.LOOPING if in_loop else self.state,
            since=self.state_since,
            is_known=is_known,
            waits_for=self.waits_for,
            attended=self.attended,
            question=self.question,
            question_number=self.question_number,
            error=self.error,
            error_line=self.error_line,
            loops=self.loops,
            loop_since=self.loop_since,
            loop_line=self.loop_line,
            loop_failure=self.loop_failure,
            loop_count=self.loop_count,
            branch=self.branch,
            unpushed=self.unpushed,
        )

    @property
    def has_ended(self) -> bool:
        return self.state in ENDED

    @property
    def is_free(self) -> bool:
        """At work or between turns. Nothing holds it up."""
        is_idle = self.state == State.READY or self.waits_for == Wait.IDLE
        return is_idle or (self.state == State.WORKING and not self.loop_since)

    @property
    def open_question_number(self) -> int:
        """0 while it asks nothing."""
        return self.question_number if self.question else 0

    def is_known(self, now: datetime) -> bool:
        """Whether `state` holds now. If not, it is only the last word, and raises nothing."""
        is_over = self.has_ended and not self.machine.is_behind
        return is_over or (self.machine.is_in_touch(now) and not self.is_lost)

    def replies(self) -> MessageQuerySet:
        """To its latest question."""
        return Message.objects.filter(run=self, question_number=self.question_number)


class RunSession(models.Model):
    """One of a run's session ids, the first included."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="+", db_index=False)
    run = models.ForeignKey(Run, models.CASCADE, related_name="sessions")
    key = models.CharField(max_length=255)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "project"], name="one_session")]

    def __str__(self) -> str:
        return self.key


class Step(models.Model):
    """A line of a run's timeline. Only the latest are kept."""

    class Kind(models.TextChoices):
        STARTED = "started"
        RESUMED = "resumed"
        PROMPTED = "prompted"
        FOLLOWED_UP = "followed_up", "A person followed up"
        TOOL = "tool"
        PERMISSION = "permission", "Asked for permission"
        QUESTION = "question", "Asked a question"
        TURN_ENDED = "turn_ended", "Ended its turn"
        NUDGED = "nudged", "Sent on with its bead"
        PAUSED = "paused"
        EXITED = "exited"
        DIED = "died"

    run = models.ForeignKey(Run, models.CASCADE, related_name="steps", db_index=False)
    kind = models.CharField(max_length=16, choices=Kind)
    at = models.DateTimeField()
    tool = models.CharField(max_length=255, blank=True)
    line = models.TextField(blank=True)
    input_hash = models.CharField(max_length=128, blank=True)
    output_hash = models.CharField(max_length=128, blank=True)
    failed = models.BooleanField(null=True, blank=True)
    failure = models.TextField(blank=True)
    subagent = models.CharField(max_length=255, blank=True)

    class Meta:
        indexes = [models.Index(fields=["run", "id"], name="step_timeline")]

    def __str__(self) -> str:
        return f"{self.tool or self.get_kind_display()} {self.line}".strip()


class ClaimQuerySet(models.QuerySet["Claim"]):
    def standing(self) -> Self:
        return self.filter(ended_at=None)


class Claim(models.Model):
    """A run's `bd` command asked for a bead, which may not have been read here yet."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="claims")
    bead_key = models.CharField("bead", max_length=255, db_index=True)
    at = models.DateTimeField()
    confirmed_at = models.DateTimeField(null=True, blank=True, help_text="By the tracker.")
    assignee = models.CharField(max_length=255, blank=True, help_text="When it was confirmed.")
    nudged_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = ClaimQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["run", "bead_key"], condition=models.Q(ended_at=None), name="one_claim"
            )
        ]

    def __str__(self) -> str:
        return f"{self.run} claims {self.bead_key}"
