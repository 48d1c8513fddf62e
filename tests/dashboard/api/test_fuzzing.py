"""Schemathesis calls every operation, with input that fits the schema and input that does not."""

import os

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from stalework.models import Change, Consultation, Escalation, Message
from stalework.services.patrol import patrol
from stalework.services.projects.settings import register
from tests.support.api_client import ProjectClient, api_client, bead_record
from tests.support.shop import shop_checkout

pytestmark = pytest.mark.slow

EXAMPLES = int(os.environ.get("STALEWORK_TEST_EXAMPLES", 4))
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


@pytest.fixture
def application(api):
    """The site, keeping its connection. It comes after `api`, whose client would undo that."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield WSGIHandler()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.fixture
def api(db, tmp_path):
    project = register(shop_checkout(tmp_path).root, write=False, now=timezone.now())
    api = api_client(project, "admin")
    api.post("beads/", [bead_record("app-2", idle="2h")])
    for _ in range(4):
        api.post("goals/types/attempts/", {"result": "failed"})
    patrol(project, now=timezone.now())
    api.post("reassignments/", {"beads": ["app-1"], "assignee": "BlueLake"})
    api.machine_secret = api.post("machines/", {"name": "laptop", "folder": "/src"}).json()["token"]
    located = {"kind": "located", "program": "codex", "agent": "Ash", "folder": "/src"}
    events = [located | {"number": 1, "run": "s1", "at": timezone.now().isoformat()}]
    report = {"at": timezone.now().isoformat(), "events": events}
    ProjectClient("shop", api.machine_secret).post("machines/exchange/", report)
    return api


def existing(operation):
    """Ids of real rows, since a generated one would seldom get past the 404."""
    kind = operation.path.removeprefix("/api/v1/projects/{slug}/").partition("/")[0]
    numbered = {
        "escalations": Escalation,
        "changes": Change,
        "messages": Message,
        "consultations": Consultation,
    }
    ids = {"slug": "shop", "spec": "001-login", "name": "PinkHill", "id": "s1"}
    ids["key"] = {"beads": "app-1", "goals": "types", "specs": "G-001"}.get(kind)
    if kind in numbered:
        ids["id"] = numbered[kind].objects.latest("pk").pk
    if operation.method == "put" and kind == "specs":
        ids["spec"] = "002-cart"
    return {each.name: ids[each.name] for each in operation.path_parameters}


def fuzz(operation, mode, secret):
    statuses = set()
    cases = operation.as_strategy(generation_mode=mode, path_parameters=existing(operation))

    @seed(1)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def call(case):
        case.headers["Authorization"] = f"Bearer {secret}"
        statuses.add(case.call_and_validate(checks=CHECKS).status_code)

    with transaction.atomic():
        call()
        transaction.set_rollback(True)
    return statuses


def test_no_operation_fails_or_strays_from_its_schema(application, api, subtests):
    schema = schemathesis.openapi.from_wsgi("/api/v1/schema/", application)
    for found in schema.get_all_operations():
        operation = found.ok()
        is_machines = operation.path.endswith(("/machines/own/", "/machines/exchange/"))
        secret = api.machine_secret if is_machines else api.secret
        with subtests.test(operation.label):
            assert fuzz(operation, GenerationMode.POSITIVE, secret) - {401, 403, 404}
            if operation.body or operation.query:
                fuzz(operation, GenerationMode.NEGATIVE, secret)
