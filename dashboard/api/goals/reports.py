"""What loops and reviewers send about goals."""

import math
import re
from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.fields import LONGEST_TEXT, KeyField, TextField, TimeField, WordChoiceField
from stalework.consult.advice import ASSESSMENTS, CONFIDENCES
from stalework.models import Consultation
from stalework.models.watched import LEVELS
from stalework.rules.goals import RESULTS, Measure

MOST_ITERATIONS = 1_000_000
LONGEST_MEASURE = 255


def _plain(number: float) -> float:
    """9 and not 9.0, which a shell could not compare."""
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _optional_text() -> serializers.CharField:
    """Left out, it keeps what was there."""
    return serializers.CharField(required=False, allow_blank=True, max_length=LONGEST_TEXT)


def _count(least: int = 0, **options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=least, max_value=MOST_ITERATIONS, **options)


class WordField(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{"max_length": 100, "allow_blank": True} | options)

    def to_internal_value(self, data: Any) -> str:
        return re.sub(r"[ -]", "_", super().to_internal_value(data).lower())


@extend_schema_field({"oneOf": [{"type": "number"}, {"type": "string"}]})
class MeasureField(serializers.Field[Measure | None, Any, Measure, Any]):
    """A number, also one that a shell sent as text, or any other short text."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{"required": False, "allow_null": True} | options)

    def to_internal_value(self, data: Any) -> Measure | None:
        if isinstance(data, bool):
            return str(data).lower()
        if not isinstance(data, int | float | str) or len(str(data)) > LONGEST_MEASURE:
            message = f"Give a number, or text of at most {LONGEST_MEASURE} characters."
            raise serializers.ValidationError(message)
        try:
            number = float(data)
        except ValueError:
            return str(data).strip() or None
        if not math.isfinite(number):
            raise serializers.ValidationError("The number must be finite.")
        return _plain(number)

    def to_representation(self, value: Measure | None) -> Any:
        return _plain(value) if isinstance(value, float) else value


class FiveWhys(serializers.Serializer[Any]):
    iteration = _count(default=None, allow_null=True)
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
    iteration = _count(1, default=None, allow_null=True, help_text="The next one, if left out.")
    agent = KeyField(default="", allow_blank=True, help_text="Gets guidance in its mailbox.")


class GoalIteration(serializers.Serializer[Any]):
    number = _count()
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
    iteration = _count(
        required=False, help_text="With a lower one than before, only `iterations` is taken."
    )
    iterations = serializers.ListField(child=GoalIteration(), default=list, max_length=1000)


class GoalDecision(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["rediscover", "continue", "defer", "resume"])
    note = TextField(help_text="Needed to defer.")
    version = _count(default=None, allow_null=True, help_text="409 if the goal has moved on.")


class GuidanceEdit(serializers.Serializer[Any]):
    approach = serializers.CharField(max_length=LONGEST_TEXT)
    steps = serializers.ListField(child=TextField(), default=list, max_length=100)
    pattern = TextField()
    version = _count(default=None, allow_null=True, help_text="409 if the goal has moved on.")


class ConsultationFlags(serializers.Serializer[Any]):
    stuck_threshold = _count(1, default=None, allow_null=True)
    skip_codex = serializers.BooleanField(default=False, help_text="Ask a person, never a model.")
    force = serializers.BooleanField(default=False, help_text="Whatever the ladder says.")
    print_prompt = serializers.BooleanField(default=False, help_text="Only show the prompt.")


class ConsultationAnswer(serializers.Serializer[Any]):
    """Each text is Markdown."""

    assessment = WordChoiceField(ASSESSMENTS, default="", allow_blank=True)
    diagnosis = TextField()
    root_cause = TextField()
    approach = serializers.CharField(max_length=LONGEST_TEXT)
    why_it_works = TextField()
    why_failed = TextField()
    steps = serializers.ListField(child=TextField(), default=list, max_length=100)
    pattern = TextField()
    pattern_use = TextField()
    architecture = TextField()
    constraints = TextField()
    confidence = WordChoiceField(CONFIDENCES)
    rationale = TextField()
    risks = serializers.ListField(child=TextField(), default=list, max_length=100)


class ConsultationDecision(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["retry", "pass", "cancel", "approve", "dismiss"])


class GoalQuery(serializers.Serializer[Any]):
    level = serializers.ChoiceField(LEVELS, required=False)


class ConsultationQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Consultation.State.choices, required=False)
    goal = KeyField(source="goal__key", required=False)
