from datetime import timedelta

import pytest
from django.db.models import F

from stalework.models import Change, Message
from tests.conftest import join
from tests.support.bead_pages import add_beads, add_source, holders, numbered, report, submit

ADDRESS = "/beads/reassign/"


@pytest.fixture
def confirm(client, reviewer, clock):
    client.force_login(reviewer)
    return lambda **selection: client.get(ADDRESS, selection)


def states(response):
    return {result.bead.key: result.state for result in response.context["results"]}


def test_the_confirmation_changes_nothing(confirm, project):
    (bead,) = add_beads(project, "app-1")
    assert "Reassign 1 bead" in confirm(bead=bead.pk, assignee="TealOtter").text
    assert holders(project) == {"app-1": "PinkHill"}
    assert not Change.objects.exists()


def test_each_bead_of_a_selection_gets_its_own_result(client, confirm, project):
    beads = [
        *add_beads(project, "entered"),
        *add_beads(project, "read", source=add_source(project)),
        *add_beads(project, "done", status="closed"),
    ]
    done = submit(client, confirm(bead=[b.pk for b in beads]), assignee="TealOtter", note="Yours")
    assert states(done) == {"entered": "applied", "read": "pending", "done": "refused"}
    assert "3 beads: 1 applied, 1 pending, 1 refused" in done.text
    assert holders(project) == {"entered": "TealOtter", "read": "PinkHill", "done": "PinkHill"}
    assert "Yours" in Message.objects.get(kind="handover", agent__name="TealOtter").text


def test_a_filter_reaches_past_the_first_page_and_skips_finished_beads(client, confirm, project):
    add_beads(project, *numbered(60))
    add_beads(project, "done", status="closed")
    add_beads(project, "other", assignee="TealOtter")
    done = submit(client, confirm(action="release", matching="assignee=PinkHill"))
    assert states(done) == dict.fromkeys(numbered(60), "applied")
    assert project.beads.filter(status="open", assignee="").count() == 60


def test_a_bead_that_matches_only_after_the_confirmation_is_left_alone(client, confirm, project):
    add_beads(project, "seen")
    page = confirm(action="release", matching="level=stale")
    add_beads(project, "later")
    assert states(submit(client, page)) == {"seen": "applied"}


def test_a_bead_that_changed_meanwhile_is_refused(client, confirm, project):
    add_beads(project, "app-1", "app-2")
    page = confirm(matching="level=stale")
    project.beads.filter(key="app-2").update(assignee="Fresh", version=F("version") + 1)
    done = submit(client, page, assignee="TealOtter")
    assert states(done) == {"app-1": "applied", "app-2": "refused"}
    assert holders(project)["app-2"] == "Fresh"


def test_all_of_one_agents_beads_can_be_pinged(client, confirm, project):
    add_beads(project, "app-1", "app-2")
    add_beads(project, "other", assignee="TealOtter")
    agent = project.agents.get(name="PinkHill")
    done = submit(client, confirm(action="ping", agent=agent.pk), note="Still there?")
    assert states(done) == {"app-1": "queued", "app-2": "queued"}
    assert agent.messages.filter(text__endswith="Still there?").count() == 2


def test_the_inbox_selects_by_escalation(client, confirm, project):
    first, _ = add_beads(project, "app-1", "app-2")
    page = confirm(escalation=first.escalation_set.get().pk)
    assert states(submit(client, page, assignee="TealOtter")) == {"app-1": "applied"}


@pytest.mark.parametrize(
    ("state", "warning"),
    [("working", "is alive."), ("waiting", "is alive and waits"), ("exited", None)],
)
def test_taking_work_from_a_live_agent_carries_a_warning(confirm, project, state, warning):
    (bead,) = add_beads(project, "app-1")
    report(project, "PinkHill", state=state, branch="fix/cart", unpushed=True)
    page = confirm(bead=bead.pk).text
    assert ("Reassign 1 bead anyway" in page) == bool(warning)
    assert not warning or f"PinkHill {warning}" in page
    assert "unpushed work on fix/cart" in page


def test_a_live_lease_counts_as_alive(confirm, project):
    (bead,) = add_beads(project, "app-1")
    project.beads.update(lease_expires_at=bead.updated_at + timedelta(days=1))
    assert "PinkHill is alive." in confirm(bead=bead.pk).text


def test_a_holder_that_returns_meanwhile_takes_a_second_confirmation(client, confirm, project):
    (bead,) = add_beads(project, "app-1")
    page = confirm(bead=bead.pk)
    report(project, "PinkHill")
    again = submit(client, page, assignee="TealOtter")
    assert "has reported since you opened this" in again.text
    assert holders(project) == {"app-1": "PinkHill"}
    assert states(submit(client, again)) == {"app-1": "applied"}


@pytest.mark.parametrize("name", ["", " ", "two\nlines", "x" * 256])
def test_a_bad_name_is_explained_and_the_note_is_kept(client, confirm, project, name):
    (bead,) = add_beads(project, "app-1")
    refused = submit(client, confirm(bead=bead.pk), assignee=name, note="Typed with care")
    assert refused.status_code == 422
    assert list(refused.context["form"].errors) == ["assignee"]
    assert "Typed with care" in refused.text
    assert not Change.objects.exists()


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({}, "No bead is selected"),
        ({"matching": "stale=soon"}, "The filter is not valid"),
        ({"matching": ""}, "That is more than 2 beads"),
    ],
)
def test_an_unusable_selection_says_why(confirm, project, monkeypatch, selection, message):
    monkeypatch.setattr("stalework.forms.MOST_AT_ONCE", 2)
    add_beads(project, *numbered(3))
    assert message in confirm(**selection).text


@pytest.mark.parametrize(("who", "status"), [("viewer", 403), ("outsider", 404)])
def test_only_a_reviewer_of_the_project_can_act(request, client, project, who, status):
    (bead,) = add_beads(project, "app-1")
    client.force_login(request.getfixturevalue(who))
    for selection in (
        {"bead": bead.pk},
        {"seen": f"{bead.pk}:1"},
        {"agent": project.agents.get().pk},
        {"escalation": bead.escalation_set.get().pk},
    ):
        assert client.post(ADDRESS, selection | {"action": "release"}).status_code == status
    client.post(ADDRESS, {"matching": "", "action": "release"})
    assert holders(project) == {"app-1": "PinkHill"}


def test_a_filter_leaves_out_projects_that_the_user_only_views(client, project, other_project):
    user = join(project, "reviewer")
    other_project.memberships.create(user=user, role="viewer")
    add_beads(project, "ours")
    add_beads(other_project, "theirs")
    client.force_login(user)
    assert states(client.post(ADDRESS, {"matching": "", "action": "release"})) == {
        "ours": "applied"
    }
