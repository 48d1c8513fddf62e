"""Agents, heartbeats and messages, as the API takes and shows them."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import LONGEST_TEXT, DeadlineField, KeyField, TimeField
from stalework.models import Agent, Message
from stalework.queries.beads.explanations import agent_liveness
from stalework.rules.liveness import HEARTBEAT_STATES, Presence

OPTIONAL: dict[str, Any] = {"required": False, "allow_null": True}


class MessageSerializer(serializers.ModelSerializer[Message]):
    agent = serializers.CharField(source="agent.name")
    bead = serializers.CharField(source="bead.key", default=None, allow_null=True)
    run = serializers.CharField(source="run.key", default=None, allow_null=True)
    text = serializers.CharField(source="wording")
    delivered_at = TimeField(allow_null=True)
    acted_at = TimeField(allow_null=True, help_text="Its run's first activity after delivery.")
    at = TimeField()

    class Meta:
        model = Message
        fields = read_only_fields = (
            "id", "agent", "kind", "bead", "text", "by", "at", "state", "answer", "question",
            "question_number", "run", "delivered_at", "acted_at", "error",
        )  # fmt: skip


class MailSerializer(serializers.Serializer[Any]):
    messages = MessageSerializer(many=True)


class MessageQuery(serializers.Serializer[Any]):
    agent = KeyField(source="agent__name", required=False)
    state = serializers.ChoiceField(Message.State.values, required=False)
    kind = serializers.ChoiceField(Message.Kind.values, required=False)


class CollectionSerializer(serializers.Serializer[Any]):
    agent = KeyField()


class MessageReplySerializer(CollectionSerializer):
    text = serializers.CharField(max_length=LONGEST_TEXT)
    bead = KeyField(required=False)
    question_number = serializers.IntegerField(
        **OPTIONAL, min_value=0, help_text="The agent's, as you saw it. If it differs now: 409."
    )


class MessageAnswerSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=LONGEST_TEXT)
    agent = KeyField(required=False, help_text="If given, the message has to be this agent's.")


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
    question = serializers.CharField(allow_blank=True, help_text="It may have exited since.")
    question_number = serializers.IntegerField(
        source="open_question_number", help_text="0 while it asks nothing."
    )
    heartbeat_at = TimeField(allow_null=True)
    paused_until = TimeField(allow_null=True)

    class Meta:
        model = Agent
        fields = read_only_fields = (
            "name", "liveness", "state", "heartbeat_at", "paused_until", "bead", "note", "branch",
            "unpushed", "is_person", "is_backup", "is_orchestrator", "question", "question_number",
        )  # fmt: skip

    def to_representation(self, instance: Any) -> dict[str, Any]:
        instance.liveness = agent_liveness(instance, self.context["now"])
        return super().to_representation(instance)


class SwitchesSerializer(serializers.Serializer[Any]):
    is_person = serializers.BooleanField(**OPTIONAL)
    is_backup = serializers.BooleanField(**OPTIONAL)
    is_orchestrator = serializers.BooleanField(**OPTIONAL)
