"""Something stalled that a person has to look at."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any, Self

from django.db import connection, models
from django.db.models.expressions import RawSQL
from django.utils import timezone

from stalework.models.carriers import CARRIERS, ending
from stalework.models.watched import SEVERITIES, About, AboutQuerySet
from stalework.rules.policy import AlertPolicy
from stalework.rules.verdict import Severity

PROJECT = "project"
KINDS = ("gap", "goal", "bead", "source", "agent", "run", PROJECT)
UNRESOLVED = models.Q(resolved_at=None)
BACKLOG = "backlog"
"""The bundle of what had long been stalled when Stalework first saw it."""
UNDER_WAY = "under_way"
"""The standing of an open escalation whose decision is on its way. It is never stored."""


@dataclass(frozen=True)
class UnderWay:
    carrier: str
    what: str
    by: str
    since: datetime | None
    until: datetime


class EscalationQuerySet(AboutQuerySet["Escalation"]):
    def unresolved(self) -> Self:
        return self.filter(UNRESOLVED)

    def open(self, now: datetime | None = None) -> Self:
        """Those that wait for a person now."""
        return self.filter(~_is_under_way(now), state=Escalation.State.OPEN)

    def under_way(self, now: datetime | None = None) -> Self:
        return self.filter(_is_under_way(now))

    def in_standing(self, standing: str, now: datetime | None = None) -> Self:
        if standing == UNDER_WAY:
            return self.under_way(now)
        return self.open(now) if standing == Escalation.State.OPEN else self.filter(state=standing)

    def with_standing(self, now: datetime | None = None) -> Self:
        """Adds `standing`: the state, or `UNDER_WAY`."""
        derived = models.When(_is_under_way(now), then=models.Value(UNDER_WAY))
        return self.annotate(standing=models.Case(derived, default="state"))

    def with_items(self) -> Self:
        """By a join, since SQLite refuses to prefetch more than a thousand different ones."""
        return self.select_related("bead", "gap", "goal").prefetch_related("bead__project")

    def with_carrier(self) -> Self:
        return self.select_related("change", "message", "consultation", "command")

    def retime(self, policy: AlertPolicy) -> None:
        """Set when each is next reminded or lapses, by the settings as they are now."""
        timed, since = self.filter(timed_from__isnull=False), models.F("timed_from")
        timed.filter(state=Escalation.State.ACKNOWLEDGED).update(due_at=since + policy.lapse_after)
        timed.filter(state=Escalation.State.OPEN).update(due_at=_reminder(since, policy))

    def mark_told(self, policy: AlertPolicy, now: datetime) -> None:
        """The wait for a reminder begins, for those that are open."""
        opened = self.filter(state=Escalation.State.OPEN)
        opened.update(timed_from=now, due_at=_reminder(now, policy))

    def past_carrier(self, now: datetime) -> Self:
        """Those whose carrier has ended or is overdue, with the key of its `ending`, if any."""
        carried = Escalation.objects.filter(carried_at__isnull=False).values("pk")
        found = self.filter(pk__in=carried)
        if not found.exists():  # Building the rest of the query takes many times longer.
            return self.none()
        found = found.annotate(ending=ending(successions=True))
        return found.filter(models.Q(ending__gt="") | models.Q(carried_until__lte=now))


def _reminder(since: models.F | datetime, policy: AlertPolicy) -> models.Case:
    is_reminded = models.Q(severity__lt=Severity.LOW, reminders__lt=policy.max_reminders)
    when = models.When(is_reminded & ~models.Q(bundle=BACKLOG), then=since + policy.remind_after)
    return models.Case(when, output_field=models.DateTimeField())


def _is_under_way(now: datetime | None) -> models.Q:
    """A list of keys, so that the inbox still reads all other rows from its index alone."""
    sql, params = _not_ended()
    moment = connection.ops.adapt_datetimefield_value(now or timezone.now())
    in_time = f"SELECT pk FROM ({sql}) AS going WHERE carried_until > %s"
    return models.Q(pk__in=RawSQL(in_time, (*params, moment)))


@cache
def _not_ended() -> tuple[str, tuple[Any, ...]]:
    """Compiled once, since that takes many times longer than running it."""
    carried = Escalation.objects.filter(carried_until__isnull=False)
    going = carried.alias(ending=ending(successions=False)).filter(ending="")
    return going.values("pk", "carried_until").query.sql_with_params()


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
    bundle = models.CharField(
        max_length=32,
        blank=True,
        help_text="`backlog`, or the key of an incident. Those of one bundle share a row.",
    )
    severity = models.PositiveSmallIntegerField(choices=SEVERITIES)
    reason = models.TextField()
    detail = models.TextField(
        blank=True, help_text="The reason without the idle time, if it differs."
    )
    cause = models.CharField(max_length=32)
    question_number = models.PositiveIntegerField(default=0, help_text="The waiting agent's.")
    holds_up = models.PositiveIntegerField(default=0)
    stalled_since = models.DateTimeField()
    suggestion = models.CharField(max_length=16, blank=True, help_text="The proposed decision.")
    suggestion_reason = models.TextField(blank=True)
    suggested_assignee = models.CharField(max_length=255, blank=True)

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
    timed_from = models.DateTimeField(
        null=True, blank=True, help_text="When it was last mailed, or acknowledged."
    )
    version = models.PositiveIntegerField(default=1)

    # The decision that a person made last. `carriers.py` says whether it is still under way.
    carrier = models.CharField(max_length=16, blank=True)
    change = models.ForeignKey(
        "Change", models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    message = models.ForeignKey(
        "Message", models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    consultation = models.ForeignKey(
        "Consultation", models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    command = models.ForeignKey(
        "Command", models.SET_NULL, null=True, blank=True, related_name="+", db_index=False
    )
    carried_by = models.CharField("decided by", max_length=255, blank=True)
    carried_at = models.DateTimeField(null=True, blank=True)
    carried_until = models.DateTimeField(
        null=True, blank=True, help_text="Its deadline. Empty once it is back, or put off."
    )
    carried_to_iteration = models.PositiveIntegerField(
        null=True, blank=True, help_text="By which a goal's guidance has had its chance."
    )
    came_back = models.TextField(blank=True, help_text="Why the last decision did not settle it.")

    objects = EscalationQuerySet.as_manager()

    class Meta:
        constraints = [
            *(
                models.UniqueConstraint(
                    fields=[kind], condition=UNRESOLVED, name=f"one_escalation_per_{kind}"
                )
                for kind in KINDS
                if kind not in ("run", PROJECT)
            ),
            # Each bead that a run holds may have one too, which names the run.
            models.UniqueConstraint(
                fields=["run"],
                condition=UNRESOLVED & models.Q(kind="run"),
                name="one_escalation_per_run",
            ),
            models.UniqueConstraint(
                fields=["project"],
                condition=UNRESOLVED & models.Q(kind=PROJECT),
                name="one_escalation_per_project",
            ),
        ]
        indexes = [
            models.Index(fields=["project", "due_at"], name="escalation_due"),
            # Holds all that the inbox needs to group and rank, so that it reads no other rows.
            models.Index(
                fields=[
                    *("project", "state", "bundle", "holder"),
                    *("severity", "-holds_up", "stalled_since", "suggestion", "cause"),
                ],
                name="escalation_row",
            ),
            models.Index(fields=["project", "opened_at", "bundle"], name="escalation_opened"),
            models.Index(
                fields=["project", "resolved_at"],
                condition=models.Q(resolved_at__isnull=False),
                name="escalation_resolved",
            ),
            models.Index(
                fields=["project", "decided_at"],
                condition=models.Q(decided_at__isnull=False),
                name="escalation_decided",
            ),
            models.Index(
                fields=["project", "state", "severity", "-holds_up", "stalled_since"],
                name="escalation_rank",
            ),
            models.Index(
                fields=["carried_at"],
                condition=models.Q(carried_at__isnull=False),
                name="escalation_carried",
            ),
            # Without these, deleting one message or command reads every escalation.
            *(
                models.Index(
                    fields=[name],
                    condition=models.Q(**{f"{name}__isnull": False}),
                    name=f"escalation_{name}",
                )
                for name in ("message", "command")
            ),
            models.Index(
                fields=["carried_until"],
                condition=models.Q(carried_until__isnull=False),
                name="escalation_deadline",
            ),
        ]

    def __str__(self) -> str:
        return f"Escalation of {self.kind} {self.subject}"

    @property
    def under_way(self) -> UnderWay | None:
        """It costs queries, unless the row was read `with_standing` and `with_carrier`."""
        if not self.carried_until:
            return None
        if standing := getattr(self, "standing", None):
            is_under_way = standing == UNDER_WAY
        else:
            is_under_way = Escalation.objects.filter(pk=self.pk).under_way().exists()
        if not is_under_way:
            return None
        what = CARRIERS[self.carrier].what.format(e=self)
        return UnderWay(self.carrier, what, self.carried_by, self.carried_at, self.carried_until)

    def next_reminder(self, policy: AlertPolicy, now: datetime) -> datetime | None:
        is_reminded = self.severity < Severity.LOW and self.reminders < policy.max_reminders
        return now + policy.remind_after if is_reminded and not self.in_backlog else None

    @property
    def in_backlog(self) -> bool:
        return self.bundle == BACKLOG

    @property
    def incident_key(self) -> str:
        return "" if self.in_backlog else self.bundle

    @property
    def full_reason(self) -> str:
        return explain(self.came_back, self.reason)


def explain(came_back: str, reason: str) -> str:
    """Why it is back, if it is, and then why it is stalled."""
    return f"{came_back.rstrip('. ')}. {reason}" if came_back else reason
