"""What the OpenAPI schema says of every operation."""

import json
from typing import Any

import msgspec
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

from stalework.connect import wire
from stalework.repository.remote import Known, Outcomes, Push, Reply
from stalework.repository.replay import Replayed

SYNC_REFERENCE = "#/components/schemas/Sync{name}"
MACHINE_REFERENCE = "#/components/schemas/Machine{name}"
ERRORS = {
    "400": "Bad input, and nothing changed. Each key names a field, or is `detail`.",
    "401": "The token is missing, unknown or revoked.",
    "404": "There is no such thing in the token's project.",
    "429": "Too many requests. Wait for the seconds in `Retry-After`.",
}
WRITE_ERRORS = {
    "403": "The token's role is too low.",
    "409": "Someone else got there first.",
    "413": "The body is too large.",
    "415": "The body is not JSON.",
}


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "dashboard.api.access.BearerAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class Operation(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation is None:
            return None
        errors = ERRORS if self.method == "GET" else ERRORS | WRITE_ERRORS
        for status, description in sorted(errors.items()):
            content = {"application/json": {"schema": {"type": "object"}}}
            operation["responses"].setdefault(
                status, {"description": description, "content": content}
            )
        return operation


def sync_schema(body: type) -> dict[str, str]:
    return {"$ref": SYNC_REFERENCE.format(name=body.__name__)}


def machine_schema(body: type) -> dict[str, str]:
    return {"$ref": MACHINE_REFERENCE.format(name=body.__name__)}


def add_machine_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    bodies = (wire.Enrolment, wire.Enrolled, wire.Report, wire.Instructions)
    found = msgspec.json.schema_components(bodies, ref_template=MACHINE_REFERENCE)[1]
    result["components"]["schemas"] |= {f"Machine{name}": each for name, each in found.items()}
    return result


def add_sync_components(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """Describe a remote sync's bodies from the structs that decode them."""
    bodies = (Known, Push, Reply, Outcomes, Replayed)
    components = msgspec.json.schema_components(bodies, ref_template=SYNC_REFERENCE)[1]
    # Generated clients know a pending edit by the name of the key that lists them.
    components = json.loads(json.dumps(components).replace('PendingEdit"', 'Order"'))
    result["components"]["schemas"] |= {f"Sync{name}": each for name, each in components.items()}
    return result
