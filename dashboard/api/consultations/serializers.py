"""Consultations as the API shows them."""

from typing import Any

from django.conf import settings
from django.urls import reverse
from rest_framework import serializers

from dashboard.api.fields import MeasureField, TimeField
from stalework.models import Consultation


class ConsultationSerializer(serializers.ModelSerializer[Consultation]):
    kind = serializers.CharField(source="item.kind")
    subject = serializers.CharField(source="item.key")
    version = serializers.IntegerField(source="item.version", help_text="Of the goal or gap.")
    advice = serializers.DictField(allow_null=True, help_text="With the fields of an answer.")
    requested_at = TimeField()
    answered_at = TimeField(allow_null=True)
    value_before = MeasureField()
    value_after = MeasureField()
    url = serializers.SerializerMethodField()

    class Meta:
        model = Consultation
        fields = (
            "id", "kind", "subject", "iteration", "state", "consultant", "error", "requested_by",
            "requested_at", "answered_by", "answered_at", "confidence", "advice", "use", "outcome",
            "value_before", "value_after", "subsequent_iterations", "resolved", "prompt_tokens",
            "reply_tokens", "url", "version", "superseded", "advised_iteration",
        )  # fmt: skip

    def get_url(self, consultation: Consultation) -> str:
        return f"{settings.STALEWORK_BASE_URL}{reverse('consultation', args=[consultation.pk])}"


class WholeConsultationSerializer(ConsultationSerializer):
    class Meta:
        model = Consultation
        fields = (*ConsultationSerializer.Meta.fields, "prompt", "reply")


class AskedSerializer(serializers.Serializer[Any]):
    consulted = serializers.BooleanField()
    reason = serializers.CharField()
    prompt = serializers.CharField(help_text="Empty unless it was sent or asked for.")
    consultation = ConsultationSerializer(allow_null=True)
