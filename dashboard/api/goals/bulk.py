"""One decision about several goals."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.fields import KeyField, TextField, VersionsField
from stalework.services.goals.bulk import MOST_GOALS, decide_goals
from stalework.services.goals.decisions import DECISIONS


class GoalsDecisionSerializer(serializers.Serializer[Any]):
    goals = serializers.ListField(child=KeyField(), allow_empty=False, max_length=MOST_GOALS)
    action = serializers.ChoiceField(list(DECISIONS))
    note = TextField(help_text="`defer` needs one.")
    versions = VersionsField()


class GoalResultSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="goal.key")
    state = serializers.CharField(help_text="`applied` or `refused`.")
    reason = serializers.CharField(allow_blank=True)


class GoalResultsSerializer(serializers.Serializer[Any]):
    results = GoalResultSerializer(many=True)


class GoalsDecisionsView(ProjectAPIView):
    @extend_schema(
        operation_id="decide_goals",
        request=GoalsDecisionSerializer,
        responses=GoalResultsSerializer,
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make one decision about several goals. Each gets its own result."""
        body = self.read_body(GoalsDecisionSerializer)
        goals = self.find_all(self.project.goals.all(), body["goals"], field="goals")
        results = decide_goals(
            goals,
            action=body["action"],
            note=body["note"],
            seen_versions=VersionsField.by_key(goals, body["versions"]),
            by=self.caller,
            now=self.now,
        )
        return self.show(GoalResultsSerializer, {"results": results})
