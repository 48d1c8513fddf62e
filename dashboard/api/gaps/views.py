"""A loop reports here and learns what to do next, and a reviewer decides."""

from dataclasses import replace

from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.gaps.reports import GapDecision, GapQuery, SpecReport, VersionSeen
from dashboard.api.gaps.serializers import GapSerializer, LoopSerializer, SpecSerializer
from stalework.models import Role
from stalework.queries.gaps.loops import known_gaps, loop_of, present_gaps, with_decisions
from stalework.repository.snapshot import LONGEST_KEY
from stalework.services.gaps.by_name import Decision, decide
from stalework.services.gaps.loops import resume_loop
from stalework.services.gaps.reports import report_loop


class SpecsView(ProjectAPIView):
    @extend_schema(operation_id="list_specs", responses=SpecSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The project's specs, each with the state of its loop."""
        specs = self.project.specs.present().order_by("key")
        return self.show_page(SpecSerializer, specs)


class SpecView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(operation_id="get_spec", responses=LoopSerializer)
    def get(self, request: Request, slug: str, spec: str) -> Response:
        """A loop's state and gaps, with refined questions, decisions and what to do next."""
        return self.show(LoopSerializer, loop_of(self.find(self.project.specs.all(), key=spec)))

    @extend_schema(operation_id="report_spec", request=SpecReport, responses=LoopSerializer)
    def put(self, request: Request, slug: str, spec: str) -> Response:
        """Report a loop's iteration and gaps. The first report creates the spec.

        Repeating a report changes nothing. No report accepts a gap or undoes a decision.
        """
        if len(spec) > LONGEST_KEY or not spec.strip():
            raise ValidationError({"spec": [f"A spec's id has 1 to {LONGEST_KEY} characters."]})
        report = self.read_body(SpecReport)
        stored, notices = report_loop(self.project, key=spec, report=report, now=self.now)
        return self.show(LoopSerializer, replace(loop_of(stored), notices=notices))


class ResumeView(ProjectAPIView):
    @extend_schema(operation_id="resume_loop", request=VersionSeen, responses=LoopSerializer)
    def post(self, request: Request, slug: str, spec: str) -> Response:
        """Let a terminated loop go on."""
        stored = self.find(self.project.specs.all(), key=spec)
        seen = self.read_body(VersionSeen).get("version")
        resume_loop(stored, by=self.caller, now=self.now, seen_version=seen)
        stored.refresh_from_db()
        return self.show(LoopSerializer, loop_of(stored))


class GapsView(ProjectAPIView):
    @extend_schema(
        operation_id="list_gaps", parameters=[GapQuery], responses=GapSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        """The project's gaps, open and closed, by spec and id."""
        query = self.read_query(GapQuery)
        gaps = with_decisions(present_gaps().filter(project=self.project, **query))
        return self.show_page(GapSerializer, gaps.order_by("spec__key", "key"))


class KnownGapsView(ProjectAPIView):
    @extend_schema(operation_id="list_known_gaps", responses=GapSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        """The register: every accepted gap, also one whose id has passed to another question."""
        gaps = with_decisions(known_gaps().filter(project=self.project))
        return self.show_page(GapSerializer, gaps.order_by("spec__key", "key", "pk"))


class DecisionsView(ProjectAPIView):
    @extend_schema(operation_id="decide_gap", request=GapDecision, responses=GapSerializer)
    def post(self, request: Request, slug: str, spec: str, key: str) -> Response:
        """Decide a gap. `edit` terminates its loop, so that the spec can be edited by hand.

        To cancel a decision that is still pending, cancel its change.
        """
        gaps = self.find(self.project.specs.all(), key=spec).gaps.current()
        gap = self.find(gaps, key=key)
        body = self.read_body(GapDecision)
        seen = {gap.pk: body.pop("version")} if "version" in body else None
        decide([gap], Decision(**body), by=self.caller, now=self.now, seen_versions=seen)
        return self.show(GapSerializer, with_decisions(gaps).get(pk=gap.pk))
