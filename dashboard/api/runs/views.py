"""Runs, and what people decide about them."""

from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.runs.serializers import (
    RunDecisionSerializer,
    RunDetailSerializer,
    RunQuery,
    RunSerializer,
)
from stalework.models import Run
from stalework.queries.runs.holding import beads_of
from stalework.queries.runs.reach import mail_of_others
from stalework.services.runs import commands
from stalework.services.runs.mail import reply_to_run

LATEST = 20


class RunsView(ProjectAPIView):
    @extend_schema(
        operation_id="list_runs", parameters=[RunQuery], responses=RunSerializer(many=True)
    )
    def get(self, request: Request, slug: str) -> Response:
        """Runs, the latest to start first."""
        found = self.project.runs.filter(**self.read_query(RunQuery)).order_by("-pk")
        runs = list(self.paginate_queryset(found.select_related("agent", "machine")) or ())
        held = beads_of(runs)
        for run in runs:
            vars(run)["held"] = held[run.pk]
        shown = RunSerializer(runs, many=True, context={"now": self.now})
        return self.get_paginated_response(shown.data)


class RunAPIView(ProjectAPIView):
    def find_run(self, id: str) -> Run:
        return self.find(self.project.runs.select_related("agent", "machine"), sessions__key=id)

    def show_run(self, id: str) -> Response:
        run = self.find_run(id)
        mail = run.messages.select_related("agent", "bead", "run").order_by("-pk")
        if machine := self.caller.machine:
            mail = mail.exclude(mail_of_others(machine))
        vars(run).update(
            held=beads_of([run])[run.pk],
            latest_messages=mail[:LATEST],
            latest_commands=run.commands.select_related("machine").order_by("-pk")[:LATEST],
        )
        return self.show(RunDetailSerializer, run)


class RunView(RunAPIView):
    @extend_schema(operation_id="get_run", responses=RunDetailSerializer)
    def get(self, request: Request, slug: str, id: str) -> Response:
        """One run, by any of its session ids, with its latest mail and commands."""
        return self.show_run(id)


class RunDecisionsView(RunAPIView):
    @extend_schema(
        operation_id="decide_run", request=RunDecisionSerializer, responses=RunDetailSerializer
    )
    def post(self, request: Request, slug: str, id: str) -> Response:
        """Reply to a run, or give its machine a command that its owner has allowed."""
        run, body = self.find_run(id), self.read_body(RunDecisionSerializer)
        action, text, seen = body["action"], body["text"], body["question_number"]
        by, now = self.caller, self.now
        if action == "reply":
            reply_to_run(run, text=text, seen_question=seen, by=by, now=now)
        elif action == "stop":
            commands.stop_run(run, by=by, now=now)
        elif action == "resume":
            commands.resume_run(run, text=text, by=by, now=now)
        else:
            commands.answer_request(
                run, approve=action == "approve", text=text, seen_question=seen, by=by, now=now
            )
        return self.show_run(id)
