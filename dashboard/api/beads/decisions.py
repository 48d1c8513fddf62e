"""Closing, deferring and setting aside beads, and starting an agent on one."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import PolymorphicProxySerializer, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.beads.recovery import SelectionView
from dashboard.api.beads.serializers import (
    BeadDecisionSerializer,
    BeadResultSerializer,
    BeadResultsSerializer,
    BeadsDecisionSerializer,
)
from dashboard.api.fields import VersionsField
from dashboard.api.runs.serializers import CommandSerializer
from stalework.models import Bead
from stalework.services.beads import decisions, ignoring
from stalework.services.refusals import ConflictError
from stalework.services.runs.commands import start_agent


class DecidingView(SelectionView):
    def decide(
        self, beads: list[Bead], body: dict[str, Any], seen: Mapping[int, int]
    ) -> list[decisions.Result]:
        terms: dict[str, Any] = {"by": self.caller, "now": self.now, "seen_versions": seen}
        reason = body["reason"]
        match body["action"]:
            case "close":
                return decisions.close(beads, reason=reason, **terms)
            case "defer":
                return decisions.defer(beads, until=body["until"], note=reason, **terms)
            case "wake":
                return decisions.wake(beads, note=reason, **terms)
            case "ignore":
                return ignoring.ignore(beads, for_good=body["for_good"], note=reason, **terms)
        return ignoring.watch_again(beads, note=reason, **terms)


class BeadDecisionsView(DecidingView):
    @extend_schema(
        operation_id="decide_bead",
        request=BeadDecisionSerializer,
        responses=PolymorphicProxySerializer(
            "BeadDecided", [BeadResultSerializer, CommandSerializer], None
        ),
    )
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Decide about one bead. `start` answers with its command, and the others with a result."""
        bead = self.find(self.project.beads.all(), key=key)
        body = self.read_body(BeadDecisionSerializer)
        if body["action"] == "start":
            command = start_agent(
                bead,
                text=body["text"],
                program=body["program"],
                seen_version=body["version"],
                by=self.caller,
                now=self.now,
            )
            return self.show(CommandSerializer, command)
        [result] = self.decide([bead], body, {bead.pk: body["version"]})
        if result.state == "refused":
            raise ConflictError(f"{result.reason}.")
        return self.show(BeadResultSerializer, result)


class BeadsDecisionsView(DecidingView):
    @extend_schema(
        operation_id="decide_beads",
        request=BeadsDecisionSerializer,
        responses=BeadResultsSerializer,
    )
    def post(self, request: Request, slug: str) -> Response:
        """Make one decision about several beads, chosen as for a reassignment."""
        body = self.read_body(BeadsDecisionSerializer)
        beads = self.select(body)
        results = self.decide(beads, body, VersionsField.by_key(beads, body["versions"]))
        return self.show(BeadResultsSerializer, {"results": results})
