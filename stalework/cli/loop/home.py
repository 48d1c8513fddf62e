"""Where a loop reports, and what it does itself when that is the database on this machine."""

import os
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from stalework.cli.connection import server_url
from stalework.cli.database import variable
from stalework.cli.enrolment import repository_root
from stalework.cli.output import CommandError
from stalework.connect import machine
from stalework.connect.machine import Checkout
from stalework.rules.listening import LAPSE


def connected_checkout(slug: str) -> Checkout | None:
    """What `stalework connect` remembered for this folder, unless the call says otherwise."""
    try:
        found = None if server_url() else machine.find(machine.load(machine.folder()), Path.cwd())
    except (OSError, msgspec.DecodeError) as error:
        raise CommandError(
            f"Cannot tell where this repository is connected: {error}. Run `stalework doctor`."
        ) from error
    if not found or slug not in ("", found.project):
        return None
    if not found.url:
        if not Path(found.home).is_dir() or variable("HOME") not in ("", found.home):
            return None
        os.environ["STALEWORK_HOME"] = found.home
    return found


def local_project(slug: str) -> str:
    """The named one, or the one that watches this repository. It is made if there is none."""
    from stalework.services.projects.connecting import project_for
    from stalework.services.refusals import RefusedError

    here = Path.cwd()
    try:
        now = datetime.now(UTC)
        return project_for(here, root=repository_root(here), slug=slug, write=None, now=now).slug
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from refusal


def is_site_up() -> bool:
    from stalework.models.agents import Shift

    now = datetime.now(UTC)
    return Shift.objects.filter(until__range=(now - LAPSE, now + LAPSE)).exists()


def has_model() -> bool:
    from django.conf import settings

    from stalework.consult.consultants import PERSON

    return bool(settings.STALEWORK_CONSULTANT != PERSON)


def call_model(consultation: int) -> None:
    from stalework.services.consultations import run_consultation

    run_consultation(consultation)
