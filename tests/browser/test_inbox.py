import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from stalework.models import Escalation, Project
from tests.support.bead_pages import report
from tests.support.inbox import idle_beads, patrolled, stale_gap, stuck_goal

ROWS = "#list [data-row]"


@pytest.fixture
def inbox(page, sign_in, reviewer, project):
    stale_gap(project, priority="critical")
    idle_beads(project, "shop-1", "shop-2", holder="AmberFox", holds_up=2)
    idle_beads(project, "shop-3")
    stuck_goal(project)
    patrolled(project)
    sign_in(reviewer)
    page.clock.install()
    page.goto("/")
    return page


def next_poll(page):
    with page.expect_response(re.compile("/pulse/")):
        page.clock.fast_forward(10_000)


def start_comment(page, text):
    page.get_by_role("link", name="Work on shop-3").click()
    page.locator("#panel").get_by_text("Snooze, assign or comment").click()
    comment = page.locator("#panel").get_by_label("Your comment")
    comment.fill(text)
    return comment


def states():
    return dict(Escalation.objects.values_list("subject", "state"))


def test_the_keyboard_does_everything(inbox):
    inbox.keyboard.type("jjjkxa")
    expect(inbox.locator("#toasts")).to_contain_text("Acknowledged 2 escalations.")
    expect(inbox.locator(ROWS)).to_have_count(3)
    expect(inbox.locator("#bulk")).to_be_hidden()

    inbox.keyboard.type("js")
    expect(inbox.locator(ROWS)).to_have_count(2)
    assert states() == {
        "G-004": "open",
        "shop-1": "acknowledged",
        "shop-2": "acknowledged",
        "shop-3": "snoozed",
        "P3-queries": "open",
    }

    inbox.keyboard.type("k\n")
    expect(inbox.locator("#panel h2")).to_contain_text("card is declined")
    inbox.keyboard.press("Escape")
    expect(inbox.locator("#panel")).to_be_hidden()

    inbox.keyboard.type("?")
    expect(inbox.get_by_role("dialog")).to_be_visible()
    inbox.keyboard.press("Escape")

    inbox.keyboard.type("/unbounded")
    expect(inbox.locator(ROWS)).to_have_count(1)
    inbox.reload()
    expect(inbox.get_by_label("Search")).to_have_value("unbounded")
    expect(inbox.locator(ROWS)).to_have_count(1)


def test_a_live_update_keeps_the_selection_the_panel_and_typed_text(inbox, project):
    inbox.get_by_label("Select the beads of AmberFox").check()
    comment = start_comment(inbox, "half typ")
    idle_beads(project, "shop-9", priority=0)

    next_poll(inbox)

    expect(inbox.locator(ROWS)).to_have_count(5)
    expect(inbox.get_by_label("Select the beads of AmberFox")).to_be_checked()
    expect(inbox.locator("tr.current")).to_contain_text("shop-3")
    expect(comment).to_have_value("half typ")
    expect(comment).to_be_focused()


def test_a_selected_row_stays_as_it_is_until_the_selection_is_cleared(inbox, project):
    inbox.get_by_label("Select the beads of AmberFox").check()
    idle_beads(project, "shop-9", holder="AmberFox")

    next_poll(inbox)

    expect(inbox.locator("#tiles strong").nth(2)).to_have_text("4")
    expect(inbox.locator("#list")).to_contain_text("2 beads held by AmberFox")
    inbox.get_by_role("button", name="Clear").click()
    expect(inbox.locator("#list")).to_contain_text("3 beads held by AmberFox")


def test_typed_text_survives_a_look_at_another_row(inbox):
    comment = start_comment(inbox, "half typed")

    inbox.get_by_role("link", name="2 beads held by AmberFox").click()
    expect(inbox.locator("#panel h2")).to_contain_text("AmberFox")
    expect(comment).to_have_value("")
    inbox.get_by_role("link", name="Work on shop-3").click()

    expect(comment).to_have_value("half typed")


def test_failures_show_a_message_and_keep_the_input(inbox, sign_in, reviewer, console_errors):
    comment = start_comment(inbox, "Asked the vendor")
    send = inbox.locator("#panel").get_by_role("button", name="Comment")

    inbox.context.set_offline(True)
    send.click()
    expect(inbox.locator("#toasts")).to_contain_text("Stalework did not answer")
    inbox.clock.fast_forward(10_000)
    expect(inbox.locator("#connection")).to_contain_text("may be out of date")
    expect(inbox.locator("#health")).to_be_hidden()
    inbox.context.set_offline(False)

    Session.objects.all().delete()
    send.click()
    expect(inbox.locator("#toasts")).to_contain_text("Your sign-in has expired")
    expect(comment).to_have_value("Asked the vendor")

    sign_in(reviewer)
    send.click()
    expect(inbox.locator("#toasts")).to_contain_text("Commented on 1 escalation.")
    expect(inbox.locator("#connection")).to_be_hidden()
    console_errors[:] = [e for e in console_errors if not re.search("DISCONN|401|htmx:", e)]


def test_a_group_is_reassigned_from_the_bulk_bar(inbox):
    inbox.get_by_label("Select the beads of AmberFox").check()
    expect(inbox.get_by_role("button", name="Decide gaps")).to_be_hidden()

    inbox.get_by_role("button", name="Decide beads").click()

    expect(inbox.locator("#panel")).to_contain_text("shop-2")
    expect(inbox.locator("#panel")).not_to_contain_text("shop-3")


def test_an_emails_link_opens_the_panel_on_a_phone(inbox, project):
    idle_beads(project, "x" * 200, title="مرحبا 世界" + "W" * 300)
    inbox.set_viewport_size({"width": 375, "height": 740})
    inbox.goto(f"/escalations/{Escalation.objects.get(subject='G-004').pk}/")

    inbox.locator("#panel").get_by_role("button", name="Acknowledge").click()
    inbox.get_by_label("Close the details").click()

    expect(inbox.locator("#list")).not_to_contain_text("card is declined")
    assert inbox.evaluate("document.documentElement.scrollWidth") == 375


def test_pages_are_accessible_in_both_themes(inbox, project, check_accessibility):
    idle_beads(project, "shop-8", idle=timedelta(minutes=45))
    Project.objects.update(patrol_error="The disk is full", is_demo=True)
    inbox.reload()
    inbox.get_by_label("Select all on this page").check()
    inbox.get_by_role("link", name="2 beads held by AmberFox").click()
    expect(inbox.locator("#panel h2")).to_be_visible()
    check_accessibility()

    inbox.goto("/insights/")
    check_accessibility()


def test_one_key_accepts_a_rows_proposal_and_two_a_backlogs(
    page, sign_in, reviewer, project, check_accessibility
):
    project.settings = {"patrol.actions": []}
    project.save()
    idle_beads(project, "new", holder="AmberFox")
    idle_beads(project, "old-1", "old-2", holder="AmberFox", idle=timedelta(days=9))
    report(project, "AmberFox", state="exited")
    sign_in(reviewer)
    with page.expect_response("**/recap/looked/"):
        page.goto("/")

    page.keyboard.type("jy")
    expect(page.locator("#toasts")).to_contain_text("Accepted: release new.")
    expect(page.locator(ROWS)).to_have_count(1)
    page.get_by_role("link", name="Clean up").click()
    page.get_by_label("Select all on this page").check()
    page.keyboard.type("y")
    expect(page.locator("#panel")).to_contain_text("Accept 2 proposals")
    check_accessibility()
    page.keyboard.type("y")

    expect(page.locator("#list")).to_contain_text("Nothing in the backlog waits")
    assert set(states().values()) == {"resolved"}
