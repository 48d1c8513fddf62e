"""Something stalled that a person has to look at."""

from typing import Self

from django.db import models
from django.utils import timezone

from stalework.models.watched import SEVERITIES, About, AboutQuerySet

KINDS = ("gap", "goal", "bead", "source", "agent")
UNRESOLVED = models.Q(resolved_at=None)


class EscalationQuerySet(AboutQuerySet["Escalation"]):
    def unresolved(self) -> Self:
        return self.filter(UNRESOLVED)

    def open(self) -> Self:
        """Those that wait for a person now."""
        return self.filter(state=Escalation.State.OPEN)


class Escalation(About):
    class State(models.TextChoices):
        OPEN = "open"
        ACKNOWLEDGED = "acknowledged"
        SNOOZED = "snoozed"
        RESOLVED = "resolved"

    RANK = ("severity", "-holds_up", "stalled_since", "pk")
    """The inbox's order."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="escalations")
    title = models.TextField()
    holder = models.CharField(max_length=255, blank=True, help_text="Groups one holder's beads.")
    severity = models.PositiveSmallIntegerField(choices=SEVERITIES)
    reason = models.TextField()
    detail = models.TextField(
        blank=True, help_text="The reason without the idle time, if it differs."
    )
    cause = models.CharField(max_length=32)
    question_number = models.PositiveIntegerField(default=0, help_text="The waiting agent's.")
    holds_up = models.PositiveIntegerField(default=0)
    stalled_since = models.DateTimeField()

    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    assigned_to = models.ForeignKey("User", models.SET_NULL, null=True, blank=True)
    opened_at = models.DateTimeField(default=timezone.now)
    decided_at = models.DateTimeField(null=True, blank=True, help_text="A person's first decision.")
    resolved_at = models.DateTimeField(null=True, blank=True)
    resolution = models.TextField(blank=True)
    reminders = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(
        null=True, blank=True, help_text="The next reminder, or the end of a snooze or a lapse."
    )
    version = models.PositiveIntegerField(default=1)

    objects = EscalationQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=[kind], condition=UNRESOLVED, name=f"one_escalation_per_{kind}"
            )
            for kind in KINDS
        ]
        indexes = [
            models.Index(fields=["project", "due_at"], name="escalation_due"),
            # Holds all that the inbox needs to group and rank, so that it reads no other rows.
            models.Index(
                fields=["project", "state", "holder", "severity", "-holds_up", "stalled_since"],
                name="escalation_group",
            ),
            models.Index(
                fields=["project", "decided_at"],
                condition=models.Q(decided_at__isnull=False),
                name="escalation_decided",
            ),
            models.Index(
                fields=["state", "severity", "-holds_up", "stalled_since"], name="escalation_rank"
            ),
        ]

    def __str__(self) -> str:
        return f"Escalation of {self.kind} {self.subject}"
