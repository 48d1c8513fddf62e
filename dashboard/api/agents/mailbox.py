"""Agents' mailboxes."""

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.agents.serializers import (
    CollectionSerializer,
    MailSerializer,
    MessageAnswerSerializer,
    MessageQuery,
    MessageReplySerializer,
    MessageSerializer,
)
from dashboard.api.base import ProjectAPIView
from dashboard.api.bodies import refuse
from stalework.models import Message, Role
from stalework.queries.runs.reach import mail_of_others, waits_for_others
from stalework.services.agents.mailbox import answer_message, collect_messages, reply_to_agent


class MessageAPIView(ProjectAPIView):
    def messages(self) -> QuerySet[Message]:
        found = Message.objects.filter(agent__project=self.project)
        if machine := self.caller.machine:
            found = found.exclude(mail_of_others(machine))
        return found.select_related("agent", "bead", "run")


class MessagesView(MessageAPIView):
    @extend_schema(
        operation_id="list_messages",
        parameters=[MessageQuery],
        responses=MessageSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """Messages, newest first. Looking does not deliver them."""
        found = self.messages().filter(**self.read_query(MessageQuery))
        return self.show_page(MessageSerializer, found.order_by("-pk"))

    @extend_schema(
        operation_id="reply_to_agent",
        request=MessageReplySerializer,
        responses={201: MessageSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Write to an agent, such as one that waits for approval."""
        body = self.read_body(MessageReplySerializer)
        agent = self.project.agents.filter(name=body["agent"]).first()
        if agent is None:
            refuse(("agent",), f"{self.project} has no agent {body['agent']}.")
        bead = self.project.beads.filter(key=body["bead"]).first() if "bead" in body else None
        if bead is None and "bead" in body:
            refuse(("bead",), f"{self.project} has no bead {body['bead']}.")
        message = reply_to_agent(
            agent,
            text=body["text"],
            bead=bead,
            seen_question=body.get("question_number"),
            by=self.caller,
            now=self.now,
        )
        return self.show(MessageSerializer, message, status=201)


class CollectView(MessageAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="collect_messages", request=CollectionSerializer, responses=MailSerializer
    )
    def post(self, request: Request, slug: str) -> Response:
        """Deliver an agent's waiting messages, as a heartbeat also does."""
        name = self.read_body(CollectionSerializer)["agent"]
        agent = self.project.agents.filter(name=name).first()
        is_barred = self.caller.machine and waits_for_others(self.caller.machine, name)
        messages = collect_messages(agent, now=self.now) if agent and not is_barred else []
        return self.show(MailSerializer, {"messages": messages})


class AnswerView(MessageAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="answer_message", request=MessageAnswerSerializer, responses=MessageSerializer
    )
    def post(self, request: Request, slug: str, id: int) -> Response:
        """Answer a message. The answer to a ping counts as activity on its bead."""
        message = self.find(self.messages(), pk=id)
        body = self.read_body(MessageAnswerSerializer)
        if body.get("agent", message.agent.name) != message.agent.name:
            refuse(("agent",), f"Message {id} is for {message.agent}.")
        answer_message(message, text=body["text"], now=self.now)
        return self.show(MessageSerializer, self.find(self.messages(), pk=id))
