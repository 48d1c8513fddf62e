"""Connecting a checkout."""

from datetime import datetime

from django.db import transaction

from stalework.models import Machine, Project, Role, Token
from stalework.services.people.tokens import LONGEST_NAME, create_token
from stalework.services.refusals import RefusedError

LONGEST_FOLDER = 4096


@transaction.atomic
def enrol_machine(
    project: Project,
    *,
    name: str,
    folder: str,
    by: object,
    now: datetime,
    traded_for: Token | None = None,
) -> tuple[Machine, str]:
    """The machine, and its token's secret. On this home no token has to be traded for it.

    It is always a new machine: anyone can give another's name and folder.
    """
    if not 0 < len(folder) <= LONGEST_FOLDER:
        raise RefusedError(f"A folder has 1 to {LONGEST_FOLDER} characters.", field="folder")
    name = " ".join(name.split())[:LONGEST_NAME]
    token, secret = create_token(project, name=name, role=Role.AGENT, by=by, now=now)
    if traded_for:
        token.traded_for = traded_for.traded_for or traded_for
        token.created_by = traded_for.created_by
        token.save(update_fields=["traded_for", "created_by"])
    machine = project.machines.create(
        token=token, name=name, folder=folder, is_local=not traded_for, enrolled_at=now
    )
    return machine, secret
