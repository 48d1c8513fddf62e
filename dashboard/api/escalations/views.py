"""Escalations: the inbox, and what a reviewer does in it."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.escalations.serializers import (
    AssignmentSerializer,
    EscalationQuery,
    EscalationSerializer,
    EventSerializer,
    RemarkSerializer,
    SeenEscalationSerializer,
    SnoozeSerializer,
)
from stalework.models import Escalation, User
from stalework.models.escalations import EscalationQuerySet
from stalework.services.escalations import decisions
from stalework.services.refusals import RefusedError


class EscalationAPIView(ProjectAPIView):
    def escalations(self) -> EscalationQuerySet:
        rows = self.project.escalations.with_standing(self.now).with_carrier()
        return rows.select_related("assigned_to", "gap__spec", "run")

    def chosen(self, id: int) -> list[Escalation]:
        return [self.find(self.escalations(), pk=id)]

    def signed(self, id: int, body: dict[str, Any]) -> dict[str, Any]:
        """Who acts, when, and on which version."""
        seen = {id: body["version"]} if "version" in body else None
        return {"by": self.caller, "now": self.now, "seen_versions": seen}

    def show_one(self, id: int) -> Response:
        return self.show(EscalationSerializer, self.find(self.escalations(), pk=id))


class EscalationsView(EscalationAPIView):
    @extend_schema(
        operation_id="list_escalations",
        parameters=[EscalationQuery],
        responses=EscalationSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Escalations in the inbox's order: severity, work held up, age."""
        asked = self.read_query(EscalationQuery)
        state = asked.pop("state", None)
        found = self.escalations().filter(**asked)
        if state == Escalation.State.ACKNOWLEDGED:
            found = found.filter(state=state) | found.under_way(self.now)
        elif state:
            found = found.in_standing(state, self.now)
        return self.show_page(EscalationSerializer, found.order_by(*Escalation.RANK))


class EscalationView(EscalationAPIView):
    @extend_schema(operation_id="get_escalation", responses=EscalationSerializer)
    def get(self, request: Request, slug: str, id: int) -> Response:
        """One escalation."""
        return self.show_one(id)


class HistoryView(EscalationAPIView):
    @extend_schema(operation_id="list_escalation_history", responses=EventSerializer(many=True))
    def get(self, request: Request, slug: str, id: int) -> Response:
        """What happened to it, oldest first. Comments are among the events."""
        events = self.find(self.escalations(), pk=id).events.order_by("pk")
        return self.show_page(EventSerializer, events)


class AcknowledgeView(EscalationAPIView):
    @extend_schema(
        operation_id="acknowledge", request=SeenEscalationSerializer, responses=EscalationSerializer
    )
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Stop its reminders. It opens again later if the item is still stalled."""
        chosen, body = self.chosen(id), self.read_body(SeenEscalationSerializer)
        decisions.acknowledge(chosen, **self.signed(id, body))
        return self.show_one(id)


class SnoozeView(EscalationAPIView):
    @extend_schema(operation_id="snooze", request=SnoozeSerializer, responses=EscalationSerializer)
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Put it aside for a time."""
        chosen, body = self.chosen(id), self.read_body(SnoozeSerializer)
        decisions.snooze(chosen, duration=body["for"], **self.signed(id, body))
        return self.show_one(id)


class ReopenView(EscalationAPIView):
    @extend_schema(
        operation_id="reopen_escalation",
        request=SeenEscalationSerializer,
        responses=EscalationSerializer,
    )
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Undo an acknowledgement or a snooze, or take one that is under way back to the inbox."""
        chosen, body = self.chosen(id), self.read_body(SeenEscalationSerializer)
        decisions.reopen(chosen, **self.signed(id, body))
        return self.show_one(id)


class AssignView(EscalationAPIView):
    @extend_schema(
        operation_id="assign", request=AssignmentSerializer, responses=EscalationSerializer
    )
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Give it to a reviewer or an admin of the project."""
        chosen, body = self.chosen(id), self.read_body(AssignmentSerializer)
        email = body["to"]
        member = User.objects.filter(memberships__project=self.project, email__iexact=email).first()
        if email and member is None:
            raise RefusedError(f"{email} is not a member of {self.project}.", field="to")
        decisions.assign(chosen, to=member, **self.signed(id, body))
        return self.show_one(id)


class CommentView(EscalationAPIView):
    @extend_schema(operation_id="comment", request=RemarkSerializer, responses=EscalationSerializer)
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Add a comment to its history."""
        chosen, text = self.chosen(id), self.read_body(RemarkSerializer)["text"]
        decisions.comment(chosen, text=text, by=self.caller, now=self.now)
        return self.show_one(id)
