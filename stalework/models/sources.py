"""The sources that a project's facts come from."""

from datetime import datetime
from typing import Any, ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.text import capfirst

from stalework.repository.formats import find_format
from stalework.repository.formats.base import Format
from stalework.repository.snapshot import LONGEST_FORMAT_NAME


class SourceQuerySet(models.QuerySet["Source"]):
    def repositories(self) -> Self:
        return self.filter(part=Source.Part.REPOSITORY)

    def of_beads(self) -> Self:
        return self.filter(part=Source.Part.BEADS).exclude(state=Source.State.ABSENT)

    def failing(self) -> Self:
        return self.filter(state__in=Source.FAILING)

    def pushed(self) -> Self:
        """Those that a clone elsewhere syncs, and that are late if it stops."""
        return self.exclude(period=None)

    def on_hold(self) -> Self:
        """Those whose items are left as they were. A failing repository holds all of its parts."""
        repository = Source.objects.repositories().failing().filter(project=OuterRef("project"))
        return self.filter(Q(state__in=Source.FAILING) | Exists(repository))


class Source(models.Model):
    """What one format reads in a project. `repository` is the checkout that holds the rest."""

    class Part(models.TextChoices):
        REPOSITORY = "repository"
        BEADS = "beads"
        SPECS = "specs"
        GOALS = "goals"

    class State(models.TextChoices):
        CURRENT = "current"
        ABSENT = "absent", "Nothing to read"
        UNREADABLE = "unreadable"
        EMPTY = "empty", "Suddenly empty"
        TRUNCATED = "truncated", "Cut short"

    FAILING = (State.UNREADABLE, State.EMPTY, State.TRUNCATED)
    kind: ClassVar[str] = "source"

    project = models.ForeignKey("stalework.Project", models.CASCADE, related_name="sources")
    key = models.CharField("format", max_length=LONGEST_FORMAT_NAME)
    part = models.CharField(max_length=16, choices=Part, help_text="The kind of item it yields.")
    origin = models.TextField(blank=True, help_text="What was read, or looked for.")
    state = models.CharField(max_length=16, choices=State, default=State.ABSENT)
    error = models.TextField(blank=True)
    problems = models.JSONField(default=list, blank=True)
    fingerprint = models.CharField(max_length=255, blank=True)
    digest = models.CharField(
        max_length=255, blank=True, help_text="Of the reading that its rows hold."
    )
    item_count = models.PositiveIntegerField(default=0)
    newest_at = models.DateTimeField(null=True, blank=True, help_text="Its newest bead's time.")
    loss_accepted = models.BooleanField(default=False, help_text="Believe the next, smaller read.")
    synced_at = models.DateTimeField(null=True, blank=True)
    read_at = models.DateTimeField(null=True, blank=True, help_text="The last read that worked.")
    period = models.DurationField(null=True, blank=True, help_text="Set if pushed from elsewhere.")
    branch = models.CharField(max_length=255, blank=True)
    committed_at = models.DateTimeField(null=True, blank=True)
    looks = models.JSONField(
        null=True, blank=True, help_text="Where each clone stood when it last looked for work."
    )

    objects = SourceQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_source")]

    def __str__(self) -> str:
        return f"{self.project} {self.key}"

    def save(self, *args: Any, **kwargs: Any) -> None:
        # The repository and the first format of each kind are named after their parts.
        self.part = self.part or self.key
        super().save(*args, **kwargs)

    @property
    def format(self) -> Format[Any] | None:
        """None for the repository, and for a format that only a newer client knows."""
        return find_format(self.key)

    @property
    def label(self) -> str:
        return self.format.label if self.format else self.key

    def get_key_display(self) -> str:
        return str(capfirst(self.label))

    @property
    def title(self) -> str:
        return f"The {self.label} of {self.project}"

    @property
    def item_kind(self) -> str:
        """The `kind` of the model that stores its items."""
        return self.part.removesuffix("s")

    @property
    def is_repository(self) -> bool:
        return self.key == self.Part.REPOSITORY

    @property
    def is_unused(self) -> bool:
        """Its format is no longer in the repository, and is not one whose absence is shown."""
        return self.state == self.State.ABSENT and self.key != self.part

    @property
    def has_shrunk(self) -> bool:
        """It lost so much that a person has to confirm it."""
        return self.state in (self.State.EMPTY, self.State.TRUNCATED)

    @property
    def is_failing(self) -> bool:
        return self.state in self.FAILING

    def is_late(self, now: datetime) -> bool:
        return bool(self.period and self.synced_at and now > self.synced_at + self.period)
