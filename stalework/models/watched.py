"""What gaps, goals and beads have in common, and how other rows point at them."""

from datetime import datetime
from typing import Any, ClassVar, Self, TypeVar

from django.db import models
from django.utils import timezone

from stalework.rules.verdict import Level, Severity

LEVELS = [(level.value, level.name.capitalize()) for level in Level]
SEVERITIES = [(severity.value, severity.name.capitalize()) for severity in Severity]


Row = TypeVar("Row", bound=models.Model)


class ReadQuerySet(models.QuerySet[Row]):
    """Rows that a source can stop listing."""

    def present(self) -> Self:
        return self.filter(gone_at=None)


class WatchedQuerySet(ReadQuerySet[Row]):
    def stale(self) -> Self:
        return self.filter(level=Level.STALE)

    def flagged(self) -> Self:
        return self.filter(level__in=(Level.STALE, Level.WARNING))

    def due(self, now: datetime) -> Self:
        return self.filter(due_at__lte=now)


class Watched(models.Model):
    """An item with a verdict. Without a `source` it was entered here, and changes apply at once."""

    kind: ClassVar[str]

    project = models.ForeignKey("stalework.Project", models.CASCADE, related_name="%(class)ss")
    source = models.ForeignKey(
        "stalework.Source",
        models.RESTRICT,
        null=True,
        blank=True,
        related_name="%(class)ss",
        db_index=False,
    )
    key = models.CharField("id", max_length=255)
    version = models.PositiveIntegerField(default=1, help_text="Moves with each decision.")
    noticed_at = models.DateTimeField(
        default=timezone.now, editable=False, help_text="When Stalework first saw it."
    )
    gone_at = models.DateTimeField(null=True, blank=True)

    level = models.CharField(max_length=8, choices=LEVELS, default=Level.OK.value)
    reason = models.TextField(blank=True)
    detail = models.TextField(
        blank=True, help_text="The reason without the idle time, if it differs."
    )
    cause = models.CharField(max_length=32, blank=True)
    stalled_since = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(
        null=True, blank=True, default=timezone.now, help_text="When the patrol next looks at it."
    )

    class Meta:
        abstract = True


class AboutQuerySet(models.QuerySet[Row]):
    def about(self, *items: Any) -> Self:
        """The rows about these items, which are of one kind."""
        if not items:
            return self.none()
        found = self.filter(**{f"{items[0].kind}__in": [item.pk for item in items]})
        # A row about a bead may name the run that holds it.
        return found.filter(kind="run") if items[0].kind == "run" else found


class About(models.Model):
    """A row about one item. It outlives the item, so it also keeps the item's kind and id."""

    kind = models.CharField(max_length=16, blank=True)
    subject = models.CharField(max_length=255, blank=True)
    gap = models.ForeignKey("stalework.Gap", models.SET_NULL, null=True, blank=True)
    goal = models.ForeignKey("stalework.Goal", models.SET_NULL, null=True, blank=True)
    bead = models.ForeignKey("stalework.Bead", models.SET_NULL, null=True, blank=True)
    spec = models.ForeignKey("stalework.Spec", models.SET_NULL, null=True, blank=True)
    source = models.ForeignKey("stalework.Source", models.SET_NULL, null=True, blank=True)
    agent = models.ForeignKey("stalework.Agent", models.SET_NULL, null=True, blank=True)
    run = models.ForeignKey("stalework.Run", models.SET_NULL, null=True, blank=True)
    """Its item, or else the run that holds its bead."""

    class Meta:
        abstract = True

    @property
    def item(self) -> Any:
        return getattr(self, self.kind, None)


def about(item: Any) -> dict[str, Any]:
    """The fields that make an `About` row point at `item`, which may be a project."""
    if not hasattr(item, "kind"):
        return {"project_id": item.pk}
    return {"project_id": item.project_id, "kind": item.kind, "subject": item.key, item.kind: item}
