"""What `stalework connect` and a machine's watcher call."""

from typing import TypeVar

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework.exceptions import ParseError, PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.bodies import refuse
from dashboard.api.schema import machine_schema
from stalework.connect import wire
from stalework.models import Machine, Role
from stalework.services.people.tokens import revoke_token
from stalework.services.runs.exchange import exchange
from stalework.services.runs.machines import enrol_machine
from stalework.services.runs.timeline import LONGEST_NAME

Body = TypeVar("Body", wire.Enrolment, wire.Report)
NO_OFFSET = "A time needs its offset, as in 2026-01-31T09:00:00Z."


class MachineAPIView(ProjectAPIView):
    write_role = Role.AGENT

    def own_machine(self) -> Machine:
        if machine := self.caller.machine:
            machine.project = self.project
            return machine
        raise PermissionDenied("This needs a machine's own token. `stalework connect` gets one.")

    def decode(self, shape: type[Body]) -> Body:
        try:
            return msgspec.convert(self.request.data, shape)
        except msgspec.ValidationError as error:
            raise ParseError(f"The body cannot be read: {error}.") from error


class MachinesView(MachineAPIView):
    @extend_schema(
        operation_id="enrol_machine",
        request={"application/json": machine_schema(wire.Enrolment)},
        responses={201: machine_schema(wire.Enrolled)},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Trade this token for a machine's own, which reports and decides nothing."""
        if self.caller.machine:
            raise PermissionDenied("A machine's token cannot connect a machine. Use another.")
        body = self.decode(wire.Enrolment)
        machine, secret = enrol_machine(
            self.project,
            name=body.name,
            folder=body.folder,
            replaces=body.replaces,
            traded_for=self.caller.token,
            by=self.caller,
            now=self.now,
        )
        enrolled = wire.Enrolled(token=secret, is_new=not machine.last_number)
        return Response(msgspec.to_builtins(enrolled), status=201)


class OwnMachineView(MachineAPIView):
    @extend_schema(operation_id="disconnect_machine", responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        """Revoke the calling machine's token."""
        if token := self.own_machine().token:
            revoke_token(token, by=self.caller, now=self.now)
        return Response(status=204)


class ExchangeView(MachineAPIView):
    @extend_schema(
        operation_id="exchange",
        request={"application/json": machine_schema(wire.Report)},
        responses={200: machine_schema(wire.Instructions)},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Report a machine's events, and get the mail and commands for its runs."""
        machine, report = self.own_machine(), self.decode(wire.Report)
        _check(report)
        return Response(msgspec.to_builtins(exchange(machine, report, now=self.now)))


def _check(report: wire.Report) -> None:
    for name in ("events", "followed", "programs"):
        if len(getattr(report, name) or ()) > wire.MOST_EVENTS:
            refuse((name,), f"Send at most {wire.MOST_EVENTS} at a time.")
    if not report.at.tzinfo:
        refuse(("at",), NO_OFFSET)
    for index, event in enumerate(report.events):
        if not event.at.tzinfo:
            refuse(("events", index, "at"), NO_OFFSET)
        if len(event.run) > LONGEST_NAME:
            refuse(("events", index, "run"), f"This is longer than {LONGEST_NAME} characters.")
