"""Escalations and decisions on them, as the API takes and shows them."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import LONGEST_TEXT, DurationField, SeverityField, TimeField
from stalework.models import Escalation, Event
from stalework.models.carriers import CARRIERS
from stalework.models.escalations import KINDS, UnderWay
from stalework.rules.causes import Cause
from stalework.rules.proposals import Suggestion


class UnderWaySerializer(serializers.Serializer[UnderWay]):
    carrier = serializers.ChoiceField(list(CARRIERS))
    what = serializers.CharField()
    by = serializers.CharField()
    since = TimeField()
    until = TimeField(help_text="When it returns to the inbox, unless the work has moved.")


class StateField(serializers.ChoiceField):
    def get_attribute(self, instance: Escalation) -> str:
        return Escalation.State.ACKNOWLEDGED if instance.under_way else instance.state


class SuggestionField(serializers.ChoiceField):
    def get_attribute(self, instance: Escalation) -> str | None:
        return None if instance.resolved_at else instance.suggestion or None


class EscalationSerializer(serializers.ModelSerializer[Escalation]):
    state = StateField(
        Escalation.State.choices, read_only=True, help_text="One under way is `acknowledged`."
    )
    under_way = UnderWaySerializer(allow_null=True, read_only=True)
    reason = serializers.CharField(source="full_reason", read_only=True)
    severity = SeverityField()
    spec = serializers.CharField(source="gap.spec.key", default=None, allow_null=True)
    assigned_to = serializers.EmailField(source="assigned_to.email", default=None, allow_null=True)
    run = serializers.CharField(
        source="run.key", default=None, allow_null=True, help_text="Or the one that holds its bead."
    )
    suggestion = SuggestionField(
        [each.value for each in Suggestion],
        allow_null=True,
        read_only=True,
        help_text="The proposed decision.",
    )
    backlog = serializers.BooleanField(
        source="in_backlog", read_only=True, help_text="It was long stalled when first seen."
    )
    incident = serializers.CharField(
        source="incident_key", read_only=True, help_text="Shared by those of one incident."
    )
    stalled_since = TimeField()
    opened_at = TimeField()
    due_at = TimeField(allow_null=True, help_text="The next reminder, or the end of a snooze.")
    resolved_at = TimeField(allow_null=True)

    class Meta:
        model = Escalation
        fields = read_only_fields = (
            "id", "kind", "subject", "spec", "title", "state", "severity", "reason", "cause",
            "holder", "holds_up", "assigned_to", "stalled_since", "opened_at", "due_at",
            "resolved_at", "resolution", "version", "under_way", "run", "suggestion",
            "suggestion_reason", "suggested_assignee", "backlog", "incident",
        )  # fmt: skip


class EventSerializer(serializers.ModelSerializer[Event]):
    at = TimeField()

    class Meta:
        model = Event
        fields = read_only_fields = ("action", "text", "by", "at")


class EscalationQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Escalation.State.values, required=False)
    kind = serializers.ChoiceField(KINDS, required=False)
    severity = SeverityField(required=False)
    cause = serializers.ChoiceField([each.value for each in Cause if each], required=False)
    suggestion = serializers.ChoiceField([each.value for each in Suggestion], required=False)


class SeenEscalationSerializer(serializers.Serializer[Any]):
    version = serializers.IntegerField(
        required=False,
        min_value=1,
        help_text="The escalation's, as you read it. If it has changed since, the answer is 409.",
    )


class SnoozeSerializer(SeenEscalationSerializer):
    def get_fields(self) -> dict[str, Any]:
        return {"for": DurationField(), **super().get_fields()}


class AssignmentSerializer(SeenEscalationSerializer):
    to = serializers.EmailField(allow_blank=True, help_text="A member's email, or empty for none.")


class RemarkSerializer(serializers.Serializer[Any]):
    text = serializers.CharField(max_length=LONGEST_TEXT)
