"""A project."""

from typing import Self

import msgspec
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone

from stalework.models.people import Role, User
from stalework.models.sources import Source as Source
from stalework.rules.incidents import Incident
from stalework.rules.policy import Policy, find_faults

_DEFAULTS = Policy()


class ProjectQuerySet(models.QuerySet["Project"]):
    def visible_to(self, user: User, role: str = Role.VIEWER) -> Self:
        """The projects in which `user` has at least `role`."""
        if user.is_superuser:
            return self.all()
        return self.filter(memberships__user=user, memberships__role__in=Role.at_least(role))

    def touch(self, **values: object) -> None:
        """Store `values`, and have the open pages refresh."""
        self.update(revision=models.F("revision") + 1, **values)


class Project(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=120)
    path = models.TextField(blank=True, help_text="The checkout on the server, if there is one.")
    environment = models.JSONField(
        default=dict,
        blank=True,
        help_text="The variables, given with `path`, that say where its work is.",
    )
    write_back = models.BooleanField(default=False)
    is_demo = models.BooleanField(default=False)
    settings = models.JSONField(default=dict, blank=True)
    file_settings = models.JSONField(default=dict, blank=True, help_text="From stalework.yaml.")
    created_at = models.DateTimeField(default=timezone.now)

    # Kept by the services with narrow updates, so save a project with `update_fields` only.
    revision = models.PositiveBigIntegerField(default=0, help_text="Moves with what pages show.")
    counts = models.JSONField(default=dict, blank=True)
    stored_incidents = models.JSONField(default=list, blank=True, editable=False)
    relations_outdated = models.BooleanField(default=False)
    patrolled_at = models.DateTimeField(null=True, blank=True)
    next_patrol_at = models.DateTimeField(default=timezone.now)
    watched_until = models.DateTimeField(null=True, blank=True, help_text="By `sync --watch`.")
    patrol_error = models.TextField(blank=True)
    watching_since = models.DateTimeField(null=True, blank=True)
    grace_until = models.DateTimeField(null=True, blank=True)
    replay = models.JSONField(default=dict, blank=True, help_text="The latest, of its history.")
    next_replay_at = models.DateTimeField(default=timezone.now)

    objects = ProjectQuerySet.as_manager()

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name

    @property
    def policy(self) -> Policy:
        """The defaults, under the page's settings, under the file's."""
        overrides = self.settings | self.file_settings
        if not overrides:
            return _DEFAULTS
        if self.__dict__.get("_overrides") != overrides:
            unusable = self.unusable_settings
            usable = {key: value for key, value in overrides.items() if key not in unusable}
            self._overrides, self._policy = overrides, _DEFAULTS.overridden(usable)
        return self._policy

    @property
    def incidents(self) -> list[Incident]:
        return msgspec.convert(self.stored_incidents, list[Incident])

    def incident(self, key: str) -> Incident | None:
        return next((each for each in self.incidents if each.key == key), None)

    @property
    def unusable_settings(self) -> dict[str, str]:
        """Stored keys that are passed over, such as another version's, each with the reason."""
        return find_faults(self.settings | self.file_settings)

    def clean(self) -> None:
        """No constraint says this, since 0.1.0 stored names that differ only in case."""
        twin = Project.objects.filter(slug__iexact=self.slug).exclude(slug=self.slug).first()
        if twin and self._state.adding:
            raise ValidationError({"slug": f"The project {twin.slug} already has this name."})
