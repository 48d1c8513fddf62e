"""Keeps a project's incidents, and which escalations belong to each."""

from dataclasses import replace
from datetime import datetime

import msgspec
from django.db import transaction
from django.db.models import Q

from stalework.models import Bead, Project, Run
from stalework.models.escalations import BACKLOG
from stalework.queries.agents.stops import count_agents, find_stops
from stalework.queries.escalations import held_in, unescalated_beads
from stalework.rules.incidents import INCIDENT_CAUSES, Incident, find_incidents
from stalework.services.refusals import lock_project


def follow_incidents(project: Project, now: datetime) -> bool:
    """Says whether the inbox's rows have changed. Only how they are grouped ever does."""
    stops = find_stops(project, now)
    if not (stops or project.stored_incidents):
        return False
    with transaction.atomic():
        lock_project(project.pk)
        project.refresh_from_db(fields=["stored_incidents"])
        earlier, policy = project.incidents, project.policy.patrol
        found = find_incidents(stops, count_agents(project, stops, now), earlier, policy)
        if not (found or earlier):
            return False
        waiting = unescalated_beads([project])
        found = [replace(each, unescalated=waiting.filter(held_in(each)).count()) for each in found]
        if found != earlier:
            project.stored_incidents = msgspec.to_builtins(found)
            project.save(update_fields=["stored_incidents"])
        return _regroup(project, found) > 0 or found != earlier


def _regroup(project: Project, incidents: list[Incident]) -> int:
    unresolved = project.escalations.unresolved()
    kept = ("", BACKLOG, *(each.key for each in incidents))
    moved = unresolved.exclude(bundle__in=kept).update(bundle="")
    for each in incidents:
        belongs = held_in(each, "holder") & Q(
            kind__in=(Bead.kind, Run.kind), cause__in=INCIDENT_CAUSES
        )
        moved += unresolved.filter(~belongs, bundle=each.key).update(bundle="")
        joining = unresolved.filter(belongs).exclude(bundle__in=(BACKLOG, each.key))
        moved += joining.update(bundle=each.key)
    return moved
