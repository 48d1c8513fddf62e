"""The server's half of a remote sync."""

from typing import Any, TypeVar

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ParseError
from rest_framework.request import Request
from rest_framework.response import Response

from dashboard.api.base import ProjectAPIView
from dashboard.api.bodies import read_body
from dashboard.api.schema import sync_schema
from dashboard.api.sources.snapshots import check_facts, check_replay, check_snapshot
from stalework.models import Role
from stalework.queries.beads.leads import known_looks, sought_beads
from stalework.queries.projects.replays import Kept
from stalework.queries.sources import standing_problems
from stalework.repository.remote import Known, Outcomes, Push, Reply
from stalework.repository.replay import Replayed
from stalework.services.projects.replays import keep_replay
from stalework.services.sources import sync

Body = TypeVar("Body", Push, Outcomes, Replayed)


class KnownQuery(serializers.Serializer[Any]):
    work = serializers.BooleanField(
        default=True, help_text="False leaves out `sought` and `looks`, which only git can use."
    )


class SyncView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="get_fingerprints",
        parameters=[KnownQuery],
        responses={200: sync_schema(Known)},
    )
    def get(self, request: Request, slug: str) -> Response:
        """What the server has read already, so that an unchanged source need not be sent."""
        project = self.project
        known = Known(fingerprints=sync.fingerprints(project), bases=sync.bases(project))
        if self.read_query(KnownQuery)["work"]:
            known.sought, known.looks = sought_beads(project), known_looks(project)
        return _respond(known)

    @extend_schema(
        operation_id="push_snapshot",
        request={"application/json": sync_schema(Push)},
        responses={200: sync_schema(Reply)},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Take a snapshot of the repository, as `stalework sync` sends it."""
        push = _decode(request, Push, limit="STALEWORK_MAX_SNAPSHOT_MB")
        check_snapshot(push.snapshot)
        receipt = sync.receive_snapshot(
            self.project,
            push.snapshot,
            watch=push.watch,
            write=None if push.keeps_write_back else push.write,
            edits=push.edits,
            now=self.now,
        )
        return _respond(
            Reply(
                notice=receipt.notice,
                problems=standing_problems(self.project, push.snapshot),
                fingerprints=receipt.fingerprints,
                orders=receipt.orders,
                interval_seconds=receipt.interval.total_seconds(),
            )
        )


class OutcomesView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="report_outcomes",
        request={"application/json": sync_schema(Outcomes)},
        responses={204: None},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Say what came of the pending changes that the last snapshot was answered with."""
        report = _decode(request, Outcomes, limit="STALEWORK_MAX_BODY_MB")
        check_facts(report)
        if report.work:
            sync.receive_work(self.project, report.work, now=self.now)
        sync.receive_outcomes(self.project, report.outcomes, checkout=report.checkout, now=self.now)
        return Response(status=204)


class ReplayView(ProjectAPIView):
    write_role = Role.AGENT

    @extend_schema(
        operation_id="send_replay",
        request={"application/json": sync_schema(Replayed)},
        responses={204: None},
    )
    def post(self, request: Request, slug: str) -> Response:
        """Keep a replay for the settings page, as `stalework replay --send` sends it."""
        done = _decode(request, Replayed, limit="STALEWORK_MAX_BODY_MB")
        check_replay(done)
        keep_replay(self.project, Kept(at=self.now, done=done))
        return Response(status=204)


def _decode(request: Request, shape: type[Body], *, limit: str) -> Body:
    """Straight into structs, since a serializer would take minutes over a large export."""
    try:
        return msgspec.json.decode(read_body(request, limit=limit), type=shape)
    except RecursionError:
        raise ParseError("The body is nested too deeply.") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ParseError(f"The body cannot be read: {error}.") from error


def _respond(body: Any) -> Response:
    return Response(msgspec.to_builtins(body))
