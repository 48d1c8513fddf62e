"""Advice that was asked for, about a goal or a gap."""

from django.db import models
from django.utils import timezone


class Consultation(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting", "Waiting for a person"
        ANSWERED = "answered"
        UNPARSED = "unparsed", "Reply needs a reader"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey("Project", models.CASCADE, related_name="consultations")
    goal = models.ForeignKey(
        "Goal", models.CASCADE, null=True, blank=True, related_name="consultations"
    )
    gap = models.ForeignKey(
        "Gap", models.CASCADE, null=True, blank=True, related_name="consultations"
    )
    iteration = models.PositiveIntegerField(default=0)
    consultant = models.CharField(max_length=32)
    state = models.CharField(max_length=16, choices=State, db_index=True)
    requested_by = models.CharField(max_length=255, blank=True)
    requested_at = models.DateTimeField(default=timezone.now)
    prompt = models.TextField(blank=True)
    reply = models.TextField(blank=True)
    advice = models.JSONField(null=True, blank=True)
    confidence = models.CharField(max_length=16, blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"Consultation on {self.goal or self.gap} at iteration {self.iteration}"
