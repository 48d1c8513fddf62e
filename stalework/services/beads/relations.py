"""Keeps each active bead's dependencies summarised on its row."""

from datetime import datetime

from django.db.models import Case, F, Q, Value, When

from stalework.models import Bead, Project
from stalework.models.beads import FINISHED, BeadQuerySet
from stalework.rules.relations import Node, Relations, relate
from stalework.services.batches import assign, batch_transaction, batches, save_rows

_FIELDS = tuple(vars(Relations()))


def outdate_relations(project_id: int) -> None:
    Project.objects.filter(pk=project_id).update(relations_outdated=True)


def refresh_relations(project: Project, *, now: datetime) -> None:
    """Do nothing unless a bead has changed. Those whose relations moved become due."""
    outdated = Project.objects.filter(pk=project.pk, relations_outdated=True)
    revision = outdated.values_list("revision", flat=True).first()
    if revision is None:
        return
    # Without `project`, Django fetches it for each bead, one query at a time.
    watched = Bead.objects.begun(project) | project.beads.filter(status="open", assignee__gt="")
    beads = list(watched.only("key", "project", "blockers", *_FIELDS))
    nodes = _nodes(project, {key for bead in beads for key in bead.blockers}) if beads else {}
    found = relate(nodes.values(), (bead.key for bead in beads if bead.key in nodes), now)
    changed = []
    for bead in beads:
        relations = vars(found.get(bead.key, Relations()))
        if assign(bead, **relations | {"waiting": list(relations["waiting"])}):
            bead.due_at = now
            changed.append(bead)
    for batch in batches(changed):
        with batch_transaction(project.pk):
            save_rows(batch, (*_FIELDS, "due_at"))
    # If anything moved meanwhile, the next patrol looks again.
    if not Project.objects.filter(pk=project.pk, revision=revision).update(
        relations_outdated=False
    ):
        outdate_relations(project.pk)


def _nodes(project: Project, blockers: set[str]) -> dict[str, Node]:
    present = project.beads.present()
    nodes = _read(present.filter(~FINISHED | ~Q(parents=[])))
    for keys in batches(blockers - nodes.keys()):
        nodes |= _read(present.filter(key__in=keys))
    return nodes


def _read(beads: BeadQuerySet) -> dict[str, Node]:
    status = Case(When(FINISHED, then=Value("closed")), default=F("status"))
    rows = beads.values_list(
        "key", status, "updated_at", "commented_at", "parents", "blockers", "committed_at"
    )
    return {row[0]: Node.of(*row) for row in rows.iterator(20_000)}
