import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from stalework.alerts import outbox
from stalework.connect import wire
from stalework.models import Command
from stalework.services.patrol import patrol
from tests.support.run_pages import start, tell, watcher_of

PHONE = {"width": 375, "height": 740}


def test_a_question_is_answered_on_a_phone_from_the_emails_link(
    page, sign_in, project, reviewer, mailoutbox, check_accessibility
):
    watcher = watcher_of(project)
    session, run = start(watcher, bead="app-1")
    tell(session, wire.TurnEnded, message="Which port should it use?", asks=True)
    project.runs.update(state_since=timezone.now() - timedelta(minutes=3))
    patrol(project, now=timezone.now())
    outbox.deliver(now=timezone.now() + timedelta(minutes=10))
    sign_in(reviewer)
    page.set_viewport_size(PHONE)

    page.goto(re.search(r"/escalations/\d+/", mailoutbox[0].body)[0])
    panel = page.locator("#panel")
    send = panel.get_by_role("button", name="Send reply")
    expect(send).to_be_in_viewport()
    check_accessibility()
    panel.get_by_label("Your message").fill("8080")
    send.click()
    expect(panel.get_by_text("Queued").first).to_be_in_viewport()
    watcher.report()
    watcher.report()
    expect(panel.get_by_text("Delivered", exact=True).first).to_be_in_viewport()
    assert run.messages.get().text == "8080"


def test_the_board_follows_a_run_and_its_request_is_approved(
    page, sign_in, project, reviewer, check_accessibility
):
    session, run = start(watcher_of(project), bead="app-1")
    sign_in(reviewer)
    page.goto("/agents/")
    row, panel = page.locator(f"#run-{run.pk}"), page.locator("#panel")
    row.get_by_role("link", name="View").click()
    message = panel.get_by_label("Your message")
    message.fill("Half a thought")

    tell(session, wire.ToolBegan, tool="Bash", line="make test")
    expect(row).to_contain_text("make test")
    expect(panel.locator("#run-state")).to_contain_text("make test")
    expect(message).to_be_focused()
    expect(message).to_have_value("Half a thought")

    message.clear()
    message.blur()
    tell(session, wire.AskedPermission, tool="Bash", text="rm -r build\u202e", request="r1")
    expect(row).to_contain_text("Needs permission")
    panel.get_by_role("link", name="Read the request").click()
    expect(panel.locator(".request")).to_have_text("rm -r buildU+202E")
    check_accessibility()
    panel.get_by_role("button", name="Approve").click()
    expect(panel.get_by_text("Approve is on its way to builder")).to_be_visible()
    assert Command.objects.values_list("action", "request").get() == ("approve", "r1")
