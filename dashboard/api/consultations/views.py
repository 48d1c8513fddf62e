"""Consultations: asking for one, reading it and answering it."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.consultations.reports import (
    ConsultationAnswer,
    ConsultationDecision,
    ConsultationFlags,
    ConsultationQuery,
)
from dashboard.api.consultations.serializers import (
    AskedSerializer,
    ConsultationSerializer,
    WholeConsultationSerializer,
)
from stalework.consult.advice import Advice
from stalework.models import Consultation, Role
from stalework.queries.consultations import prompt_for
from stalework.services import consultations
from stalework.services.goals.receipts import handed_over


class AskView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="consult",
        request=ConsultationFlags,
        responses={200: AskedSerializer, 201: AskedSerializer},
    )
    def post(self, request: Request, slug: str, key: str) -> Response:
        """Consult if the ladder allows it. A model's consultation is queued for the workers."""
        goal = self.find(self.project.goals.all(), key=key)
        flags = self.read_body(ConsultationFlags)
        if flags.pop("print_prompt"):
            asked, prompt = consultations.Asked("Only the prompt was asked for"), prompt_for(goal)
        else:
            asked = consultations.consult_if_allowed(goal, **flags, by=self.caller, now=self.now)
            prompt = asked.consultation.prompt if asked.consultation else ""
        consulted = bool(asked.consultation) and not asked.was_waiting
        answer = {"consulted": consulted, "prompt": "" if asked.was_waiting else prompt}
        return self.show(AskedSerializer, answer | vars(asked), status=201 if consulted else 200)


class ConsultationAPIView(ProjectAPIView):
    def rows(self) -> QuerySet[Consultation]:
        advice = self.project.consultations.filter(purpose=Consultation.Purpose.ADVICE)
        return advice.select_related("goal", "gap")


class ConsultationsView(ConsultationAPIView):
    @extend_schema(
        operation_id="list_consultations",
        parameters=[ConsultationQuery],
        responses=ConsultationSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Consultations on goals and gaps, newest first."""
        rows = self.rows().filter(**self.read_query(ConsultationQuery))
        return self.show_page(ConsultationSerializer, rows.defer("prompt", "reply").order_by("-pk"))


class ConsultationView(ConsultationAPIView):
    @extend_schema(operation_id="get_consultation", responses=WholeConsultationSerializer)
    def get(self, request: Request, slug: str, pk: int) -> Response:
        """A consultation with its prompt and its whole reply."""
        consultation = self.find(self.rows(), pk=pk)
        goal = consultation.goal
        if self.caller.is_loop and goal and consultation.is_unread and not consultation.retired:
            handed_over(goal)
            consultation.refresh_from_db()
        return self.show(WholeConsultationSerializer, consultation)


class AnswerView(ConsultationAPIView):
    @extend_schema(
        operation_id="answer_consultation",
        request=ConsultationAnswer,
        responses=ConsultationSerializer,
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Answer one that waits for a person, has failed, or whose reply was not understood."""
        consultation = self.find(self.rows(), pk=pk)
        body = self.read_body(ConsultationAnswer)
        version = body.pop("version")
        consultation = consultations.answer_consultation(
            consultation, advice=Advice(**body), seen_version=version, by=self.caller, now=self.now
        )
        return self.show(ConsultationSerializer, consultation)


class ConsultationDecisionsView(ConsultationAPIView):
    @extend_schema(
        operation_id="decide_consultation",
        request=ConsultationDecision,
        responses=ConsultationSerializer,
    )
    def post(self, request: Request, slug: str, pk: int) -> Response:
        """Retry it, pass it to a person or cancel it; approve or dismiss advice that waits."""
        consultation = self.find(self.rows(), pk=pk)
        body = self.read_body(ConsultationDecision)
        consultation = consultations.DECISIONS[body["action"]](
            consultation, seen_version=body["version"], by=self.caller, now=self.now
        )
        return self.show(ConsultationSerializer, consultation)
