"""Goals and consultations as the API shows them."""

from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from dashboard.api.consultations.serializers import ConsultationSerializer
from dashboard.api.fields import MeasureField, SeverityField, TimeField
from dashboard.api.goals.reports import FiveWhys, Snippet
from stalework.models import Goal, Iteration
from stalework.queries.pacing import pace_of
from stalework.rules.verdict import Level


class GuidanceSerializer(serializers.Serializer[Any]):
    approach = serializers.CharField()
    steps = serializers.ListField(child=serializers.CharField())
    pattern = serializers.CharField()
    root_cause = serializers.CharField(required=False)
    risks = serializers.ListField(child=serializers.CharField(), required=False)
    confidence = serializers.CharField(required=False)
    consultation = serializers.IntegerField(required=False)
    edited_by = serializers.CharField(required=False)

    def get_fields(self) -> dict[str, Any]:
        # A class attribute of this name would hide the serializer's own.
        return {"source": serializers.CharField(), **super().get_fields()}


class IterationSerializer(serializers.ModelSerializer[Iteration]):
    value = MeasureField()
    files = serializers.ListField(child=serializers.CharField())
    at = TimeField(allow_null=True)

    class Meta:
        model = Iteration
        fields = ("number", "result", "value", "approach", "why", "files", "at")


class GoalSummarySerializer(serializers.ModelSerializer[Goal]):
    id = serializers.CharField(source="key")
    severity = SeverityField()
    status = serializers.CharField()
    target = MeasureField()
    direction = serializers.CharField(help_text="`lower` or `higher`; empty if it is inferred.")
    current = MeasureField()
    escalate = serializers.SerializerMethodField()
    next_fix_guidance = GuidanceSerializer(source="guidance", allow_null=True)

    class Meta:
        model = Goal
        fields: tuple[str, ...] = (
            "id", "summary", "severity", "status", "iteration", "target", "current", "level",
            "escalate", "cause", "pattern", "reason", "version", "next_fix_guidance",
            "direction",
        )  # fmt: skip

    def get_escalate(self, goal: Goal) -> bool:
        return goal.level == Level.STALE


class PacedGoalSerializer(GoalSummarySerializer):
    action = serializers.SerializerMethodField(
        help_text="What its loop should do now: `continue`, `wait` for advice, or `stop`."
    )
    action_reason = serializers.SerializerMethodField()

    class Meta:
        model = Goal
        fields: tuple[str, ...] = (
            *GoalSummarySerializer.Meta.fields, "action", "action_reason", "is_stopped",
        )  # fmt: skip

    def to_representation(self, instance: Goal) -> dict[str, Any]:
        self._pace = pace_of(instance, self.context["now"])
        return super().to_representation(instance)

    def get_action(self, goal: Goal) -> str:
        return self._pace.action

    def get_action_reason(self, goal: Goal) -> str:
        return self._pace.reason


class GoalSerializer(PacedGoalSerializer):
    five_whys = FiveWhys(many=True)
    snippets = Snippet(many=True)
    iterations = IterationSerializer(many=True)
    consultations = serializers.SerializerMethodField()

    class Meta:
        model = Goal
        fields = (
            *PacedGoalSerializer.Meta.fields, "command", "five_whys", "convergence", "blockers",
            "checkpoint", "snippets", "iterations", "consultations",
        )  # fmt: skip

    @extend_schema_field(ConsultationSerializer(many=True))
    def get_consultations(self, goal: Goal) -> Any:
        rows = goal.consultations.defer("prompt", "reply").order_by("iteration", "pk")
        return ConsultationSerializer(rows, many=True).data
