"""What happened, kept for good."""

from typing import Any, NoReturn

from django.db import models
from django.utils import timezone

from stalework.models.watched import About

PATROL = "patrol"
"""Who acted, when nobody asked."""


class HistoryIsFinalError(Exception):
    def __init__(self) -> None:
        super().__init__("The history can be added to, but not edited.")


class EventQuerySet(models.QuerySet["Event"]):
    def update(self, **fields: Any) -> int:
        # Deleting an item detaches its events, which is the one update they take.
        if any(value is not None for value in fields.values()):
            raise HistoryIsFinalError
        return super().update(**fields)

    def delete(self) -> NoReturn:
        raise HistoryIsFinalError


class Event(About):
    project = models.ForeignKey("Project", models.CASCADE, related_name="events")
    escalation = models.ForeignKey(
        "Escalation", models.SET_NULL, null=True, blank=True, related_name="events"
    )
    action = models.CharField(max_length=32)
    text = models.TextField(blank=True)
    by = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)

    objects = EventQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "history"
        indexes = [models.Index(fields=["project", "action", "at"], name="event_action")]

    def __str__(self) -> str:
        return f"{self.subject} {self.action}".strip()

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise HistoryIsFinalError
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise HistoryIsFinalError


class Tally(models.Model):
    """The most items that were stale at once on one day (UTC)."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="tallies")
    day = models.DateField()
    gaps = models.PositiveIntegerField(default=0)
    goals = models.PositiveIntegerField(default=0)
    beads = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "day"], name="one_tally")]

    def __str__(self) -> str:
        return f"{self.project} on {self.day}"
