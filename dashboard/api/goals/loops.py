"""The one route that `stalework loop` needs to keep a goal up to date."""

from typing import Any

from django.conf import settings
from django.urls import reverse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.consultations.serializers import ConsultationSerializer
from dashboard.api.fields import KeyField, MeasureField, TextField, TimeField, WordChoiceField
from dashboard.api.goals.reports import GoalFacts, WordField, storable
from dashboard.api.goals.serializers import IterationSerializer, PacedGoalSerializer
from stalework.models import Goal, Role
from stalework.queries.goals import steps_climbed
from stalework.queries.pacing import guided_until, open_consultation
from stalework.rules.goals import RESULTS
from stalework.services.goals.loops import PHASES, report_loop

LATEST_ITERATIONS = 100


class LoopIteration(serializers.Serializer[Any]):
    at = TimeField(help_text="When it ended. A time that is already stored changes nothing.")
    result = WordChoiceField(RESULTS)
    value = MeasureField(default=None)
    approach = TextField()
    why = TextField()


class LoopReport(GoalFacts):
    """A fact about the goal that is left out keeps its value."""

    runner = KeyField(help_text="Tells this loop from another. 409 while another has the goal.")
    phase = serializers.ChoiceField(PHASES, help_text="Only `ready` counts guidance as read.")
    starting = serializers.BooleanField(default=False, help_text="It lifts an earlier Stop.")
    status = WordField(source="source_status", required=False)
    current = MeasureField()
    iterations = serializers.ListField(child=LoopIteration(), default=list, max_length=1000)


class LadderSerializer(serializers.Serializer[Goal]):
    """What a loop needs to judge itself while it cannot reach the server."""

    stuck_threshold = serializers.IntegerField(source="project.policy.goals.stuck_threshold")
    consultation_wait = serializers.IntegerField(source="project.policy.goals.consultation_wait")
    max_consultations = serializers.IntegerField(source="project.policy.goals.max_consultations")
    restart_iteration = serializers.IntegerField()
    advised_at = serializers.SerializerMethodField()
    guided_until = serializers.SerializerMethodField()

    def get_advised_at(self, goal: Goal) -> list[int]:
        return steps_climbed([goal])[goal.pk]

    def get_guided_until(self, goal: Goal) -> int:
        return guided_until(goal)


class RunningGoalSerializer(PacedGoalSerializer):
    iterations = serializers.SerializerMethodField(help_text=f"The last {LATEST_ITERATIONS}.")
    consultation = serializers.SerializerMethodField(help_text="The one that is still open.")
    ladder = LadderSerializer(source="*")
    url = serializers.SerializerMethodField()

    class Meta:
        model = Goal
        fields = (*PacedGoalSerializer.Meta.fields, "iterations", "consultation", "ladder", "url")

    @extend_schema_field(IterationSerializer(many=True))
    def get_iterations(self, goal: Goal) -> Any:
        latest = list(goal.iterations.reverse()[:LATEST_ITERATIONS])
        return IterationSerializer(latest[::-1], many=True).data

    @extend_schema_field(ConsultationSerializer(allow_null=True))
    def get_consultation(self, goal: Goal) -> Any:
        asked = open_consultation(goal)
        return ConsultationSerializer(asked).data if asked else None

    def get_url(self, goal: Goal) -> str:
        return f"{settings.STALEWORK_BASE_URL}{reverse('goal', args=[goal.pk])}"


class LoopView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(operation_id="report_loop", request=LoopReport, responses=RunningGoalSerializer)
    def put(self, request: Request, slug: str, key: str) -> Response:
        """Say that a goal's loop runs or has ended, and hand in its new iterations."""
        facts = self.read_body(LoopReport)
        of_loop = {name: facts.pop(name) for name in ("runner", "phase", "starting", "iterations")}
        goal = report_loop(
            self.project, key=storable(key), **of_loop, facts=facts, by=self.caller, now=self.now
        )
        return self.show(RunningGoalSerializer, goal)
