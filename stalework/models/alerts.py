"""The outbox: what has to be said, to whom, and whether it arrived."""

from django.db import models
from django.utils import timezone

from stalework.models.watched import SEVERITIES
from stalework.rules.verdict import Severity


class Alert(models.Model):
    """One thing to say. It is stored with the change that caused it, before it has recipients."""

    class Kind(models.TextChoices):
        OPENED = "opened"
        REOPENED = "reopened"
        REMINDER = "reminder"
        LAST_REMINDER = "last_reminder"
        ASSIGNED = "assigned"
        CONSULTATION = "consultation"

    project = models.ForeignKey("Project", models.CASCADE, related_name="alerts")
    escalation = models.ForeignKey(
        "Escalation", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    consultation = models.ForeignKey(
        "Consultation", models.CASCADE, null=True, blank=True, related_name="alerts"
    )
    kind = models.CharField(max_length=16, choices=Kind)
    severity = models.PositiveSmallIntegerField(choices=SEVERITIES)
    at = models.DateTimeField(default=timezone.now)
    addressed_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.escalation or self.consultation}"


class Channel(models.Model):
    project = models.ForeignKey("Project", models.CASCADE, related_name="channels")
    kind = models.CharField(max_length=16)
    name = models.CharField(max_length=100)
    address = models.TextField()
    least_severity = models.PositiveSmallIntegerField(
        choices=SEVERITIES, default=int(Severity.HIGH)
    )

    def __str__(self) -> str:
        return self.name


class Delivery(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        SENT = "sent"
        REFUSED = "refused"
        DROPPED = "dropped"

    project = models.ForeignKey("Project", models.CASCADE, related_name="deliveries")
    user = models.ForeignKey("User", models.CASCADE, null=True, blank=True)
    channel = models.ForeignKey(Channel, models.CASCADE, null=True, blank=True)
    alerts = models.ManyToManyField(Alert, related_name="deliveries")
    state = models.CharField(max_length=16, choices=State, default=State.PENDING)
    at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    tries = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "deliveries"

    def __str__(self) -> str:
        return f"To {self.user or self.channel}"
