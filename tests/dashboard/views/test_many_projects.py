"""A page costs as many queries for many projects as for one, and kept SQL keeps no answer."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from stalework.models import Escalation, Project
from stalework.models.watched import about
from stalework.queries.prepared import prepared
from stalework.queries.projects.health import health_of
from tests.conftest import NOW, join

pytestmark = pytest.mark.usefixtures("clock")
HOUR = timedelta(hours=1)


def staffed(slug, user, *, stalled=True):
    """A gone agent holds two beads, a third is ready, and a run is at work."""
    project = Project.objects.create(slug=slug, name=slug, patrolled_at=NOW)
    project.memberships.create(user=user, role="reviewer")
    project.sources.create(key="beads", state="current", synced_at=NOW, period=HOUR)
    agent = project.agents.create(name="a", state="exited", heartbeat_at=NOW, through_site=True)
    machine = project.machines.create(name="ci", heard_at=NOW)
    machine.runs.create(project=project, key="r", agent=agent, state="working")
    project.beads.create(key="ready", status="open", due_at=None)
    for key in "12":
        bead = project.beads.create(key=f"{slug}-{key}", assignee="a", due_at=None)
        if stalled:
            project.escalations.create(**about(bead), holder="a", severity=1, stalled_since=NOW)
    return project


@pytest.mark.parametrize(
    ("path", "stalled", "shown"),
    [
        ("/", True, "2 beads held by a"),
        ("/", False, "All clear"),
        ("/agents/", True, 'id="run-'),
        ("/insights/", True, "Age of 2 beads"),
    ],
)
def test_the_number_of_queries_is_fixed(client, django_user_model, path, stalled, shown):
    user = django_user_model.objects.create_user("lead@example.com")
    client.force_login(user)
    counts = []
    for slugs in ("a", "bcdef"):
        for slug in slugs:
            staffed(slug, user, stalled=stalled)
        with CaptureQueriesContext(connection) as queries:
            assert shown in client.get(path).text
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 22


def test_people_whose_pages_share_sql_each_see_their_own(client, project):
    people = {slug: join(project, "viewer", f"{slug}@example.com") for slug in ("north", "south")}
    for slug, user in people.items():
        staffed(slug, user)
    for slug, other in (("north", "south"), ("south", "north")):
        client.force_login(people[slug])
        page = client.get("/").text
        assert (f"{slug}-1" in page, other in page) == (True, False)


def test_a_source_turns_late_by_the_time_of_each_reading(viewer):
    project = staffed("a", viewer)
    project.patrolled_at = NOW + HOUR
    health = health_of([project], now=NOW + HOUR - timedelta(seconds=1))
    assert (health.current_sources, health.doubts, health.changes_at) == (1, [], NOW + HOUR)
    health = health_of([project], now=NOW + HOUR + timedelta(seconds=1))
    assert (health.sources, health.current_sources, len(health.doubts)) == (1, 0, 1)


def test_a_query_that_would_keep_its_time_is_refused(db):
    with pytest.raises(TypeError, match="times as an argument"):
        prepared(lambda: Escalation.objects.filter(opened_at__lt=timezone.now()))()


def test_one_kept_query_serves_every_text(project):
    built = []

    @prepared
    def named(slug):
        built.append(slug)
        return Project.objects.filter(slug=slug)

    assert [named(slug) for slug in ("other", project.slug, "")] == [[], [project], []]
    assert len(built) == 1
    with pytest.raises(TypeError, match="texts as it is given"):
        prepared(lambda slug: Project.objects.filter(slug__contains=slug))("a")


@pytest.mark.parametrize("holder", ["", "<q'\"{0}>"])
def test_the_rows_of_the_inbox_show_markup_as_text(client, reviewer, holder):
    typed = "<q'\"{0}>"
    project = staffed("a", reviewer)
    texts = ("title", "subject", "reason", "came_back", "suggested_assignee")
    project.escalations.update(
        **dict.fromkeys(texts, typed), holder=holder, suggestion="reassign", assigned_to=reviewer
    )
    Project.objects.update(name=typed)
    client.force_login(reviewer)
    page = client.get("/").text
    assert page.count("&lt;q&#x27;&quot;{0}&gt;") > 4
    assert not [each for each in ("<q", "q'", '"{0}') if each in page]
