import re

from django.core import mail
from django.utils import timezone
from playwright.sync_api import expect

from stalework.alerts.outbox import deliver
from tests.support.goals import attempt, stuck_goal, work


def test_a_reviewer_requests_a_consultation_answers_it_and_sees_the_guidance(
    page, sign_in, project, reviewer, check_accessibility
):
    stuck_goal(project, approach="Added limits", why="Raw SQL remains")
    sign_in(reviewer)
    page.goto("/goals/")
    page.get_by_role("link", name="Remove unbounded queries").click()
    page.get_by_role("link", name="Request consultation").click()
    prompt = page.get_by_label("Exactly what will be sent")
    prompt.fill(prompt.input_value() + "\nMind the reports.")
    check_accessibility()
    page.get_by_role("button", name="Ask a person").click()
    expect(page.locator("#panel")).to_contain_text("Waiting for a person")

    work(project)
    deliver(now=timezone.now())
    (email,) = mail.outbox
    page.goto(re.search(r"/consultations/\d+/", email.body)[0])
    expect(page.locator("#panel")).to_contain_text("Mind the reports.")
    check_accessibility()
    page.get_by_label("Recommended approach").fill("Page in **one** place")
    page.get_by_label("Steps").fill("Add a pager\nMove the reports")
    page.get_by_role("button", name="Send advice").click()

    guidance = page.get_by_role("region", name="Guidance")
    expect(guidance).to_contain_text("Page in one place")
    expect(guidance.get_by_role("listitem")).to_have_text(["Add a pager", "Move the reports"])
    check_accessibility()
    page.goto("/consultations/")
    expect(page.locator("#list")).to_contain_text("No iteration since")
    check_accessibility()


def test_a_draft_covers_neither_a_redacted_prompt_nor_a_newer_one(page, sign_in, project, reviewer):
    stuck_goal(project)
    sign_in(reviewer)
    page.goto("/goals/")
    page.get_by_role("link", name="Remove unbounded queries").click()
    request = page.get_by_role("link", name="Request consultation")
    prompt = page.get_by_label("Exactly what will be sent")
    request.click()
    prompt.fill("An old draft")
    page.get_by_role("link", name="Cancel").click()
    request.click()
    expect(prompt).to_have_value("An old draft")

    page.get_by_role("link", name="Cancel").click()
    attempt(project, approach="The fifth approach")
    request.click()
    expect(page.locator("#panel.htmx-settling")).to_have_count(0)
    expect(prompt).to_have_value(re.compile("The fifth approach"))

    for _ in range(2):
        prompt.fill("Use password=abc123xyz")
        page.get_by_role("button", name="Ask a person").click()
        expect(prompt).to_have_value("Use password=[REDACTED]")
        expect(page.locator("#panel.htmx-settling")).to_have_count(0)
    page.get_by_role("button", name="Ask a person").click()
    expect(page.locator("#panel")).to_contain_text("Waiting for a person")
    assert project.consultations.get().prompt == "Use password=[REDACTED]"
