"""Goals: what loops report, and what reviewers decide."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.consultations.reports import Seen
from dashboard.api.goals.reports import (
    GoalAttempt,
    GoalDecision,
    GoalQuery,
    GoalReport,
    GuidanceEdit,
    storable,
)
from dashboard.api.goals.serializers import GoalSerializer, GoalSummarySerializer
from stalework.models import Goal, Role
from stalework.services import consultations
from stalework.services.goals import decisions
from stalework.services.goals.receipts import handed_over
from stalework.services.goals.reports import record_attempt, save_goal

_OF_ITERATION = ("result", "iteration", "value", "approach", "why", "agent")


class GoalAPIView(ProjectAPIView):
    def find_goal(self, key: str) -> Goal:
        return self.find(self.project.goals.all(), key=key)


class GoalsView(ProjectAPIView):
    @extend_schema(
        operation_id="list_goals",
        parameters=[GoalQuery],
        responses=GoalSummarySerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """The project's goals, each with its verdict and guidance."""
        rows = self.project.goals.present().filter(**self.read_query(GoalQuery))
        return self.show_page(GoalSummarySerializer, rows.order_by("key"))


class GoalView(GoalAPIView):
    write_role = Role.AGENT

    @extend_schema(operation_id="get_goal", responses=GoalSerializer)
    def get(self, request: Request, slug: str, key: str) -> Response:
        """A goal with its iterations, its consultations and `next_fix_guidance`."""
        goal = self.find_goal(key)
        return self.show(GoalSerializer, handed_over(goal) if self.caller.is_loop else goal)

    @extend_schema(operation_id="report_goal", request=GoalReport, responses=GoalSerializer)
    def put(self, request: Request, slug: str, key: str) -> Response:
        """Create or update a goal that is not read from the repository."""
        facts = self.read_body(GoalReport)
        iterations = facts.pop("iterations")
        goal = save_goal(
            self.project,
            key=storable(key),
            facts=facts,
            iterations=iterations,
            by=self.caller,
            now=self.now,
        )
        return self.show(GoalSerializer, goal)


class AttemptsView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="report_attempt",
        request=GoalAttempt,
        responses={200: GoalSerializer, 201: GoalSerializer},
    )
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Record an iteration. The first creates the goal; a repeated number changes nothing."""
        body = self.read_body(GoalAttempt)
        attempt = {name: body.pop(name) for name in _OF_ITERATION}
        facts = {name: given for name, given in body.items() if given is not None}
        goal, is_new = record_attempt(
            self.project, key=storable(key), **attempt, facts=facts, by=self.caller, now=self.now
        )
        return self.show(GoalSerializer, goal, status=201 if is_new else 200)


class GoalDecisionsView(GoalAPIView):
    @extend_schema(operation_id="decide_goal", request=GoalDecision, responses=GoalSerializer)
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Send a goal to re-discovery, let it continue, stop its loop, defer it or resume it."""
        goal, body = self.find_goal(key), self.read_body(GoalDecision)
        goal = decisions.DECISIONS[body["action"]](
            goal, note=body["note"], seen_version=body["version"], by=self.caller, now=self.now
        )
        return self.show(GoalSerializer, goal)


class GuidanceView(GoalAPIView):
    @extend_schema(operation_id="edit_guidance", request=GuidanceEdit, responses=GoalSerializer)
    def put(self, request: Request, slug: str, key: str) -> Response:
        """Change what the goal's next iteration is told."""
        goal, body = self.find_goal(key), self.read_body(GuidanceEdit)
        version = body.pop("version")
        goal = consultations.edit_guidance(
            goal, **body, seen_version=version, by=self.caller, now=self.now
        )
        return self.show(GoalSerializer, goal)

    @extend_schema(
        operation_id="withdraw_guidance", parameters=[Seen], responses={200: GoalSerializer}
    )
    def delete(self, request: Request, slug: str, key: str) -> Response:
        """Withdraw the goal's guidance."""
        seen = self.read_body(Seen) if request.data else self.read_query(Seen)
        goal = consultations.withdraw_guidance(
            self.find_goal(key), seen_version=seen["version"], by=self.caller, now=self.now
        )
        return self.show(GoalSerializer, goal)
