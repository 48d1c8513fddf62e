"""Reassigning, releasing and pinging beads."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.beads.serializers import (
    MOST_BEADS,
    BeadResultsSerializer,
    PingSerializer,
    ReassignmentSerializer,
)
from dashboard.api.fields import VersionsField
from stalework.models import Bead
from stalework.queries.agents.newcomers import doubts_about
from stalework.queries.beads.explanations import bead_query
from stalework.services.beads.decisions import ping, reassign
from stalework.services.refusals import RefusedError


class SelectionView(ProjectAPIView):
    def select(self, body: dict[str, Any]) -> list[Bead]:
        if "beads" in body:
            return self.find_all(self.project.beads.all(), body["beads"], field="beads")
        beads = Bead.objects.in_progress(self.project)
        if "agent" in body:
            beads = beads.filter(assignee=body["agent"])
        else:
            if body["filter"]["status"]:
                beads = self.project.beads.filter(is_work=True)
            beads = bead_query(beads, **body["filter"], now=self.now)
        found = list(beads.order_by("updated_at", "pk")[: MOST_BEADS + 1])
        if len(found) > MOST_BEADS:
            raise RefusedError(f"Over {MOST_BEADS:,} beads match. Choose fewer.", field="filter")
        return found


class ReassignmentsView(SelectionView):
    @extend_schema(
        operation_id="reassign", request=ReassignmentSerializer, responses=BeadResultsSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        """Hand over or release beads: by id, by the query's filter, or all of one agent's."""
        body = self.read_body(ReassignmentSerializer)
        beads = self.select(body)
        doubts = doubts_about(body["assignee"], [self.project], self.now)
        results = reassign(
            beads,
            assignee=body["assignee"],
            note=body["note"],
            seen_versions=VersionsField.by_key(beads, body["versions"]),
            by=self.caller,
            now=self.now,
        )
        return self.show(
            BeadResultsSerializer,
            {"results": results, "warnings": [doubt.text for doubt in doubts]},
        )


class PingsView(SelectionView):
    @extend_schema(operation_id="ping", request=PingSerializer, responses=BeadResultsSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Ask the holders of beads, chosen as for a reassignment, whether they are still at it."""
        body = self.read_body(PingSerializer)
        beads = self.select(body)
        results = ping(
            beads,
            text=body["text"],
            seen_versions=VersionsField.by_key(beads, body["versions"]),
            by=self.caller,
            now=self.now,
        )
        return self.show(BeadResultsSerializer, {"results": results})
