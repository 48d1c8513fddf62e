"""Beads and decisions on them, as the API takes and shows them."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import (
    DeadlineField,
    DurationField,
    KeyField,
    SeverityField,
    TextField,
    TimeField,
    VersionsField,
)
from stalework.models import Bead
from stalework.repository.beads import read_status
from stalework.rules.durations import format_duration
from stalework.rules.verdict import Level
from stalework.rules.work import Work

RECORDS = {
    "type": "array",
    "items": {
        "type": "object",
        "description": "A record as `bd export` writes it. Its other keys are read too.",
        "required": ["id", "status", "updated_at"],
        "properties": {
            "id": {"type": "string", "example": "app-1"},
            "title": {"type": "string"},
            "status": {"type": "string", "example": "in_progress"},
            "assignee": {"type": "string"},
            "priority": {"type": "integer", "minimum": 0, "maximum": 4},
            "updated_at": {"type": "string", "format": "date-time"},
        },
    },
}
MOST_BEADS = 10_000
DECISIONS = ["close", "defer", "wake", "ignore", "watch"]


class BeadSerializer(serializers.ModelSerializer[Bead]):
    id = serializers.CharField(source="key")
    updated_at = TimeField()
    stale_duration = serializers.SerializerMethodField()
    severity = SeverityField()
    gone_at = TimeField(allow_null=True)
    work = serializers.ChoiceField(
        [work.value for work in Work],
        source="evidence.work",
        allow_null=True,
        help_text="Null if unknown.",
    )
    commits = serializers.SerializerMethodField(help_text="Full hashes, newest first.")
    defer_until = TimeField(allow_null=True)
    ignored = serializers.BooleanField(source="is_ignored", help_text="Marked not stalled.")

    class Meta:
        model = Bead
        fields = read_only_fields = (
            "id", "title", "status", "assignee", "updated_at", "stale_duration",
            "pending_assignee", "priority", "issue_type", "severity", "level", "reason",
            "holds_up", "work", "commits", "gone_at", "version",
            "pending_status", "defer_until", "ignored",
        )  # fmt: skip

    def get_commits(self, bead: Bead) -> list[str]:
        return [commit.hash for commit in bead.evidence.commits]

    def get_stale_duration(self, bead: Bead) -> str:
        return format_duration(self.context["now"] - bead.updated_at)


class BeadFilterSerializer(serializers.Serializer[Any]):
    stale = DurationField(default=None, help_text="In progress, and idle for longer than this.")
    status = KeyField(default=None, help_text="With `stale`, instead of those in progress.")
    assignee = KeyField(default=None, allow_blank=True, help_text="Empty for beads with no holder.")

    def validate_status(self, status: str | None) -> str | None:
        return status and read_status(status)


class BeadQuery(BeadFilterSerializer):
    level = serializers.ChoiceField(
        [level.value for level in Level], default=None, help_text="The patrol's last verdict."
    )


class SelectionSerializer(serializers.Serializer[Any]):
    beads = serializers.ListField(
        child=KeyField(), required=False, allow_empty=False, max_length=MOST_BEADS
    )
    filter = BeadFilterSerializer(required=False)
    agent = KeyField(required=False, help_text="Every active bead that this agent holds.")
    versions = VersionsField()

    def validate_filter(self, conditions: dict[str, Any]) -> dict[str, Any]:
        # A misspelt condition, if passed over, would take more beads than were meant.
        if unknown := self.initial_data["filter"].keys() - conditions.keys():
            raise serializers.ValidationError(f"Cannot filter by {', '.join(sorted(unknown))}.")
        if all(value is None for value in conditions.values()):
            raise serializers.ValidationError("Give at least one of stale, status and assignee.")
        return conditions

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if len(attrs.keys() & {"beads", "filter", "agent"}) != 1:
            raise serializers.ValidationError(
                {"beads": "Give exactly one of beads, filter and agent."}
            )
        return attrs


class ReassignmentSerializer(SelectionSerializer):
    assignee = KeyField(allow_blank=True, help_text="The new holder. Empty releases the beads.")
    note = TextField(help_text="Added to the hand-over.")


class PingSerializer(SelectionSerializer):
    text = TextField()


class DecisionSerializer(serializers.Serializer[Any]):
    reason = TextField(help_text="`close` needs one.")
    until = DeadlineField(default=None, help_text="For `defer`. A date is its midnight in UTC.")
    for_good = serializers.BooleanField(
        default=False, help_text="For `ignore`, which otherwise lasts until the bead next changes."
    )

    def validate(self, attrs: dict[str, Any]) -> Any:
        if attrs["action"] == "defer" and not attrs["until"]:
            raise serializers.ValidationError({"until": "Say until when it is deferred."})
        return super().validate(attrs)


class BeadDecisionSerializer(DecisionSerializer):
    action = serializers.ChoiceField([*DECISIONS, "start"])
    text = TextField(help_text="For `start`: added to the hand-over.")
    program = serializers.CharField(default="", allow_blank=True, max_length=32)
    version = serializers.IntegerField(default=None, allow_null=True, min_value=1)


class BeadsDecisionSerializer(DecisionSerializer, SelectionSerializer):
    action = serializers.ChoiceField(DECISIONS)


class BeadResultSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="bead.key")
    state = serializers.ChoiceField(["applied", "pending", "refused", "queued"])
    reason = serializers.CharField(allow_blank=True)
    change = serializers.IntegerField(source="change.pk", default=None, allow_null=True)


class BeadResultsSerializer(serializers.Serializer[Any]):
    results = BeadResultSerializer(many=True)
    warnings = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Doubts about the new holder."
    )
