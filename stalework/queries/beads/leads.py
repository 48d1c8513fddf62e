"""What a clone has to know to find the work on a project's beads."""

from typing import Any

import msgspec
from django.db.models import F, Q

from stalework.models import Bead, Claim, Project
from stalework.repository.snapshot import Checkout
from stalework.repository.work.facts import Sought
from stalework.repository.work.survey import seek
from stalework.rules.run_states import ENDED

_LEADS = ("key", "title", "external_ref", "created_at", "assignee")


def sought_beads(project: Project) -> list[Sought]:
    places = _places(project)
    rows = Bead.objects.list_begun(project, *_LEADS)
    reported = project.agents.exclude(branch="").exclude(bead_key="")
    branches = {
        (name, key): branch
        for name, key, branch in reported.values_list("name", "bead_key", "branch")
    }
    found = []
    for key, title, external_ref, created_at, assignee in rows:
        place = places.get(key) or {"branch": branches.get((assignee, key), "")}
        found.append(msgspec.structs.replace(seek(key, title, external_ref, created_at), **place))
    return sorted(found, key=lambda each: each.id)


def known_looks(project: Project) -> dict[str, Checkout]:
    """By the mark of each clone's last survey, where that clone stood."""
    looks = project.sources.repositories().values_list("looks", flat=True).first() or []
    return {look["mark"]: msgspec.convert(look["checkout"], Checkout) for look in looks}


def _places(project: Project) -> dict[str, dict[str, Any]]:
    """Where each bead's last run worked. One that let it go and went on says nothing of it."""
    to_the_end = Q(run__state__in=ENDED, ended_at__gte=F("run__state_since"))
    claims = Claim.objects.filter(Q(ended_at=None) | to_the_end, run__project=project)
    held = claims.exclude(confirmed_at=None).select_related("run__machine").order_by("at", "pk")
    return {
        claim.bead_key: {
            "branch": claim.run.branch,
            "folder": claim.run.folder,
            "machine": "" if claim.run.machine.is_local else claim.run.machine.name,
            "held_from": claim.at.replace(microsecond=0),
        }
        for claim in held
    }
