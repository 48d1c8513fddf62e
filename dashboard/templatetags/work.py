"""What git shows of a bead's work. Load it with `{% load work %}`."""

from typing import Any

from django import template

from stalework.models import Bead
from stalework.repository.work.forges import link
from stalework.rules.work import Work

register = template.Library()
register.simple_tag(link, name="forge_link")

COMMITS_SHOWN = 8
TAGS = {
    Work.LANDED: ("green", "Landed"),
    Work.PUSHED: ("blue", "Pushed"),
    Work.COMMITTED: ("amber", "Not pushed"),
    Work.UNCOMMITTED: ("amber", "Uncommitted"),
    Work.NONE: ("grey", "None found"),
    None: ("grey", "Unknown"),
}


@register.inclusion_tag("beads/work.html")
def work_on(bead: Bead) -> dict[str, Any]:
    evidence = bead.evidence
    sightings, commits = evidence.sightings, evidence.commits
    tone, tag = TAGS[evidence.work]
    return {
        "bead": bead,
        "is_shown": bead.is_in_progress or evidence.work not in (None, Work.NONE),
        "evidence": evidence,
        "whereabouts": bead.state().whereabouts,
        "tone": tone,
        "tag": tag,
        "forge": next((each.forge for each in sightings if each.forge), ""),
        "landing": evidence.landing and evidence.seen(evidence.landing),
        "branch": next((each.branch for each in sightings if each.branch), ""),
        "is_branch_pushed": any(commit.work is Work.PUSHED for commit in commits),
        "worktrees": [each for each in sightings if each.worktree],
        "commits": [(commit, TAGS[commit.work][1]) for commit in commits[:COMMITS_SHOWN]],
        "more": max(len(commits) - COMMITS_SHOWN, 0),
    }
