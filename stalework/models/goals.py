"""Fix loops and their iterations."""

from django.db import models

from stalework.models.watched import Watched, WatchedQuerySet
from stalework.rules.goals import ACHIEVED_STATUSES, ENDED_STATUSES, GoalState, goal_severity
from stalework.rules.measures import Direction
from stalework.rules.verdict import Severity

REDISCOVERY_SOURCE = "rediscovery"


class GoalQuerySet(WatchedQuerySet["Goal"]):
    pass


class Goal(Watched):
    kind = "goal"

    summary = models.TextField(blank=True)
    source_severity = models.CharField("severity", max_length=255, blank=True)
    source_status = models.CharField("status", max_length=255, blank=True)
    command = models.TextField("detection command", blank=True, help_text="Shown, never run.")
    target = models.JSONField(null=True, blank=True)
    direction = models.CharField(
        max_length=16,
        blank=True,
        choices=[(each.value, f"{each.capitalize()} is better") for each in Direction],
        help_text="Left empty, it is inferred from the target and the values.",
    )
    unmet = models.BooleanField(
        default=False, help_text="Its loop measured that the target is missed."
    )
    checkpoint = models.TextField(
        blank=True, help_text="What its loop has asked a person, and waits for."
    )
    current = models.JSONField(null=True, blank=True)
    iteration = models.PositiveIntegerField(default=0)
    last_iteration_at = models.DateTimeField(null=True, blank=True)
    five_whys = models.JSONField(default=list, blank=True)
    convergence = models.CharField(max_length=255, blank=True)
    blockers = models.TextField(blank=True)
    snippets = models.JSONField(default=list, blank=True)
    goal_path = models.TextField(blank=True)
    progress_path = models.TextField(blank=True)
    digest = models.CharField(max_length=32, blank=True)
    reporter = models.ForeignKey(
        "Agent", models.SET_NULL, null=True, blank=True, help_text="Who last reported an attempt."
    )

    running_at = models.DateTimeField(
        null=True,
        blank=True,
        help_text="When its loop last showed that it runs. Empty once that has ended or was "
        "interrupted, and the goal is then never quiet.",
    )
    runner = models.CharField(
        max_length=255,
        blank=True,
        default="",
        db_default="",
        help_text="Where `stalework loop` runs it, until that ends.",
    )

    # Of a loop that is read from its own files. `GoalFacts` says what each means.
    gauge = models.CharField(max_length=16, blank=True)
    metric = models.CharField(max_length=255, blank=True)
    edition = models.CharField(max_length=32, blank=True)
    edition_seen_at = models.DateTimeField(null=True, blank=True)
    progress_iteration = models.PositiveIntegerField(default=0)
    progress_mark = models.CharField(max_length=32, blank=True)
    folder = models.TextField(blank=True)
    advice_note = models.TextField(blank=True)
    can_stop = models.BooleanField(default=False)

    # What reviewers and consultants decided.
    guidance = models.JSONField("next fix guidance", null=True, blank=True)
    guidance_read_iteration = models.PositiveIntegerField(
        null=True, blank=True, help_text="The iteration at which the guidance reached the loop."
    )
    guidance_message = models.ForeignKey(
        "Message", models.SET_NULL, null=True, blank=True, related_name="+"
    )
    advice_digest = models.CharField(
        max_length=32, blank=True, help_text="Of the advice last sent to the progress file."
    )
    deferred_at = models.DateTimeField(null=True, blank=True)
    deferred_iteration = models.PositiveIntegerField(default=0)
    stopped_by = models.CharField(
        max_length=255,
        blank=True,
        default="",
        db_default="",
        help_text="Makes the deferral a Stop, which lasts only until its loop is started again.",
    )
    restart_iteration = models.PositiveIntegerField(default=0)
    restarted_at = models.DateTimeField(null=True, blank=True)

    pattern = models.CharField(max_length=16, blank=True)
    gist = models.CharField(
        max_length=32, blank=True, help_text="A digest of what there is to decide, if anything."
    )

    objects = GoalQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_goal")]
        indexes = [
            models.Index(fields=["project", "due_at"], name="goal_due"),
            models.Index(fields=["project", "level", "stalled_since"], name="goal_level"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def title(self) -> str:
        return self.summary or self.key

    @property
    def severity(self) -> Severity:
        return goal_severity(self.source_severity)

    @property
    def status(self) -> str:
        return "deferred" if self.deferred_at else self.source_status

    @property
    def is_stopped(self) -> bool:
        return bool(self.deferred_at and self.stopped_by)

    @property
    def has_unread_rediscovery(self) -> bool:
        is_sent = (self.guidance or {}).get("source") == REDISCOVERY_SOURCE
        return is_sent and self.restarted_at is not None and self.guidance_read_iteration is None

    @property
    def has_ended(self) -> bool:
        return bool(self.gone_at) or self.status in ENDED_STATUSES

    @property
    def is_achieved(self) -> bool:
        return self.status in ACHIEVED_STATUSES

    def state(self) -> GoalState:
        is_overruled = self.deferred_at and self.source_status not in ENDED_STATUSES
        return GoalState.after(
            self.iterations.all(),
            status=self.status,
            iteration=self.iteration,
            target=self.target,
            last_iteration_at=self.last_iteration_at,
            restart_iteration=self.restart_iteration,
            restarted_at=self.restarted_at,
            direction=self.direction,
            current=self.current,
            unmet=self.unmet,
            blockers=self.blockers,
            checkpoint=self.checkpoint,
            paused_until=self.reporter.paused_until if self.reporter else None,
            deferred_iteration=self.deferred_iteration if is_overruled else None,
            running_at=self.running_at,
            gauge=self.gauge,
            progress_iteration=self.progress_iteration,
            first_seen_at=self.edition_seen_at,
        )


class Iteration(models.Model):
    goal = models.ForeignKey(Goal, models.CASCADE, related_name="iterations")
    number = models.PositiveIntegerField()
    result = models.CharField(max_length=255, blank=True)
    value = models.JSONField(null=True, blank=True)
    approach = models.TextField(blank=True)
    why = models.TextField("why it failed", blank=True)
    files = models.JSONField(default=list, blank=True)
    at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["goal", "number"], name="one_iteration")]

    def __str__(self) -> str:
        return f"Iteration {self.number}"
