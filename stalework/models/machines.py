"""Connected checkouts, and what people have told them to do."""

from datetime import datetime
from typing import Self

from django.db import models
from django.utils import timezone

from stalework.rules.run_states import OUT_OF_TOUCH_AFTER


class Machine(models.Model):
    """One connected checkout. Its name and folder only label it: its token says which it is."""

    project = models.ForeignKey("Project", models.CASCADE, related_name="machines")
    token = models.OneToOneField(
        "Token", models.SET_NULL, null=True, blank=True, related_name="machine"
    )
    is_local = models.BooleanField(default=False, help_text="It uses this home, with no token.")
    name = models.CharField(max_length=255)
    folder = models.TextField()
    enrolled_at = models.DateTimeField(default=timezone.now)

    heard_at = models.DateTimeField(null=True, blank=True)
    in_touch_since = models.DateTimeField(null=True, blank=True)
    last_number = models.PositiveBigIntegerField(default=0, help_text="Of its last stored event.")
    is_behind = models.BooleanField(default=False, help_text="Later events wait on the machine.")
    has_left = models.BooleanField(default=False, help_text="Its watcher had nothing to do.")
    allow = models.JSONField(default=list, blank=True)
    programs = models.JSONField(default=list, blank=True)

    def __str__(self) -> str:
        return f"{self.name}:{self.folder}"

    @property
    def is_disconnected(self) -> bool:
        return bool(self.token and self.token.revoked_at)

    def is_in_touch(self, now: datetime) -> bool:
        """Whether its watcher is reporting, and has told all that it has."""
        if self.is_behind or self.has_left or not self.heard_at:
            return False
        return now <= self.heard_at + OUT_OF_TOUCH_AFTER


def in_touch(now: datetime, path: str = "") -> models.Q:
    """`Machine.is_in_touch` as a condition. `path` leads to it from another model."""
    return models.Q(
        (f"{path}is_behind", False),
        (f"{path}has_left", False),
        (f"{path}heard_at__gte", now - OUT_OF_TOUCH_AFTER),
    )


class CommandQuerySet(models.QuerySet["Command"]):
    def queued(self) -> Self:
        return self.filter(state=Command.State.QUEUED)

    def pending(self, now: datetime) -> Self:
        return self.queued().filter(expires_at__gt=now)


class Command(models.Model):
    class Action(models.TextChoices):
        STOP = "stop"
        RESUME = "resume"
        START = "start"
        APPROVE = "approve"
        DENY = "deny"

    class State(models.TextChoices):
        QUEUED = "queued"
        DONE = "done"
        FAILED = "failed"
        EXPIRED = "expired"

    machine = models.ForeignKey(Machine, models.CASCADE, related_name="commands", db_index=False)
    run = models.ForeignKey(
        "Run",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="commands",
        help_text="For a start, the run that last held the bead.",
    )
    bead = models.ForeignKey(
        "Bead", models.SET_NULL, null=True, blank=True, related_name="commands"
    )
    action = models.CharField(max_length=8, choices=Action)
    request = models.CharField(max_length=255, blank=True, help_text="To approve or deny.")
    program = models.CharField(max_length=32, blank=True)
    text = models.TextField(blank=True, help_text="A prompt, or why a request is denied.")
    by = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    state = models.CharField(max_length=8, choices=State, default=State.QUEUED)
    settled_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why it failed or expired.")

    objects = CommandQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["machine", "state"], name="command_queue")]

    def __str__(self) -> str:
        return f"{self.get_action_display()} on {self.machine}"
