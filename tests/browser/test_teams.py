import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from stalework.models import Project
from stalework.services.people.accounts import first_admin_link
from stalework.services.people.tokens import find_token
from tests.conftest import PASSWORD


def choose_password(page):
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password again").fill(PASSWORD)
    page.keyboard.press("Enter")


def test_a_first_run_leads_to_the_command_that_connects_a_repository(
    page, live_server, settings, check_accessibility
):
    settings.STALEWORK_BASE_URL = live_server.url
    page.goto(first_admin_link())
    check_accessibility()
    page.get_by_label("Email").fill("lead@example.com")
    choose_password(page)
    page.get_by_label("Name", exact=True).fill("Shop")
    page.get_by_role("button", name="Create the project").click()

    page.get_by_role("button", name="Make a token and fill it in").click()
    command = page.locator("#connect pre")
    expect(command).to_contain_text("sw_")
    assert find_token(re.search(r"sw_\S+", command.inner_text())[0]).project.slug == "shop"
    check_accessibility()


def test_a_threshold_is_previewed_and_then_saved(
    page, sign_in, project, project_admin, check_accessibility
):
    for hours in (1, 3):
        project.beads.create(key=f"b{hours}", updated_at=timezone.now() - timedelta(hours=hours))
    sign_in(project_admin)
    page.goto("/projects/shop/settings/")
    page.get_by_label("Idle time until a bead is stale").fill("2h")
    expect(page.get_by_text("At 2h instead of 30m, 1 of today's 2 would be stale.")).to_be_visible()
    check_accessibility()
    page.keyboard.press("Enter")
    expect(page.get_by_text("The settings are saved.")).to_be_visible()
    assert Project.objects.get().settings == {"patrol.stale_threshold": "2h"}


def test_an_invited_person_joins_signs_out_and_signs_in(
    page, sign_in, project_admin, live_server, settings, check_accessibility
):
    settings.STALEWORK_BASE_URL = live_server.url
    sign_in(project_admin)
    page.goto("/projects/shop/members/")
    page.get_by_label("Email").fill("new@example.com")
    page.get_by_role("button", name="Invite").click()
    link = page.locator("#members pre").inner_text()
    check_accessibility()

    page.context.clear_cookies()
    page.goto(link)
    choose_password(page)
    page.locator("summary", has_text="new@example.com").click()
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Email").fill("new@example.com")
    check_accessibility()
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_role("link", name="shop", exact=True)).to_be_visible()
    check_accessibility()


def test_a_reviewer_accepts_an_empty_source_in_its_panel(
    page, sign_in, project, reviewer, check_accessibility
):
    project.sources.create(key="beads", state="empty", error="It had 8 beads, and now has none.")
    sign_in(reviewer)
    page.goto("/projects/shop/")
    page.locator("#sources").get_by_role("link", name="Beads").click()
    button = page.get_by_role("button", name="It really is empty")
    expect(button).to_be_visible()
    check_accessibility()
    page.once("dialog", lambda dialog: dialog.accept())
    button.click()
    expect(page.get_by_text("The loss is accepted.")).to_be_visible()
