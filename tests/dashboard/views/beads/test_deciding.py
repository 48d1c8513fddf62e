"""Close, Defer and Not stalled in the dashboard and the admin, and decisions about many goals."""

from datetime import UTC, datetime

import pytest

from tests.support.bead_pages import add_beads, add_source, holders, report, submit
from tests.support.goals import stuck_goal


@pytest.fixture(params=["dashboard", "admin"])
def confirm(request, client, project_admin, clock):
    client.force_login(project_admin)

    def ask(action, *items):
        kind, keys = items[0].kind, [item.pk for item in items]
        if request.param == "admin":
            ticked = {"action": action, "index": 0, "_selected_action": keys}
            return client.post(f"/admin/stalework/{kind}/", ticked)
        address = "/beads/reassign/" if kind == "bead" else "/goals/decide/"
        return client.get(address, {"action": action, kind: keys})

    return ask


def test_a_close_needs_a_reason_and_can_skip_what_it_warns_about(client, confirm, project):
    beads = [add_beads(project, name, assignee=name)[0] for name in ("Live", "Hoarder", "Gone")]
    report(project, "Live")
    report(project, "Hoarder", state="exited", unpushed=True)
    page = submit(client, confirm("close", *beads), skip="warned")
    assert list(page.context["form"].errors) == ["note"]
    assert "Close the other 1" in page.text
    assert "1 applied, 2 refused" in submit(client, page, note="Done", skip="warned").text
    assert project.beads.get(status="closed").key == "Gone"


def test_a_deferral_ends_at_midnight_where_the_person_is(client, confirm, project, project_admin):
    project_admin.time_zone = "Asia/Tokyo"
    project_admin.save()
    page = submit(client, confirm("defer", *add_beads(project, "app-1")), until="2020-01-01")
    assert "Choose a date in the future" in page.text
    submit(client, page, until="2026-04-01")
    assert project.beads.get().defer_until == datetime(2026, 3, 31, 15, tzinfo=UTC)


def test_without_write_back_all_the_commands_are_shown_together(client, project, reviewer):
    beads = add_beads(project, "app-1", "app-2", source=add_source(project))
    client.force_login(reviewer)
    page = client.get("/beads/reassign/", {"action": "close", "bead": [b.pk for b in beads]})
    done = submit(client, page, note="Old").text
    assert all(f"close --reason=Old -- {bead.key}" in done for bead in beads)


def test_not_stalled_can_be_seen_and_undone(client, confirm, project):
    bead, _ = add_beads(project, "app-1", "app-2")
    submit(client, confirm("ignore", bead), extent="good")
    assert list(client.get("/beads/?level=ignored").context["page"]) == [bead]
    assert "Watch again" in client.get(f"/beads/{bead.pk}/").text
    submit(client, confirm("watch", bead))
    assert not list(client.get("/beads/?level=ignored").context["page"])
    assert project.escalations.open().count() == 2


def test_live_agents_are_offered_first(client, confirm, project):
    beads = add_beads(project, "app-1")
    report(project, "Ash", state="exited")
    report(project, "Zed")
    page = confirm("reassign", *beads)
    assert [each.name for each in page.context["form"].possible_holders] == [
        "Zed",
        "PinkHill",
        "Ash",
    ]
    submit(client, page, live="Zed")
    assert holders(project) == {"app-1": "Zed"}


def test_goals_are_decided_together_unless_one_has_changed(client, confirm, project):
    stuck_goal(project), stuck_goal(project, key="G2")
    page = submit(client, confirm("decide", *project.goals.all()), decision="defer")
    assert "Say why the goals are deferred" in page.text
    project.goals.filter(key="G2").update(version=99)
    done = submit(client, page, decision="defer", note="Later")
    done = client.get(done.url) if done.status_code == 302 else done
    assert "2 goals: 1 applied, 1 refused" in done.text
    assert project.goals.get(deferred_at__isnull=False).key == "G1"
