"""Whoever holds beads, what they last reported, and their mailbox."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from stalework.rules.liveness import HEARTBEAT_STATES, Holder

STATES = [(state, state.capitalize()) for state in HEARTBEAT_STATES]
UNSAID = "It did not say what it waits for."


class Agent(models.Model):
    kind: ClassVar[str] = "agent"

    project = models.ForeignKey("Project", models.CASCADE, related_name="agents")
    name = models.CharField(max_length=255)
    is_person = models.BooleanField("person", default=False)
    is_backup = models.BooleanField("backup", default=False)
    is_orchestrator = models.BooleanField("orchestrator", default=False)

    runs = models.JSONField(default=list, blank=True)
    state = models.CharField(max_length=16, choices=STATES, blank=True)
    state_since = models.DateTimeField(null=True, blank=True)
    question_number = models.PositiveIntegerField(default=0, help_text="Moves with each question.")
    left_question = models.TextField(blank=True, help_text="It exited without an answer to this.")
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    paused_until = models.DateTimeField(null=True, blank=True)
    bead_key = models.CharField("bead", max_length=255, blank=True)
    note = models.TextField(blank=True)
    branch = models.CharField(max_length=255, blank=True)
    unpushed = models.BooleanField(default=False)
    through_site = models.BooleanField(
        default=False, help_text="Its last heartbeat needed the site to be up."
    )

    probe = models.CharField(max_length=8, blank=True)
    probe_error = models.TextField(blank=True)
    probe_since = models.DateTimeField(null=True, blank=True)
    probed_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_agent")]

    def __str__(self) -> str:
        return self.name

    @property
    def key(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.name

    @property
    def question(self) -> str:
        """What it wants a person to answer, if anything."""
        return (self.note or UNSAID) if self.state == "waiting" else self.left_question

    @property
    def open_question_number(self) -> int:
        """0 while it asks nothing."""
        return self.question_number if self.question else 0

    def replies(self) -> "MessageQuerySet":
        """To its latest question. A run under its name numbers its questions by itself."""
        return Message.objects.filter(agent=self, run=None, question_number=self.question_number)

    def holder(self) -> Holder:
        return Holder(
            name=self.name,
            is_person=self.is_person,
            state=self.state,
            question_number=self.question_number,
            left_question=self.left_question,
            heartbeat_at=self.heartbeat_at,
            paused_until=self.paused_until,
            note=self.note,
            bead=self.bead_key,
            branch=self.branch,
            unpushed=self.unpushed,
            probe=self.probe,
            probed_at=self.probed_at,
        )


class Heartbeat(models.Model):
    """A heartbeat that brought news. One that repeats the last only moves the agent's time."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="heartbeats")
    at = models.DateTimeField(db_index=True)
    run = models.CharField(max_length=255, blank=True)
    state = models.CharField(max_length=16, choices=STATES)
    bead_key = models.CharField("bead", max_length=255, blank=True)
    note = models.TextField(blank=True)
    ignored = models.BooleanField(default=False, help_text="It was not the current run's.")

    def __str__(self) -> str:
        return f"{self.agent} {self.state}"


class Shift(models.Model):
    """A time for which one process of the site was there to take heartbeats."""

    since = models.DateTimeField()
    until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Listening since {self.since}"


class MessageQuerySet(models.QuerySet["Message"]):
    def queued(self) -> Self:
        return self.filter(state=Message.State.QUEUED)


class Message(models.Model):
    class Kind(models.TextChoices):
        PING = "ping"
        REPLY = "reply"
        NOTICE = "notice"
        HANDOVER = "handover", "Hand-over"
        GUIDANCE = "guidance"

    class State(models.TextChoices):
        QUEUED = "queued"
        DELIVERED = "delivered"
        ANSWERED = "answered"

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="messages", db_index=False)
    run = models.ForeignKey(
        "Run",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="messages",
        help_text="The one run that it is for. Only that run's machine is given it.",
    )
    bead = models.ForeignKey(
        "Bead", models.SET_NULL, null=True, blank=True, related_name="messages"
    )
    kind = models.CharField(max_length=16, choices=Kind)
    text = models.TextField()
    question = models.TextField(blank=True, help_text="The one that this replies to.")
    question_number = models.PositiveIntegerField(null=True, blank=True)
    outdated = models.BooleanField(
        default=False, help_text="The agent asked another question before it read this reply."
    )
    by = models.CharField(max_length=255)
    at = models.DateTimeField(default=timezone.now)
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    delivered_at = models.DateTimeField(null=True, blank=True)
    acted_at = models.DateTimeField(
        null=True, blank=True, help_text="Its run's first activity after delivery."
    )
    answer = models.TextField(blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    error = models.TextField(blank=True, help_text="Why the ping command last failed.")

    objects = MessageQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["agent", "state"], name="message_mailbox")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} to {self.agent}"

    @property
    def wording(self) -> str:
        """For the agent. One that reads only the text must not take an old "Yes" for a new one."""
        if not self.outdated:
            return self.text
        about = (
            f'This replies to "{self.question}"' if self.question else "This was written earlier"
        )
        return f"{about}, and does not answer your latest question: {self.text}"
