"""Specs, their open questions, and the answers given."""

from datetime import datetime
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from stalework.models.watched import ReadQuerySet, Watched, WatchedQuerySet
from stalework.repository.edits import BaseEdit, StopLoop
from stalework.rules.gaps import CLOSED_STATUSES, ENDED_LOOPS, OPEN_STATUSES, GapState, gap_severity
from stalework.rules.proposals import Proposal
from stalework.rules.verdict import Severity


class SpecQuerySet(ReadQuerySet["Spec"]):
    def with_stop_unread(self) -> Self:
        """The stop is in the index, where it has moved the gaps' rows, but is not read back yet."""
        return self.exclude(source_status__in=ENDED_LOOPS).filter(
            source__isnull=False,
            gone_at=None,
            ran_on_at=None,
            change__state="applied",
            change__action="stop",
            change__at=models.F("stopped_at"),
        )


class Spec(models.Model):
    kind: ClassVar[str] = "spec"

    project = models.ForeignKey("Project", models.CASCADE, related_name="specs")
    source = models.ForeignKey(
        "Source", models.RESTRICT, null=True, blank=True, related_name="specs"
    )
    key = models.CharField("id", max_length=255)
    title = models.TextField(blank=True)
    spec_path = models.TextField(blank=True)
    index_path = models.TextField(blank=True)
    worktree = models.TextField(blank=True, default="", help_text="Empty for the checkout itself.")
    checkout = models.TextField(
        blank=True, default="", help_text="The clone in whose worktrees it was last seen."
    )
    source_status = models.CharField("loop status", max_length=255, blank=True)
    source_termination = models.TextField("termination reason", blank=True)
    iteration = models.PositiveIntegerField(null=True, blank=True)
    max_iterations = models.PositiveIntegerField(null=True, blank=True)
    last_activity_at = models.DateTimeField(null=True, blank=True)
    committed_at = models.DateTimeField("last commit", null=True, blank=True)
    stopped_at = models.DateTimeField(null=True, blank=True, help_text="Stopped by a reviewer.")
    ran_on_at = models.DateTimeField(
        null=True, blank=True, help_text="When the loop was seen to go on after that stop."
    )
    resumed_at = models.DateTimeField(null=True, blank=True)
    flagged = models.JSONField(default=dict, blank=True, help_text="Last sent to the index.")
    digest = models.CharField(max_length=32, blank=True)
    version = models.PositiveIntegerField(default=1)
    gone_at = models.DateTimeField(null=True, blank=True)

    objects = SpecQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_spec")]

    def __str__(self) -> str:
        return self.key

    @property
    def loop_status(self) -> str:
        """A reviewer's stop or resumption outranks a source that has not caught up."""
        if self.stopped_at:
            return self.source_status if self.ran_on_at else "terminated"
        if self.source_status == "terminated" and self.resumed_at:
            ended_at = self.last_activity_at
            return "terminated" if ended_at and ended_at > self.resumed_at else "clarifying"
        return self.source_status

    @property
    def has_loop(self) -> bool:
        """One that can be told to stop. False for a spec that is only text, with markers."""
        return (bool(self.index_path) or self.iteration is not None) and self.takes(StopLoop)

    def takes(self, edit: type[BaseEdit]) -> bool:
        """Whether its format has a place for such an edit."""
        format_ = self.source.format if self.source else None
        return format_ is None or edit in format_.edits

    @property
    def is_told_to_stop(self) -> bool:
        return bool(self.stopped_at) or self.loop_status == "terminated"

    @property
    def touched_at(self) -> datetime | None:
        """For people. A commit is no sign that the loop is alive, so no rule reads this."""
        return self.last_activity_at or self.committed_at

    @property
    def termination_reason(self) -> str:
        if self.stopped_at:
            return "stale_gaps_unresolved"
        return self.source_termination if self.loop_status == "terminated" else ""


class GapQuerySet(WatchedQuerySet["Gap"]):
    def current(self) -> Self:
        """Those that their ids stand for now."""
        return self.filter(replaced_at=None)

    def open(self) -> Self:
        return self.present().filter(status__in=OPEN_STATUSES)


class Gap(Watched):
    class Status(models.TextChoices):
        PENDING = "pending"
        CLARIFYING = "clarifying"
        RESOLVING = "resolving"
        ESCALATED = "escalated"
        DEFERRED = "deferred"
        KNOWN_GAP = "known_gap", "Known gap"
        RESOLVED = "resolved"

    class Priority(models.TextChoices):
        CRITICAL = "critical"
        IMPORTANT = "important"
        MINOR = "minor"

    class Phase(models.TextChoices):
        SPEC = "spec"
        PLAN = "plan"
        TASKS = "tasks"
        MARKER = "marker"

    kind = "gap"

    spec = models.ForeignKey(Spec, models.CASCADE, related_name="gaps")
    phase = models.CharField(max_length=8, choices=Phase, default=Phase.SPEC)
    question = models.TextField()
    priority = models.CharField(max_length=16, choices=Priority, default=Priority.IMPORTANT)
    references = models.TextField(blank=True)
    why_open = models.TextField(blank=True)
    path = models.TextField(blank=True)
    line = models.PositiveIntegerField(null=True, blank=True)
    worktree = models.TextField(blank=True, default="", help_text="Empty for the checkout itself.")
    evidence = models.TextField(blank=True, default="", help_text="Why it seems to be settled.")
    source_status = models.CharField(
        "reported status", max_length=16, choices=Status, default=Status.PENDING
    )
    phase_iteration = models.PositiveIntegerField(
        null=True, blank=True, help_text="Its loop's iteration, if that is not the spec's."
    )
    first_iteration = models.PositiveIntegerField(null=True, blank=True)
    first_seen_at = models.DateTimeField(default=timezone.now)
    replaced_at = models.DateTimeField(
        null=True, blank=True, help_text="When its id passed to another question."
    )
    run_began_at = models.DateTimeField(
        null=True, blank=True, help_text="When its loop began again, or it took over its id."
    )
    from_earlier_run = models.BooleanField(
        default=False, help_text="The loop has not asked it since it began again."
    )

    # What reviewers decided. A sync never clears it, save for a gap that plainly came back.
    decided_status = models.CharField(max_length=16, choices=Status, blank=True)
    decided_over = models.CharField(max_length=16, choices=Status, blank=True)
    decided_iteration = models.PositiveIntegerField(null=True, blank=True)
    restart_iteration = models.PositiveIntegerField(null=True, blank=True)
    restarted_at = models.DateTimeField(null=True, blank=True)
    suggestions = models.JSONField(default=list, blank=True, help_text="From a model.")
    refined_count = models.PositiveIntegerField(null=True, blank=True)
    warned_at = models.DateTimeField(
        null=True, blank=True, help_text="When it reached the warning level on this count."
    )

    # Kept by the review.
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    stale_count = models.PositiveIntegerField(default=0)

    objects = GapQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["spec", "key"], condition=models.Q(replaced_at=None), name="one_current_gap"
            )
        ]
        indexes = [
            models.Index(fields=["project", "due_at"], name="gap_due"),
            models.Index(fields=["project", "level", "stalled_since"], name="gap_level"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def title(self) -> str:
        return self.question or self.key

    @property
    def severity(self) -> Severity:
        return gap_severity(self.priority)

    @property
    def iteration(self) -> int | None:
        return self.spec.iteration if self.phase_iteration is None else self.phase_iteration

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED_STATUSES

    @property
    def has_ended(self) -> bool:
        return bool(self.gone_at) or self.is_closed

    @property
    def acceptance(self) -> "KnownGap | None":
        """The one that stands, from `acceptances`, which may be prefetched."""
        if self.status != self.Status.KNOWN_GAP:
            return None
        return next((each for each in self.acceptances.all() if each.reopened_at is None), None)

    @property
    def proposal(self) -> Proposal | None:
        return None if self.gone_at else self.state().proposal

    def state(self) -> GapState:
        return GapState.in_phase(
            self.phase,
            status=self.status,
            priority=self.priority,
            iteration=self.phase_iteration,
            spec_iteration=self.spec.iteration,
            max_iterations=self.spec.max_iterations,
            first_iteration=self.first_iteration,
            first_seen_at=self.first_seen_at,
            loop_activity_at=self.spec.last_activity_at,
            restart_iteration=self.restart_iteration,
            restarted_at=self.restarted_at,
            evidence=self.evidence,
            loop_runs_on=bool(self.spec.ran_on_at) and self.phase != self.Phase.MARKER,
        )


class Attempt(models.Model):
    """One recorded answer."""

    gap = models.ForeignKey(Gap, models.CASCADE, related_name="attempts")
    iteration = models.PositiveIntegerField(null=True, blank=True)
    answer = models.TextField()
    shortfall = models.TextField("why it fell short", blank=True)
    by = models.CharField(max_length=255, blank=True, help_text="Empty when the loop reported it.")
    at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = [models.F("iteration").asc(nulls_first=True), "pk"]

    def __str__(self) -> str:
        return self.answer


class KnownGapQuerySet(models.QuerySet["KnownGap"]):
    def standing(self) -> Self:
        return self.filter(reopened_at=None)


class KnownGap(models.Model):
    """An acceptance. Reopening ends it and keeps the row."""

    gap = models.ForeignKey(Gap, models.CASCADE, related_name="acceptances")
    reason = models.TextField(blank=True)
    decision = models.TextField(blank=True)
    iteration = models.PositiveIntegerField(null=True, blank=True)
    by = models.CharField(max_length=255, blank=True, help_text="Empty when found in the spec.")
    at = models.DateTimeField(default=timezone.now)
    review_on = models.DateField(null=True, blank=True, db_index=True)
    reopened_at = models.DateTimeField(null=True, blank=True)

    objects = KnownGapQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["gap"], condition=models.Q(reopened_at=None), name="one_acceptance"
            )
        ]

    def __str__(self) -> str:
        return f"Known gap {self.gap}"
