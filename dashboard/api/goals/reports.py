"""What loops and reviewers send about goals."""

import re
from typing import Any

from rest_framework import serializers

from dashboard.api.fields import (
    LONGEST_TEXT,
    IterationField,
    KeyField,
    MeasureField,
    TextField,
    TimeField,
    WordChoiceField,
)
from stalework.models.watched import LEVELS
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.goals import RESULTS
from stalework.rules.measures import Direction


def storable(key: str) -> str:
    if len(key) > LONGEST_KEY or not key.strip() or not key.isprintable():
        raise serializers.ValidationError({"id": [f"Use 1 to {LONGEST_KEY} printable characters."]})
    return key


def _optional_text() -> serializers.CharField:
    """Left out, it keeps what was there."""
    return serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_TEXT)


class WordField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": 100, "allow_blank": True} | options)

    def to_internal_value(self, data: Any) -> str:
        return re.sub(r"[ -]", "_", super().to_internal_value(data).lower())


class FiveWhys(serializers.Serializer[Any]):
    iteration = IterationField(default=None, allow_null=True)
    perspective = WordField(default="", help_text="Such as security, architecture or resilience.")
    problem = TextField()
    root_cause = TextField()
    fix_plan = TextField()


class Snippet(serializers.Serializer[Any]):
    path = TextField()
    language = KeyField(default="", allow_blank=True)
    code = serializers.CharField(max_length=LONGEST_TEXT, trim_whitespace=False)


class GoalFacts(serializers.Serializer[Any]):
    summary = _optional_text()
    severity = WordField(source="source_severity", required=False)
    command = _optional_text()
    target = MeasureField()
    direction = WordChoiceField(
        [each.value for each in Direction],
        required=False,
        allow_blank=True,
        help_text="Which values are better. Without it, that is inferred.",
    )
    five_whys = serializers.ListField(child=FiveWhys(), required=False, max_length=20)
    convergence = WordField(required=False, help_text="converged, partial or diverged.")
    blockers = _optional_text()
    snippets = serializers.ListField(child=Snippet(), required=False, max_length=20)


class GoalAttempt(GoalFacts):
    """One iteration. A fact about the goal that is left out keeps its value."""

    result = WordChoiceField(RESULTS, help_text="`achieved` ends the goal.")
    value = MeasureField(default=None)
    approach = TextField()
    why = TextField(help_text="Why it failed.")
    iteration = IterationField(
        1, default=None, allow_null=True, help_text="The next one, if left out."
    )
    agent = KeyField(default="", allow_blank=True, help_text="Gets guidance in its mailbox.")


class GoalIteration(serializers.Serializer[Any]):
    number = IterationField()
    result = WordChoiceField(RESULTS, required=False, allow_blank=True)
    value = MeasureField()
    approach = _optional_text()
    why = _optional_text()
    files = serializers.ListField(child=TextField(), required=False, max_length=1000)
    at = TimeField(required=False)


class GoalReport(GoalFacts):
    """A goal as its loop sees it. What is left out keeps its value."""

    status = WordField(source="source_status", required=False)
    current = MeasureField()
    iteration = IterationField(
        required=False, help_text="With a lower one than before, only `iterations` is taken."
    )
    iterations = serializers.ListField(child=GoalIteration(), default=list, max_length=1000)


class GoalDecision(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["rediscover", "continue", "defer", "resume", "stop"])
    note = TextField(help_text="Needed to defer.")
    version = IterationField(
        default=None, allow_null=True, help_text="409 if the goal has moved on."
    )


class GuidanceEdit(serializers.Serializer[Any]):
    approach = serializers.CharField(max_length=LONGEST_TEXT)
    steps = serializers.ListField(child=TextField(), default=list, max_length=100)
    pattern = TextField()
    version = IterationField(
        default=None, allow_null=True, help_text="409 if the goal has moved on."
    )


class GoalQuery(serializers.Serializer[Any]):
    level = serializers.ChoiceField(LEVELS, required=False)
