"""Keeps each active bead's dependencies summarised on its row."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime

from django.db import connection

from stalework.models import Bead, Link, Project
from stalework.models.beads import BeadQuerySet
from stalework.queries.beads.neighbours import Neighbourhood, TooFarError, all_nodes
from stalework.repository.snapshot import LONGEST_KEY
from stalework.rules.relations import Node, Relations, relate
from stalework.services.batches import assign, batch_transaction, batches, save_rows

FEW = 200
"""When more beads than this change at once, all relations are worked out afresh."""

_FIELDS = tuple(vars(Relations()))


def outdate_relations(project_id: int) -> None:
    Project.objects.filter(pk=project_id).update(relations_outdated=True)


def keep_links(project_id: int, links: Iterable[tuple[str, str]]) -> None:
    """Whoever stores a bead's parents or blockers gives its id with each of them."""
    with connection.cursor() as cursor:
        for batch in batches((link for link in links if len(link[1]) <= LONGEST_KEY), 300):
            cursor.execute(
                f'INSERT INTO {Link._meta.db_table} (project_id, "key", target) '
                f"VALUES {', '.join(['(%s, %s, %s)'] * len(batch))} ON CONFLICT DO NOTHING",
                [value for link in batch for value in (project_id, *link)],
            )


@contextmanager
def relating(project: Project, keys: Collection[str], now: datetime) -> Iterator[None]:
    """Within the transaction that changes these beads. Those they were linked to may move too."""
    rows = project.beads.filter(key__in=keys).values_list("parents", "blockers")
    former = [key for row in rows for ids in row for key in ids] if len(keys) <= FEW else []
    yield
    relate_around(project, keys, now, former)
    Project.objects.filter(pk=project.pk).touch()


def relate_around(
    project: Project, keys: Collection[str], now: datetime, former: Collection[str] = ()
) -> None:
    """Follow a change of these beads as far as it reaches. The caller holds the project's lock."""
    if len(keys) > FEW or Project.objects.filter(pk=project.pk, relations_outdated=True).exists():
        outdate_relations(project.pk)
        return
    near = Neighbourhood(project)
    try:
        beads = list(_watched(project, near.affected_by(keys, former)))
        nodes = near.bearing_on({bead.key for bead in beads})
    except TooFarError:
        outdate_relations(project.pk)
    else:
        save_rows(_moved(beads, nodes, now), (*_FIELDS, "due_at"))


def refresh_relations(project: Project, *, now: datetime) -> None:
    """Do nothing unless they are outdated. Those whose relations moved become due."""
    outdated = Project.objects.filter(pk=project.pk, relations_outdated=True)
    revision = outdated.values_list("revision", flat=True).first()
    if revision is None:
        return
    beads = list(_watched(project))
    nodes = all_nodes(project, {key for bead in beads for key in bead.blockers}) if beads else {}
    for batch in batches(_moved(beads, nodes, now)):
        with batch_transaction(project.pk):
            save_rows(batch, (*_FIELDS, "due_at"))
    # If anything moved meanwhile, the next patrol looks again.
    if not Project.objects.filter(pk=project.pk, revision=revision).update(
        relations_outdated=False
    ):
        outdate_relations(project.pk)


def _watched(project: Project, keys: Collection[str] | None = None) -> BeadQuerySet:
    beads = project.beads.all()
    if keys is not None:
        beads = Bead.objects.filter(
            pk__in=[*beads.filter(key__in=keys).values_list("pk", flat=True)]
        )
    watched = beads.begun(project) | beads.filter(status="open", assignee__gt="")
    # Without `project`, Django fetches it for each bead, one query at a time.
    return watched.only("key", "project", "blockers", *_FIELDS)


def _moved(beads: list[Bead], nodes: Mapping[str, Node], now: datetime) -> list[Bead]:
    found = relate(nodes.values(), (bead.key for bead in beads if bead.key in nodes), now)
    changed = []
    for bead in beads:
        relations = vars(found.get(bead.key, Relations()))
        if assign(bead, **relations | {"waiting": list(relations["waiting"])}):
            bead.due_at = now
            changed.append(bead)
    return changed
