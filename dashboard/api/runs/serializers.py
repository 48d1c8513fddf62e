"""Runs and decisions on them, as the API takes and shows them."""

from typing import Any

from rest_framework import serializers

from dashboard.api.agents.serializers import MessageSerializer
from dashboard.api.fields import LONGEST_TEXT, TimeField
from stalework.models import Command, Run
from stalework.queries.runs.reach import obstacle
from stalework.rules.run_states import State, Wait

_MEANINGS: dict[str, str] = {
    State.WORKING: "Working",
    State.READY: "Ready, with nothing in hand",
    State.EXITED: "It exited",
    State.DEAD: "Its process is gone",
}
_WAITS: dict[str, str] = {
    Wait.PERMISSION: "Waits for permission",
    Wait.ANSWER: "Waits for an answer",
    Wait.IDLE: "Idle, with an unfinished bead",
}


class RunSerializer(serializers.ModelSerializer[Run]):
    """Each run needs `held`, the ids of its beads."""

    id = serializers.CharField(source="key", help_text="The agent program's own session id.")
    agent = serializers.CharField(source="agent.name")
    machine = serializers.CharField(source="machine.name")
    is_known = serializers.SerializerMethodField(
        help_text="False while it is out of touch. `state` is then only the last word."
    )
    waits_for = serializers.ChoiceField(list(Wait), allow_blank=True)
    reason = serializers.SerializerMethodField()
    beads = serializers.ListField(source="held", child=serializers.CharField())
    question_number = serializers.IntegerField(
        source="open_question_number", help_text="0 while it asks nothing."
    )
    unreachable = serializers.SerializerMethodField(help_text="Why mail cannot arrive, if so.")
    state_since = TimeField()
    started_at = TimeField()
    active_at = TimeField()
    tool_since = TimeField(allow_null=True)

    class Meta:
        model = Run
        fields = read_only_fields = (
            "id", "session", "program", "agent", "machine", "state", "is_known", "waits_for",
            "reason", "beads", "folder", "branch", "unpushed", "loops", "attended", "tool", "line",
            "tool_since", "question", "question_number", "last_message", "unreachable", "attach",
            "state_since", "started_at", "active_at",
        )  # fmt: skip

    def get_is_known(self, run: Run) -> bool:
        return run.is_known(self.context["now"])

    def get_unreachable(self, run: Run) -> str:
        return obstacle(run)

    def get_reason(self, run: Run) -> str:
        if not self.get_is_known(run):
            parts = ["Unknown", f"it is out of touch, on {run.machine.name}"]
        elif run.state == State.LOOPING:
            parts = [f"The same result {run.loop_count} times", run.loop_line, run.loop_failure]
        elif run.state == State.PAUSED:
            parts = ["Paused", run.error.replace("_", " "), run.error_line]
        elif run.state == State.WAITING:
            parts = [_WAITS[run.waits_for], run.question]
        else:
            parts = [_MEANINGS[run.state], run.tool, run.line, run.error.replace("_", " ")]
        return ": ".join(filter(None, parts))


class CommandSerializer(serializers.ModelSerializer[Command]):
    machine = serializers.CharField(source="machine.name")
    at = TimeField()
    expires_at = TimeField()

    class Meta:
        model = Command
        fields = read_only_fields = (
            "id", "action", "machine", "program", "state", "error", "by", "at", "expires_at",
        )  # fmt: skip


class RunDetailSerializer(RunSerializer):
    messages = MessageSerializer(source="latest_messages", many=True)
    commands = CommandSerializer(source="latest_commands", many=True)

    class Meta(RunSerializer.Meta):
        fields = read_only_fields = (*RunSerializer.Meta.fields, "messages", "commands")  # type: ignore[assignment]


class RunQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField([state.value for state in State], required=False)


class RunDecisionSerializer(serializers.Serializer[Any]):
    action = serializers.ChoiceField(["reply", "stop", "resume", "approve", "deny"])
    text = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=LONGEST_TEXT,
        help_text="The reply, a prompt to resume with, or why the request is denied.",
    )
    question_number = serializers.IntegerField(
        default=None,
        allow_null=True,
        min_value=0,
        help_text="The run's, as you saw it. If it asks something else now: 409.",
    )
