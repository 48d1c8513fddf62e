"""Keeps what clones have seen of the work on each bead."""

from datetime import datetime
from typing import Any

import msgspec

from stalework.models import Project
from stalework.repository.snapshot import Checkout
from stalework.repository.work.evidence import Evidence, signed, with_sighting
from stalework.repository.work.facts import Sighting, Survey
from stalework.services import history
from stalework.services.batches import assign, batch_transaction, batches, save_rows
from stalework.services.beads.relations import relate_around

MOST_LOOKS = 50


def store_survey(project: Project, found: Survey, checkout: Checkout | None, now: datetime) -> None:
    """Work is work on whichever branch the clone is, so every clone is believed."""
    if found.sightings is None:
        return
    is_settled = True
    for batch in batches(found.sightings):
        if not (new := _news(project, {each.bead: signed(each, found) for each in batch})):
            continue
        with batch_transaction(project.pk):
            changed, moved = [], []
            for bead in project.beads.filter(key__in=new).only(
                "key", "project", "sightings", "committed_at"
            ):
                evidence = Evidence(with_sighting(bead.evidence.sightings, new[bead.key]))
                committed_at = evidence.committed_at(now)
                # A commit that is dated ahead has to be looked at again, once its time has come.
                is_settled &= all(each.at == committed_at for each in evidence.commits[:1])
                if committed_at != bead.committed_at:
                    moved.append(bead.key)
                stored = _as_stored(evidence.sightings)
                if assign(bead, sightings=stored, committed_at=committed_at):
                    bead.due_at = now
                    changed.append(bead)
            save_rows(changed, ("sightings", "committed_at", "due_at"))
            if changed:
                history.touch(project.pk)
            if moved:
                relate_around(project, moved, now)
    _remember(project, found, checkout if is_settled else None)


def _news(project: Project, seen: dict[str, Sighting]) -> dict[str, Sighting]:
    """A survey tells of every bead that is begun. Most have no commits, and are as they were."""
    plain = {key: [each] for key, each in seen.items() if not (each.commits or each.doubt)}
    as_stored = _as_stored(plain)
    rows = project.beads.filter(key__in=plain, committed_at=None).values_list("key", "sightings")
    same = {key for key, sightings in rows if sightings == as_stored[key]}
    return {key: each for key, each in seen.items() if key not in same}


def _as_stored(sightings: object) -> Any:
    """With lists for tuples, so that it equals what a JSON column gives back."""
    return msgspec.json.decode(msgspec.json.encode(sightings))


def _remember(project: Project, found: Survey, checkout: Checkout | None) -> None:
    repository, clone = project.sources.repositories(), f"{found.machine}:{found.clone}"
    stored = repository.values_list("looks", flat=True).first() or []
    looks = [look for look in stored if look["clone"] != clone]
    if found.mark and checkout:
        looks.append(
            {"clone": clone, "mark": found.mark, "checkout": msgspec.to_builtins(checkout)}
        )
    repository.update(looks=looks[-MOST_LOOKS:])
