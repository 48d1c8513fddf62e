"""Which beads a run holds."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from stalework.models import Bead, Claim, Run
from stalework.models.beads import FINISHED


def beads_of(runs: Sequence[Run], *, just_claimed: bool = False) -> dict[int, list[str]]:
    """By each run's primary key, the ids of the unfinished beads that it holds.

    `just_claimed` adds those that the tracker has yet to confirm, as a machine is told them.
    """
    beads: dict[int, list[str]] = {run.pk: [] for run in runs}
    for run_id, key in holding_claims(list(beads), just_claimed=just_claimed) if runs else ():
        beads[run_id].append(key)
    return beads


def holding_claims(runs: list[int] | QuerySet[Run], *, just_claimed: bool) -> QuerySet[Claim, Any]:
    """The same as pairs, the earliest claim first."""
    finished = Bead.objects.filter(
        FINISHED, project=OuterRef("run__project"), key=OuterRef("bead_key")
    )
    claims = Claim.objects.standing().filter(~Exists(finished), run__in=runs)
    held = Q(Exists(Bead.objects.filter(run=OuterRef("run"), key=OuterRef("bead_key"))))
    claims = claims.filter(held | Q(confirmed_at=None) if just_claimed else held)
    return claims.order_by("pk").values_list("run", "bead_key")
