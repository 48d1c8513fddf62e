"""The figures that every page shows, kept so that no page has to count."""

from collections import Counter
from datetime import datetime

from django.db.models import Count, Sum
from django.db.models.functions import Greatest

from stalework.models import WATCHED, Project, Tally
from stalework.models.changes import FAILING
from stalework.queries.escalations import count_unescalated
from stalework.rules.verdict import Level


def recount(project: Project, *, now: datetime) -> None:
    counts: dict[str, int] = {}
    for model in WATCHED:
        flagged = model.objects.flagged().filter(project=project)
        levels = dict(flagged.values_list("level").annotate(Count("pk")))
        for level in (Level.STALE, Level.WARNING):
            counts[f"{level}_{model.kind}s"] = levels.get(level, 0)
    stale_beads = project.beads.stale()
    counts["held_up"] = stale_beads.aggregate(total=Sum("holds_up", default=0))["total"]
    counts["unescalated"] = counts["stale_beads"] and count_unescalated(project)
    counts |= _of_inbox(project, now)
    if failing := project.changes.failing().count():
        counts[FAILING] = failing
    project.counts = counts
    Project.objects.filter(pk=project.pk).touch(counts=counts)
    keep_tally(project, now=now)


def _of_inbox(project: Project, now: datetime) -> dict[str, int]:
    """How many rows it has, and how many escalations of each cause."""
    alike = project.escalations.open(now).values_list("bundle", "holder", "cause")
    groups, counts = set(), Counter(inbox=0)
    for bundle, holder, cause, size in alike.annotate(Count("pk")):
        counts[f"cause_{cause}"] += size
        if bundle or holder:
            groups.add((bundle, bundle or holder))
        else:
            counts["inbox"] += size
    return {**counts, "inbox": counts["inbox"] + len(groups)}


def keep_tally(project: Project, *, now: datetime) -> None:
    stale = {kind: project.counts.get(f"stale_{kind}", 0) for kind in ("gaps", "goals", "beads")}
    peaks = {kind: Greatest(kind, count) for kind, count in stale.items()}
    if not project.tallies.filter(day=now.date()).update(**peaks):
        tally = Tally(project=project, day=now.date(), **stale)
        Tally.objects.bulk_create([tally], ignore_conflicts=True)
