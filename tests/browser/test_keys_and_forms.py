import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from stalework.models import Escalation
from tests.conftest import PASSWORD
from tests.support.inbox import idle_beads, patrolled, stale_gap

ROWS = "#list [data-row]"
KEYS = [f"shop-{number}" for number in range(1, 6)]


@pytest.fixture
def inbox(page, sign_in, reviewer, project):
    for key in KEYS:
        idle_beads(project, key, holder=f"holder-of-{key}")
    patrolled(project)
    sign_in(reviewer)
    page.goto("/")
    return page


def listed(page):
    return page.locator(f"{ROWS} .main code").all_inner_texts()


def acknowledged():
    return set(Escalation.objects.filter(state="acknowledged").values_list("subject", flat=True))


def test_a_key_acts_on_the_row_that_has_the_focus(inbox):
    rows = listed(inbox)
    inbox.keyboard.press("j")
    for _ in range(3):
        inbox.keyboard.press("Tab")
    expect(inbox.locator(ROWS).nth(1).locator(":focus")).to_have_count(1)
    inbox.keyboard.press("a")
    expect(inbox.locator(ROWS)).to_have_count(4)
    assert acknowledged() == {rows[1]}


@pytest.mark.parametrize("pause", [0, 200])
def test_quick_keys_on_a_slow_line_skip_no_row(inbox, pause):
    rows = listed(inbox)
    slow = {"offline": False, "latency": 300, "downloadThroughput": -1, "uploadThroughput": -1}
    devtools = inbox.context.new_cdp_session(inbox)
    devtools.send("Network.enable")
    devtools.send("Network.emulateNetworkConditions", slow)
    inbox.keyboard.type("jajaja", delay=pause)
    expect(inbox.locator(ROWS)).to_have_count(2)
    assert acknowledged() == set(rows[:3])

    inbox.keyboard.type("ja")
    expect(inbox.locator(ROWS)).to_have_count(1)
    assert listed(inbox) == rows[4:]


def test_the_same_press_counts_again_once_it_was_answered(inbox, project):
    for _ in range(2):
        inbox.get_by_label("Select shop-1").check()
        inbox.locator("#bulk").get_by_text("Snooze, assign").click()
        inbox.locator("#bulk").get_by_label("Your comment").fill("Chased")
        inbox.locator("#bulk").get_by_role("button", name="Comment").click()
        expect(inbox.locator("#bulk")).to_be_hidden()
    assert project.events.filter(action="commented").count() == 2


def test_back_on_a_phone_closes_the_panel_and_keeps_the_answer(page, sign_in, reviewer, project):
    stale_gap(project)
    patrolled(project)
    sign_in(reviewer)
    page.set_viewport_size({"width": 375, "height": 740})
    page.goto("/projects/")
    page.goto("/")
    row, answer = page.locator(f"{ROWS} a.title"), page.locator("#decision textarea").first
    row.click()
    answer.fill("Retry once")

    page.go_back()
    expect(page.locator("#panel")).to_be_hidden()
    row.click()
    expect(answer).to_have_value("Retry once")

    page.get_by_label("Close the details").click()
    page.wait_for_function("() => !history.state?.panel")
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_have_text("Projects")


def test_a_form_is_filled_in_again_after_signing_in_and_its_result_reloads(
    page, sign_in, superuser, project
):
    sign_in(superuser)
    page.goto("/projects/shop/alerts/")
    page.get_by_text("Add a channel").click()
    page.get_by_label("Name").fill("Pager")
    page.get_by_label("Kind").select_option("webhook")
    page.get_by_label("Address").fill("https://pager.example/")
    Session.objects.all().delete()
    page.get_by_role("button", name="Add channel").click()
    expect(page.get_by_text("nothing was saved")).to_be_visible()
    page.get_by_label("Email").fill(superuser.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    expect(page.get_by_label("Name")).to_have_value("Pager")
    page.get_by_role("button", name="Add channel").dblclick()
    expect(page.get_by_text("Pager is added")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Pager is added")).to_be_visible()
    assert project.channels.count() == 1
