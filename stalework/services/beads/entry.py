"""What follows when a person enters or edits a bead by hand."""

from collections.abc import Sequence
from datetime import datetime

from stalework.models import Bead
from stalework.services.agents.enlisting import find_agents
from stalework.services.beads.relations import keep_links, outdate_relations
from stalework.services.beads.verdicts import review_beads
from stalework.services.runs.claims import follow_claims


def after_entry(bead: Bead, changed: Sequence[str], now: datetime) -> None:
    # Work that starts now must not inherit the time that it lay open.
    if "status" in changed and "updated_at" not in changed:
        bead.updated_at = now
        bead.save(update_fields=["updated_at"])
    find_agents(bead.project, [bead.assignee])
    follow_claims(bead.project, now=now)
    bead.refresh_from_db(fields=["run", "run_worked_at"])
    keep_links(bead.project_id, ((bead.key, to) for to in (*bead.parents, *bead.blockers)))
    outdate_relations(bead.project_id)
    review_beads([bead], now=now)
