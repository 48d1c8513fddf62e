"""Connecting a checkout."""

from datetime import datetime

from django.db import transaction

from stalework.models import Machine, Project, Role, Token
from stalework.services.people.tokens import LONGEST_NAME, create_token, digest, revoke_token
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
    replaces: str = "",
) -> tuple[Machine, str]:
    """The machine, and its token's secret. On this home no token has to be traded for it.

    It is a new machine unless `replaces` is an earlier token of one: anyone can give another's
    name and folder.
    """
    if not 0 < len(folder) <= LONGEST_FOLDER:
        raise RefusedError(f"A folder has 1 to {LONGEST_FOLDER} characters.", field="folder")
    name = " ".join(name.split())[:LONGEST_NAME]
    token, secret = create_token(project, name=name, role=Role.AGENT, by=by, now=now)
    earlier = project.tokens.filter(machine__isnull=False, digest=digest(replaces))
    machine = project.machines.filter(token__in=earlier).first() or Machine(project=project)
    if traded_for:
        token.traded_for = traded_for
        token.created_by, token.creator = traded_for.created_by, traded_for.creator
        token.save(update_fields=["traded_for", "created_by", "creator"])
    else:
        # Whoever has this home needs no proof, and may have lost the file that held it.
        earlier |= project.tokens.filter(name=name, machine__folder=folder, machine__is_local=True)
    for each in earlier:
        revoke_token(each, by=by, now=now)
    machine.token, machine.name, machine.folder = token, name, folder
    machine.is_local, machine.enrolled_at = not traded_for, now
    machine.save()
    return machine, secret
