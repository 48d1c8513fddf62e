"""Advice that was asked for, about a goal, a gap or a looping run."""

from typing import TYPE_CHECKING, Self

from django.db import models
from django.utils import timezone

if TYPE_CHECKING:
    from stalework.models.gaps import Gap
    from stalework.models.goals import Goal
    from stalework.models.runs import Run


class ConsultationQuerySet(models.QuerySet["Consultation"]):
    def needing_person(self) -> Self:
        return self.filter(needs_person())

    def under_way(self) -> Self:
        return self.filter(state__in=Consultation.UNDER_WAY)

    def counted(self) -> Self:
        """Those that use up a step of the ladder: advice given since the goal was last achieved."""
        given = models.Q(use=Consultation.Use.GIVEN) | models.Q(advised_iteration__isnull=False)
        return self.filter(given, resolved=False)

    def unsettled(self) -> Self:
        """Requests for advice that a model or a person still has to act on."""
        asking = models.Q(purpose=Consultation.Purpose.ADVICE, state__in=Consultation.UNDER_WAY)
        return self.filter(asking | needs_person())


class Consultation(models.Model):
    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        WAITING = "waiting", "Waiting for a person"
        ANSWERED = "answered"
        UNPARSED = "unparsed", "Reply needs a reader"
        FAILED = "failed"
        CANCELLED = "cancelled"

    class Purpose(models.TextChoices):
        ADVICE = "advice"
        SUGGESTIONS = "suggestions", "Suggestions for a refined question"
        LOOP = "loop", "Advice for a loop"

    class Use(models.TextChoices):
        """What became of the advice on a goal."""

        HELD = "held", "Waits for a reviewer"
        GIVEN = "given", "Given as guidance"
        WITHDRAWN = "withdrawn"
        DISMISSED = "dismissed"

    class Outcome(models.TextChoices):
        PENDING = "pending", "No iteration since"
        ACHIEVED = "achieved", "Goal achieved"
        CLOSER = "closer", "Closer to the target"
        UNCHANGED = "unchanged", "No closer"
        FARTHER = "farther", "Farther from the target"
        UNMEASURED = "unmeasured", "Not measured"

    UNDER_WAY = (State.QUEUED, State.RUNNING)
    NEEDS_PERSON = (State.WAITING, State.UNPARSED, State.FAILED)
    VOID = (State.FAILED, State.CANCELLED)
    """Nobody gave advice, and nobody is about to."""
    HELPED = (Outcome.ACHIEVED, Outcome.CLOSER)

    project = models.ForeignKey("Project", models.CASCADE, related_name="consultations")
    goal = models.ForeignKey(
        "Goal", models.CASCADE, null=True, blank=True, related_name="consultations"
    )
    gap = models.ForeignKey(
        "Gap", models.CASCADE, null=True, blank=True, related_name="consultations"
    )
    run = models.ForeignKey(
        "Run", models.CASCADE, null=True, blank=True, related_name="consultations"
    )
    purpose = models.CharField(max_length=16, choices=Purpose, default=Purpose.ADVICE)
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
    answered_by = models.CharField(max_length=255, blank=True, help_text="A person or a model.")
    error = models.TextField(blank=True, help_text="Why it failed, or went to a person.")
    imported = models.BooleanField(default=False, help_text="Found in the progress file.")

    tries = models.PositiveSmallIntegerField(default=0, help_text="Since it was last queued.")
    called_at = models.DateTimeField(null=True, blank=True)
    calls = models.PositiveIntegerField(default=0, help_text="On the day of the last call.")
    prompt_tokens = models.PositiveIntegerField(null=True, blank=True)
    reply_tokens = models.PositiveIntegerField(null=True, blank=True)

    use = models.CharField(max_length=16, choices=Use, blank=True)
    superseded = models.BooleanField(
        default=False, db_default=False, help_text="A newer request or newer guidance came first."
    )
    settled_iteration = models.PositiveIntegerField(
        null=True, blank=True, help_text="The goal's iteration when it was given or called off."
    )
    advised_iteration = models.PositiveIntegerField(
        null=True, blank=True, help_text="The goal's iteration when the advice reached its loop."
    )
    value_before = models.JSONField(null=True, blank=True)
    value_after = models.JSONField(null=True, blank=True)
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    subsequent_iterations = models.PositiveIntegerField(default=0)
    retired = models.BooleanField(
        default=False, db_default=False, help_text="No longer guidance, so its outcome is final."
    )
    resolved = models.BooleanField(default=False, help_text="The goal was achieved.")

    objects = ConsultationQuerySet.as_manager()

    def __str__(self) -> str:
        if self.run:
            return f"Consultation on loop {self.iteration} of run {self.run}"
        return f"Consultation on {self.goal or self.gap} at iteration {self.iteration}"

    @property
    def topic(self) -> "Goal | Gap | Run":
        return self.run or self.item

    @property
    def item(self) -> "Goal | Gap":
        item = self.goal or self.gap
        assert item is not None
        return item

    @property
    def needs_person(self) -> bool:
        if self.purpose != self.Purpose.ADVICE:
            return False
        return self.state in self.NEEDS_PERSON or self.use == self.Use.HELD

    @property
    def is_unsettled(self) -> bool:
        return self.state in self.UNDER_WAY or self.needs_person

    @property
    def is_unread(self) -> bool:
        """It was given as guidance, and has not reached the loop."""
        return self.use == self.Use.GIVEN and self.advised_iteration is None


def needs_person(path: str = "") -> models.Q:
    """`Consultation.needs_person` as a condition. `path` leads to it from another model."""
    unanswered = models.Q((f"{path}state__in", Consultation.NEEDS_PERSON))
    unapproved = models.Q((f"{path}use", Consultation.Use.HELD))
    return models.Q((f"{path}purpose", Consultation.Purpose.ADVICE)) & (unanswered | unapproved)
