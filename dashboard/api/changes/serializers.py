"""Changes as the API shows them."""

from typing import Any

from rest_framework import serializers

from dashboard.api.fields import TimeField
from stalework.models import Change


class ChangeRecordSerializer(serializers.ModelSerializer[Change]):
    edit = serializers.DictField(source="payload", help_text="What it asks of the source.")
    at = TimeField()
    written_at = TimeField(allow_null=True)
    settled_at = TimeField(allow_null=True)

    class Meta:
        model = Change
        fields = read_only_fields = (
            "id", "kind", "subject", "action", "state", "reason", "automatic", "by", "at",
            "written_at", "settled_at", "edit",
        )  # fmt: skip


class ChangeQuery(serializers.Serializer[Any]):
    state = serializers.ChoiceField(Change.State.values, required=False)
