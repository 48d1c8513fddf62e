"""Which beads a run holds."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef

from stalework.models import Bead, Claim, Run
from stalework.models.beads import FINISHED


def beads_of(runs: Sequence[Run], *, just_claimed: bool = False) -> dict[int, list[str]]:
    """By each run's primary key, the ids of the unfinished beads that it holds.

    `just_claimed` adds those that the tracker has yet to confirm, as a machine is told them.
    """
    finished = Bead.objects.filter(
        FINISHED, project=OuterRef("run__project"), key=OuterRef("bead_key")
    )
    claims = Claim.objects.standing().filter(~Exists(finished), run__in=[run.pk for run in runs])
    if not just_claimed:
        claims = claims.exclude(confirmed_at=None)
    beads: dict[int, list[str]] = {run.pk: [] for run in runs}
    for run_id, key in claims.order_by("pk").values_list("run", "bead_key"):
        beads[run_id].append(key)
    return beads
