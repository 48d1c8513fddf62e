"""What loops and reviewers send about consultations."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import LONGEST_TEXT, IterationField, KeyField, TextField, WordChoiceField
from stalework.consult.advice import ASSESSMENTS, CONFIDENCES
from stalework.models import Consultation


class ConsultationFlags(serializers.Serializer[Any]):
    stuck_threshold = IterationField(1, default=None, allow_null=True)
    skip_codex = serializers.BooleanField(default=False, help_text="Ask a person, never a model.")
    force = serializers.BooleanField(default=False, help_text="Whatever the ladder says.")
    print_prompt = serializers.BooleanField(default=False, help_text="Only show the prompt.")


class Seen(serializers.Serializer[Any]):
    version = IterationField(
        default=None, allow_null=True, help_text="409 if the goal or gap has moved on."
    )


class ConsultationAnswer(Seen):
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


class ConsultationDecision(Seen):
    action = serializers.ChoiceField(["retry", "pass", "cancel", "approve", "dismiss"])


class ConsultationQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Consultation.State.choices, required=False)
    goal = KeyField(source="goal__key", required=False)
