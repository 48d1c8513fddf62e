"""Agents and their heartbeats."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.fields import LONGEST_TEXT, DeadlineField, KeyField, TimeField
from dashboard.api.messages import MailSerializer, MessageSerializer
from stalework.models import Agent, Role
from stalework.queries.beads.explanations import agent_liveness
from stalework.rules.liveness import HEARTBEAT_STATES, Presence
from stalework.services.agents.heartbeats import record_heartbeat, set_switches

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class HeartbeatSerializer(serializers.Serializer[Any]):
    agent = KeyField(help_text="Its name, as in the `assignee` of its beads.")
    run = KeyField(**OPTIONAL, allow_blank=True, help_text="Tells one start from the next.")
    state = serializers.ChoiceField(HEARTBEAT_STATES, **OPTIONAL)
    bead = KeyField(**OPTIONAL, allow_blank=True)
    until = DeadlineField(**OPTIONAL)
    note = serializers.CharField(**OPTIONAL, allow_blank=True, max_length=LONGEST_TEXT)
    branch = KeyField(**OPTIONAL, allow_blank=True, help_text="Left out, it stays as it was.")
    unpushed = serializers.BooleanField(**OPTIONAL, help_text="Left out, it stays as it was.")
    automatic = serializers.BooleanField(
        **OPTIONAL, help_text="From a hook: it leaves a pause or an unanswered question standing."
    )
    keep_mail = serializers.BooleanField(**OPTIONAL, help_text="Leave the messages queued.")


class BeatSerializer(MailSerializer):
    ignored = serializers.BooleanField(help_text="It was an exit, but not of the current run.")


class LivenessSerializer(serializers.Serializer[Any]):
    presence = serializers.ChoiceField([presence.value for presence in Presence])
    evidence = serializers.CharField()


class AgentSerializer(serializers.ModelSerializer[Agent]):
    liveness = LivenessSerializer()
    state = serializers.CharField(help_text="Its last heartbeat's; empty if it sent none.")
    bead = serializers.CharField(source="bead_key", allow_blank=True)
    heartbeat_at = TimeField(allow_null=True)
    paused_until = TimeField(allow_null=True)

    class Meta:
        model = Agent
        fields = read_only_fields = (
            "name", "liveness", "state", "heartbeat_at", "paused_until", "bead", "note", "branch",
            "unpushed", "is_person", "is_backup", "is_orchestrator",
        )  # fmt: skip

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.liveness = agent_liveness(instance, self.context["now"])
        return super().to_representation(instance)


class SwitchesSerializer(serializers.Serializer[Any]):
    is_person = serializers.BooleanField(**OPTIONAL)
    is_backup = serializers.BooleanField(**OPTIONAL)
    is_orchestrator = serializers.BooleanField(**OPTIONAL)


class HeartbeatsView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(operation_id="heartbeat", request=HeartbeatSerializer, responses=BeatSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Report that an agent is alive, and collect its waiting messages."""
        body = self.read_body(HeartbeatSerializer)
        given = {name: value for name, value in body.items() if value is not None}
        beat = record_heartbeat(self.project, **given, now=self.now)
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
