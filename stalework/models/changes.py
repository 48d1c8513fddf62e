"""Decisions on their way to a source."""

from typing import Self

import msgspec
from django.db import models
from django.utils import timezone

from stalework.models.watched import About, AboutQuerySet
from stalework.repository.edits import Edit

FAILING = "failing_changes"
"""Among a project's counts, while any change cannot be written."""
_TITLES = {
    "answer": "New answer",
    "accept": "Known gap marker",
    "resolve": "Resolution",
    "reopen": "Reopening",
    "refine": "Refined question",
    "stop": "Termination of the loop",
    "resume": "Resumption of the loop",
    "flag": "Lists of stale and warning gaps",
    "advice": "Advice for the progress file",
    "stop_goal": "Stop of the loop",
    "close": "Closing",
    "defer": "Deferral",
    "wake": "Waking",
}


class ChangeQuerySet(AboutQuerySet["Change"]):
    def pending(self) -> Self:
        return self.filter(state=Change.State.PENDING)

    def undelivered(self) -> Self:
        return self.filter(state__in=(Change.State.PENDING, Change.State.REFUSED))

    def failing(self) -> Self:
        """Those that could not be written, and are tried again."""
        return self.pending().filter(failing=True)

    def failed(self) -> Self:
        return self.undelivered().filter(
            models.Q(state=Change.State.REFUSED) | models.Q(failing=True)
        )

    def decisions(self) -> Self:
        """Those that people made, and did not take back."""
        return self.filter(automatic=False).exclude(state=Change.State.CANCELLED)


class Change(About):
    class State(models.TextChoices):
        PENDING = "pending"
        APPLIED = "applied"
        REFUSED = "refused"
        CANCELLED = "cancelled"

    project = models.ForeignKey("Project", models.CASCADE, related_name="changes")
    action = models.CharField(max_length=16, help_text="The edit's tag, such as `accept`.")
    payload = models.JSONField()
    undo = models.JSONField(default=dict, blank=True, help_text="What cancelling it restores.")
    automatic = models.BooleanField(default=False)
    by = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    reason = models.TextField(blank=True, help_text="Why it waits, or was refused or cancelled.")
    reverted = models.BooleanField(default=False, help_text="The files showed it, and now do not.")
    failing = models.BooleanField(default=False, help_text="The last try to write it failed.")
    retried_at = models.DateTimeField(null=True, blank=True)
    offered_at = models.DateTimeField(null=True, blank=True)
    written_at = models.DateTimeField(null=True, blank=True)
    settled_at = models.DateTimeField(null=True, blank=True)

    objects = ChangeQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["project", "state"], name="change_state")]

    def __str__(self) -> str:
        return f"{self.title} ({self.subject})"

    @property
    def title(self) -> str:
        if self.action == "reassign":
            assignee = self.payload["assignee"]
            return f"Reassignment to {assignee}" if assignee else "Release"
        return _TITLES[self.action]

    @property
    def edit(self) -> Edit:
        edit: Edit = msgspec.convert(self.payload, Edit)
        return edit
