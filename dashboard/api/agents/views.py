"""Agents and their heartbeats."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.agents.serializers import (
    AgentSerializer,
    BeatSerializer,
    HeartbeatSerializer,
    MessageSerializer,
    SwitchesSerializer,
)
from dashboard.api.base import ProjectAPIView
from dashboard.listening import THROUGH_SITE
from stalework.models import Role
from stalework.queries.runs.reach import waits_for_others
from stalework.services.agents.decisions import delete_agent, set_switches
from stalework.services.agents.heartbeats import record_heartbeat


class HeartbeatsView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(operation_id="heartbeat", request=HeartbeatSerializer, responses=BeatSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Report that an agent is alive, and collect its waiting messages."""
        body = self.read_body(HeartbeatSerializer)
        given = {name: value for name, value in body.items() if value is not None}
        if (machine := self.caller.machine) and waits_for_others(machine, body["agent"]):
            given["keep_mail"] = True
        through_site = THROUGH_SITE in request.META
        beat = record_heartbeat(self.project, **given, through_site=through_site, now=self.now)
        # Most heartbeats find no message, and so build no second serializer.
        messages = MessageSerializer(beat.messages, many=True).data if beat.messages else []
        return Response({"messages": messages, "ignored": beat.ignored})


class AgentsView(ProjectAPIView):
    @extend_schema(operation_id="list_agents", responses=AgentSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """Agents by name, each with what is known of its liveness."""
        return self.show_page(AgentSerializer, self.project.agents.order_by("name"))


class AgentView(ProjectAPIView):
    @extend_schema(operation_id="get_agent", responses=AgentSerializer)
    def get(self, request: Request, slug: str, name: str) -> Response:
        """One agent."""
        return self.show(AgentSerializer, self.find(self.project.agents.all(), name=name))

    @extend_schema(
        operation_id="set_switches", request=SwitchesSerializer, responses=AgentSerializer
    )
    def patch(self, request: Request, slug: str, name: str) -> Response:
        """Mark it as a person, a backup or the orchestrator."""
        agent = self.find(self.project.agents.all(), name=name)
        set_switches(agent, **self.read_body(SwitchesSerializer), by=self.caller, now=self.now)
        return self.get(request, slug, name)

    @extend_schema(operation_id="delete_agent", responses={204: None})
    def delete(self, request: Request, slug: str, name: str) -> Response:
        """Forget an agent that holds nothing, and its mailbox. Its history stays."""
        delete_agent(self.find(self.project.agents.all(), name=name), by=self.caller, now=self.now)
        return Response(status=204)
