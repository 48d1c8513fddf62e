"""The outbox: what has to be said, to whom, and whether it arrived."""

from typing import Self, cast

from django.db import models
from django.utils import timezone

from stalework.models.consultations import needs_person
from stalework.models.people import User
from stalework.models.watched import SEVERITIES
from stalework.rules.verdict import Severity

WORTH_SAYING = (
    models.Q(
        escalation__state="open",
        escalation__carried_until=None,
        kind__in=["opened", "reopened", "reminder", "last_reminder"],
    )
    | models.Q(escalation__resolved_at=None, escalation__assigned_to__isnull=False, kind="assigned")
    | needs_person("consultation__")
    | models.Q(kind="reassigned")
)
"""Alerts that nobody has dealt with. A snooze or a decision that ends raises a new one."""


class AlertQuerySet(models.QuerySet["Alert"]):
    def worth_saying(self) -> Self:
        return self.filter(WORTH_SAYING)


class Alert(models.Model):
    """One thing to say. It is stored with the change that caused it, before it has recipients."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        REOPENED = "reopened"
        REMINDER = "reminder"
        LAST_REMINDER = "last_reminder"
        ASSIGNED = "assigned"
        CONSULTATION = "consultation"
        REASSIGNED = "reassigned"

    project = models.ForeignKey("Project", models.CASCADE, related_name="alerts")
    escalation = models.ForeignKey(
        "Escalation", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    consultation = models.ForeignKey(
        "Consultation", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    change = models.ForeignKey(
        "Change", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    kind = models.CharField(max_length=16, choices=Kind)
    severity = models.PositiveSmallIntegerField(choices=SEVERITIES)
    decided_by = models.CharField(
        max_length=255, blank=True, help_text="Whose decision came back, and who is told at once."
    )
    at = models.DateTimeField(default=timezone.now)
    addressed_at = models.DateTimeField(null=True, blank=True, help_text="To people, or dropped.")
    announced_at = models.DateTimeField(null=True, blank=True, help_text="To the channels.")

    objects = AlertQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "announced_at", "severity"],
                condition=models.Q(addressed_at=None),
                name="alert_unaddressed",
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.escalation or self.consultation or self.change}"


class Channel(models.Model):
    """A webhook or a chat room. Its address often holds a token, so it is never shown again."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="channels")
    kind = models.CharField(max_length=16)
    name = models.CharField(max_length=100)
    address = models.TextField()
    secret = models.CharField(max_length=100, blank=True, help_text="Signs a webhook's requests.")
    least_severity = models.PositiveSmallIntegerField(
        choices=SEVERITIES, default=int(Severity.HIGH)
    )

    def __str__(self) -> str:
        return self.name


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def pending(self) -> Self:
        return self.filter(state=Delivery.State.PENDING)


class Delivery(models.Model):
    """Alerts on their way to one person or channel. None is added later, so none can be missed."""

    class Kind(models.TextChoices):
        ALERT = "alert"
        SUMMARY = "summary", "Daily summary"
        TEST = "test"

    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        REFUSED = "refused"
        DROPPED = "dropped"

    project = models.ForeignKey("Project", models.CASCADE, related_name="deliveries")
    user = models.ForeignKey("User", models.CASCADE, null=True, blank=True)
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, blank=True)
    alerts = models.ManyToManyField(Alert, related_name="deliveries")
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.ALERT)
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    tried_at = models.DateTimeField(null=True, blank=True)
    sent_at = models.DateTimeField(null=True, blank=True)
    tries = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "deliveries"
        indexes = [models.Index(fields=["state", "due_at"], name="delivery_due")]

    def __str__(self) -> str:
        return f"To {self.destination}"

    @property
    def destination(self) -> User | Channel:
        return cast(User | Channel, self.user or self.channel)
