import json
import re

import pytest
from click.testing import CliRunner
from django.utils import timezone
from playwright.sync_api import expect

from stalework.alerts.outbox import deliver
from stalework.cli.main import cli
from stalework.models import KnownGap
from tests.conftest import PASSWORD
from tests.support.checkout import SPEC_PATH
from tests.support.gaps import accept, connect, gap, run_patrol

QUESTION = "Failed sign-ins are handled"


@pytest.fixture
def checkout(page, sign_in, project, reviewer, tmp_path):
    sign_in(reviewer)
    return connect(project, tmp_path)


def check(checkout):
    result = CliRunner().invoke(cli, ["check", str(checkout.root), "--json"])
    levels = {gap["id"]: gap["level"] for gap in json.loads(result.stdout)["gaps"]}
    return result.exit_code, levels.get("G-001")


def test_a_stale_gap_is_accepted_in_the_inbox_and_its_marker_reaches_the_spec(
    page, project, checkout, check_accessibility
):
    assert check(checkout) == (1, "stale")
    page.goto("/")
    page.locator("#list").get_by_role("link", name=QUESTION, exact=True).click()
    page.get_by_role("button", name="Accept as known gap").click()
    page.get_by_label("Reason", exact=True).fill("Depends on the provider")
    expect(page.locator("#preview")).to_contain_text("**Reason**: Depends on the provider")
    check_accessibility()
    page.get_by_role("button", name="Document known gap").click()
    expect(page.locator("#panel")).to_contain_text("Known gap marker")
    run_patrol(project)
    expect(page.locator("#gap-changes")).not_to_contain_text("Pending")
    assert f"[KNOWN GAP: G-001]\n**Issue**: {QUESTION}\n" in checkout.text(SPEC_PATH)
    assert check(checkout) == (0, None)


def test_a_selection_is_accepted_and_one_gap_is_reopened(page, checkout, check_accessibility):
    page.goto("/gaps/")
    for key in ("G-001", "G-002"):
        page.get_by_label(f"Select {key}").check()
    page.get_by_role("button", name="Decide").click()
    page.get_by_label("Reason", exact=True).fill("After the launch")
    page.get_by_role("button", name="Document known gap (2)").click()
    expect(page.locator("#panel")).to_contain_text("2 gaps accepted as known")
    expect(page.locator("#list")).not_to_contain_text(QUESTION)
    page.goto("/known-gaps/")
    page.get_by_role("link", name=QUESTION).click()
    expect(page.locator("#panel")).to_contain_text("After the launch")
    check_accessibility()
    page.get_by_text("Reopen it", exact=True).click()
    page.get_by_role("button", name="Reopen the gap").click()
    expect(page.locator("#list")).not_to_contain_text(QUESTION)
    assert KnownGap.objects.get(reopened_at=None).gap.key == "G-002"


def test_text_typed_while_the_form_is_redrawn_is_kept_and_previewed(page, checkout):
    page.goto("/gaps/")
    page.get_by_role("link", name=QUESTION).click()
    page.get_by_role("button", name="Accept as known gap").click()
    reason = page.get_by_label("Reason", exact=True)
    expect(reason).to_be_visible()
    held = []
    page.route("**/gaps/draft/", lambda route: held.append(route), times=1)

    with page.expect_request("**/gaps/draft/"):
        page.get_by_role("button", name="Accept as known gap").click()
    reason.fill("Typed meanwhile")
    expect(page.locator("#preview")).to_contain_text("**Reason**: Typed meanwhile")
    held[0].continue_()

    expect(page.locator("#decision .htmx-request")).to_have_count(0)
    expect(reason).to_have_value("Typed meanwhile")
    expect(page.locator("#preview")).to_contain_text("**Reason**: Typed meanwhile")


def test_an_emails_link_leads_through_sign_in_to_a_decision_that_fits_a_laptop(
    page, project, reviewer, tmp_path, mailoutbox
):
    connect(project, tmp_path)
    deliver(now=timezone.now())
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(re.search(r"/escalations/\d+/", mailoutbox[0].body)[0])
    page.get_by_label("Email").fill(reviewer.email)
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")

    page.get_by_role("button", name="Accept as known gap").click()
    reason = page.get_by_label("Reason", exact=True)
    send = page.get_by_role("button", name="Document known gap")
    expect(reason).to_be_in_viewport(ratio=1)
    expect(send).to_be_in_viewport(ratio=1)
    field = reason.bounding_box()
    assert field["y"] + field["height"] < send.bounding_box()["y"]
    reason.fill("After the launch")
    page.set_viewport_size({"width": 1280, "height": 400})
    send.click()

    expect(page.get_by_role("heading", name="Known gap", exact=True)).to_be_in_viewport()
    expect(page.get_by_role("heading", name=QUESTION)).to_be_in_viewport()
    expect(page.locator("#list")).not_to_contain_text(QUESTION)
    assert KnownGap.objects.get().reason == "After the launch"


def test_the_second_reviewer_keeps_what_they_typed(page, checkout):
    page.goto("/gaps/")
    page.get_by_role("link", name=QUESTION).click()
    page.get_by_label("Your answer").fill("Lock after five tries")
    page.get_by_role("button", name="Accept as known gap").click()
    expect(page.get_by_label("Reason", exact=True)).to_be_visible()
    accept(by="first@example.com")
    page.get_by_role("button", name="Answer again").click()
    page.get_by_role("button", name="Record the answer").click()
    expect(page.locator("#panel .errorlist")).to_contain_text("first@example.com")
    expect(page.get_by_label("Your answer")).to_have_value("Lock after five tries")


def test_a_loop_is_stopped_from_a_gap_and_resumed_on_the_specs_page(
    page, checkout, check_accessibility
):
    page.goto("/specs/")
    page.get_by_role("link", name="Sign-in", exact=True).click()
    page.get_by_role("link", name=QUESTION).click()
    page.get_by_role("button", name="Edit by hand").click()
    page.get_by_role("button", name="Stop the loop").click()
    expect(page.locator("#loop")).to_contain_text("stale_gaps_unresolved")
    check_accessibility()
    page.locator("#loop").get_by_role("button", name="Resume the loop").click()
    expect(page.locator("#loop")).to_contain_text("The agent is told to continue")


def test_a_selection_in_conflict_drops_a_gap_and_keeps_the_reason(
    page, checkout, check_accessibility
):
    page.goto("/gaps/")
    for key in ("G-001", "G-002", checkout.marker().id):
        page.get_by_label(f"Select {key}").check()
    page.get_by_role("button", name="Decide").click()
    page.get_by_role("button", name="Document known gap (3)").click()
    expect(page.locator("#panel")).to_contain_text("The reason is missing")
    page.get_by_label("Reason", exact=True).fill("After the launch")
    expect(page.locator("#panel")).not_to_contain_text("The reason is missing")
    accept("G-002", by="first@example.com")
    page.get_by_role("button", name="Document known gap (3)").click()
    expect(page.locator("#panel")).to_contain_text("first@example.com")
    check_accessibility()
    page.get_by_role("button", name="Leave out G-002").click()
    page.get_by_role("button", name="Document known gap (2)").click()
    expect(page.locator("#panel")).to_contain_text("2 gaps accepted as known")
    assert KnownGap.objects.filter(reason="After the launch").count() == 2


def test_advice_becomes_the_answer_and_the_line_follows_a_stop(page, project, checkout):
    advice = {"approach": "Lock it after five tries", "steps": ["Count them"]}
    gap().consultations.create(project=project, iteration=4, state="answered", advice=advice)
    page.goto("/gaps/")
    page.get_by_role("link", name=QUESTION).click()
    page.get_by_role("link", name="Use as the answer").click()
    expect(page.get_by_label("Your answer")).to_have_value(re.compile("five tries\n1. Count"))
    page.get_by_role("button", name="Edit by hand").click()
    page.get_by_role("button", name="Stop the loop").click()
    expect(page.locator("#loop-notice")).to_contain_text("The loop is terminated")
    run_patrol(project)
    line = checkout.gaps()["G-001"].line
    expect(page.locator("#loop-notice")).to_contain_text(f"index.md:{line},")
