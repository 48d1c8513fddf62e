"""Work items of the `bd` tracker."""

from collections import defaultdict
from typing import Any, Self

import msgspec
from django.db import models
from django.utils import timezone

from stalework.models.projects import Project
from stalework.models.watched import Watched, WatchedQuerySet
from stalework.repository.snapshot import Comment
from stalework.repository.verdicts import last_words
from stalework.repository.work.evidence import Evidence
from stalework.repository.work.facts import Sighting
from stalework.rules.beads import (
    DONE,
    FINISHED_STATUSES,
    WIP,
    BeadState,
    bead_severity,
)
from stalework.rules.causes import Cause
from stalework.rules.verdict import Severity
from stalework.rules.work import UNKNOWN

FINISHED = models.Q(status__in=FINISHED_STATUSES) | models.Q(category=DONE)
UNSETTLED = models.Q(digest="", gone_at=None)
"""A decision has changed it since its source last stated it."""


class BeadQuerySet(WatchedQuerySet["Bead"]):
    def in_progress(self, *projects: Project) -> Self:
        """The work in progress of these projects, as each of them defines it."""
        alike = defaultdict(list)
        for project in projects:
            alike[project.policy.patrol.active].append(project.pk)
        active = models.Q(project__in=[project.pk for project in projects], category=WIP)
        for statuses, ids in alike.items():
            active |= models.Q(project__in=ids, status__in=statuses)
        return self.present().filter(active, is_work=True)

    def begun(self, project: Project) -> Self:
        """Those that an agent has, or had until the patrol released them: they may have work."""
        return self.filter(pk__in=self.list_begun(project, "pk"))

    def list_begun(self, project: Project, *fields: str) -> models.QuerySet["Bead", Any]:
        """Each kind is asked for apart, since each has an index."""
        theirs = self.present().filter(project=project, is_work=True)
        kinds = (
            self.in_progress(project),
            theirs.filter(status="blocked"),
            theirs.filter(status="open", assignee__in=project.agents.values("name")),
            theirs.filter(is_released=True),
        )
        first, *others = (each.values_list(*fields) for each in kinds)
        return first.union(*others)

    def held_by_runs(self, project: Project) -> Self:
        """Only with `isnull` does PostgreSQL see that the partial index has them all."""
        return self.filter(run__isnull=False, run__in=project.runs.values("pk"))

    def ignored(self) -> Self:
        standing = models.Q(cause=Cause.IGNORED) | models.Q(ignored_activity=None)
        return self.unfinished().filter(standing, ignored_at__isnull=False)

    def unfinished(self) -> Self:
        return self.exclude(FINISHED)


class Bead(Watched):
    kind = "bead"

    title = models.TextField(blank=True)
    status = models.CharField(max_length=255, default="in_progress")
    category = models.CharField(
        max_length=8, blank=True, help_text="What the tracker makes of a custom status."
    )
    priority = models.SmallIntegerField(default=2)
    issue_type = models.CharField("type", max_length=255, default="task")
    assignee = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(null=True, blank=True)
    updated_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    commented_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField("lease renewed at", null=True, blank=True)
    lease_expires_at = models.DateTimeField(null=True, blank=True)
    defer_until = models.DateTimeField("deferred until", null=True, blank=True)
    is_work = models.BooleanField(default=True)
    parents = models.JSONField(default=list, blank=True)
    blockers = models.JSONField(default=list, blank=True)
    labels = models.JSONField(default=list, blank=True)
    description = models.TextField(blank=True)
    notes = models.TextField(blank=True)
    external_ref = models.TextField(blank=True)
    comments = models.JSONField(default=list, blank=True)
    digest = models.CharField(max_length=32, blank=True)

    # From its dependencies, kept while it is active.
    descendant_activity_at = models.DateTimeField(null=True, blank=True)
    blocked_by = models.CharField(max_length=255, blank=True)
    unblocked_at = models.DateTimeField(null=True, blank=True)
    has_open_children = models.BooleanField(default=False)
    holds_up = models.PositiveIntegerField(default=0)
    waiting = models.JSONField(default=list, blank=True, help_text="The nearest that it holds up.")

    # From git.
    sightings = models.JSONField(default=list, blank=True, help_text="What each clone has seen.")
    committed_at = models.DateTimeField(null=True, blank=True)

    # From the claims of hooked runs.
    run = models.ForeignKey(
        "Run", models.SET_NULL, null=True, blank=True, related_name="held_beads", db_index=False
    )
    run_worked_at = models.DateTimeField(
        null=True, blank=True, help_text="The last activity of a run while it held this."
    )

    # What Stalework did about it.
    pinged_at = models.DateTimeField(null=True, blank=True)
    ping_answered_at = models.DateTimeField(null=True, blank=True)
    replied_at = models.DateTimeField(null=True, blank=True)
    reply_streak = models.PositiveSmallIntegerField(default=0)
    notified_at = models.DateTimeField(null=True, blank=True)
    pending_assignee = models.CharField(  # noqa: DJ001 - empty is a pending release
        max_length=255, null=True, blank=True
    )
    pending_status = models.CharField(
        max_length=16, blank=True, help_text="If the pending change closes, defers or wakes it."
    )
    wake_at = models.DateTimeField(
        null=True, blank=True, help_text="The end of the last deferral that was decided here."
    )
    ignored_at = models.DateTimeField("marked not stalled at", null=True, blank=True)
    ignored_by = models.CharField("marked not stalled by", max_length=255, blank=True)
    ignored_cause = models.CharField(max_length=32, blank=True)
    ignored_activity = models.DateTimeField(
        null=True, blank=True, help_text="Its last activity then. Empty stands for good."
    )
    change_failed_at = models.DateTimeField(null=True, blank=True)
    reassigned_at = models.DateTimeField(null=True, blank=True)
    reassignments = models.PositiveSmallIntegerField("automatic reassignments", default=0)
    is_released = models.BooleanField(default=False, help_text="By the patrol, and still open.")
    previous_assignee = models.CharField(max_length=255, blank=True)
    superseded_at = models.DateTimeField(
        null=True, blank=True, help_text="The `updated_at` that its last reassignment replaced."
    )

    objects = BeadQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_bead")]
        indexes = [
            models.Index(
                fields=["project", "due_at"],
                condition=models.Q(due_at__isnull=False),
                name="bead_due",
            ),
            models.Index(fields=["project", "status", "updated_at"], name="bead_status"),
            models.Index(
                fields=["project", "category"], condition=models.Q(category=WIP), name="bead_wip"
            ),
            models.Index(fields=["project", "level", "stalled_since"], name="bead_level"),
            models.Index(fields=["project", "assignee", "status"], name="bead_holder"),
            models.Index(fields=["project", "updated_at"], name="bead_updated"),
            models.Index(fields=["run"], condition=models.Q(run__isnull=False), name="bead_run"),
            models.Index(
                fields=["project"], condition=models.Q(is_released=True), name="bead_released"
            ),
            models.Index(
                fields=["project", "ignored_at"],
                condition=models.Q(ignored_at__isnull=False),
                name="bead_ignored",
            ),
            models.Index(fields=["source"], condition=UNSETTLED, name="bead_unsettled"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def severity(self) -> Severity:
        return bead_severity(self.priority)

    @property
    def is_in_progress(self) -> bool:
        return self.state().is_in_progress(self.project.policy.patrol)

    @property
    def is_finished(self) -> bool:
        return self.status in FINISHED_STATUSES or self.category == DONE

    @property
    def is_ignored(self) -> bool:
        """A mark for good stands even while its agent needs a person."""
        return bool(self.ignored_at) and (self.cause == Cause.IGNORED or not self.ignored_activity)

    @property
    def is_deferred_here(self) -> bool:
        return self.status == "deferred" and bool(self.wake_at) and self.wake_at == self.defer_until

    @property
    def pending_outcome(self) -> str:
        """What its pending change makes of it: a status, or a holder."""
        if self.pending_assignee is None:
            return ""
        return self.pending_status or self.pending_assignee or "nobody"

    @property
    def evidence(self) -> Evidence:
        return Evidence(msgspec.convert(self.sightings, list[Sighting]) if self.sightings else ())

    @property
    def latest_comments(self) -> list[Comment]:
        return msgspec.convert(self.comments, list[Comment]) if self.comments else []

    def state(self) -> BeadState:
        return BeadState(
            status=self.status,
            category=self.category,
            defer_until=self.defer_until,
            is_work=self.is_work and not self.gone_at,
            issue_type=self.issue_type,
            created_at=self.created_at,
            updated_at=self.updated_at,
            commented_at=self.commented_at,
            descendant_activity_at=self.descendant_activity_at,
            run_worked_at=self.run_worked_at,
            replied_at=self.replied_at,
            reassigned_at=self.reassigned_at,
            reassignments=self.reassignments,
            blocked_by=self.blocked_by,
            unblocked_at=self.unblocked_at,
            has_open_children=self.has_open_children,
            labels=self.labels,
            last_words=lambda: last_words(
                self.latest_comments, self.commented_at, self.notes, self.description
            ),
            committed_at=self.committed_at,
            whereabouts=self.evidence.whereabouts(self.started_at) if self.sightings else UNKNOWN,
            is_released=self.is_released,
        )


class Link(models.Model):
    """The bead `key` has, or once had, `target` as a parent or blocker. It finds the way back."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="links", db_index=False)
    key = models.CharField(max_length=255)
    target = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "target", "key"], name="one_link")
        ]

    def __str__(self) -> str:
        return f"{self.key} to {self.target}"
