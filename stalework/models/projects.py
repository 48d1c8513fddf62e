"""A project, and the sources that its facts come from."""

from datetime import datetime
from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from stalework.models.people import Role, User
from stalework.rules.policy import Policy


class ProjectQuerySet(models.QuerySet["Project"]):
    def visible_to(self, user: User, role: str = Role.VIEWER) -> Self:
        """The projects in which `user` has at least `role`."""
        if user.is_superuser:
            return self.all()
        return self.filter(memberships__user=user, memberships__role__in=Role.at_least(role))


class Project(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=120)
    path = models.TextField(blank=True, help_text="The checkout on the server, if there is one.")
    write_back = models.BooleanField(default=False)
    is_demo = models.BooleanField(default=False)
    settings = models.JSONField(default=dict, blank=True)
    file_settings = models.JSONField(default=dict, blank=True, help_text="From stalework.yaml.")
    created_at = models.DateTimeField(default=timezone.now)

    # Kept by the services with narrow updates, so save a project with `update_fields` only.
    revision = models.PositiveBigIntegerField(default=0, help_text="Moves with what pages show.")
    counts = models.JSONField(default=dict, blank=True)
    relations_outdated = models.BooleanField(default=False)
    patrolled_at = models.DateTimeField(null=True, blank=True)
    next_patrol_at = models.DateTimeField(default=timezone.now)
    patrol_error = models.TextField(blank=True)
    watching_since = models.DateTimeField(null=True, blank=True)
    grace_until = models.DateTimeField(null=True, blank=True)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        """The defaults, under the page's settings, under the file's."""
        overrides = self.settings | self.file_settings
        if self.__dict__.get("_overrides") != overrides:
            self._overrides, self._policy = overrides, Policy().overridden(overrides)
        return self._policy


class Source(models.Model):
    """Where one kind of item is read from. `repository` is the checkout that holds the rest."""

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

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    key = models.CharField("part", max_length=16, choices=Part)
    origin = models.TextField(blank=True, help_text="What was read, or looked for.")
    state = models.CharField(max_length=16, choices=State, default=State.ABSENT)
    error = models.TextField(blank=True)
    problems = models.JSONField(default=list, blank=True)
    fingerprint = models.CharField(max_length=255, blank=True)
    item_count = models.PositiveIntegerField(default=0)
    newest_at = models.DateTimeField(null=True, blank=True, help_text="Its newest bead's time.")
    loss_accepted = models.BooleanField(default=False, help_text="Believe the next, smaller read.")
    synced_at = models.DateTimeField(null=True, blank=True)
    read_at = models.DateTimeField(null=True, blank=True, help_text="The last read that worked.")
    period = models.DurationField(null=True, blank=True, help_text="Set if pushed from elsewhere.")
    branch = models.CharField(max_length=255, blank=True)
    committed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_source")]

    def __str__(self) -> str:
        return f"{self.project} {self.key}"

    @property
    def title(self) -> str:
        if self.key == self.Part.REPOSITORY:
            return f"The repository of {self.project}"
        return f"The {self.key} of {self.project}"

    @property
    def is_failing(self) -> bool:
        return self.state in self.FAILING

    def is_late(self, now: datetime) -> bool:
        return bool(self.period and self.synced_at and now > self.synced_at + self.period)
