from playwright.sync_api import expect

from tests.support.bead_pages import add_beads, holders, numbered, report


def test_a_selection_is_reassigned_from_the_dashboard(
    page, sign_in, project, reviewer, check_accessibility
):
    add_beads(project, *numbered(3))
    report(project, "PinkHill")
    sign_in(reviewer)
    page.goto("/beads/")
    page.get_by_label("Select app-0").check()
    page.get_by_label("Select app-2").check()
    page.locator("#bulk").get_by_role("button", name="Reassign").click()

    panel = page.locator("#panel")
    expect(panel.get_by_role("alert")).to_contain_text("PinkHill is alive")
    check_accessibility()
    panel.get_by_label("New holder").fill("TealOtter")
    panel.get_by_role("button", name="Reassign 2 beads anyway").click()

    expect(panel.get_by_role("status")).to_have_text("2 beads: 2 applied.")
    expect(page.locator("#list tr", has_text="TealOtter")).to_have_count(2)
    assert holders(project) == {"app-0": "TealOtter", "app-1": "PinkHill", "app-2": "TealOtter"}


def test_more_than_a_page_of_beads_is_reassigned_from_the_admin(
    page, sign_in, project, project_admin, check_accessibility
):
    add_beads(project, *numbered(55))
    sign_in(project_admin)
    page.goto("/admin/stalework/bead/?level__exact=stale")
    page.locator("#action-toggle").check()
    page.get_by_role("button", name="Select all 55 beads").click()
    page.locator("select[name=action]").select_option("reassign")
    page.get_by_role("button", name="Go").click()

    check_accessibility()
    page.get_by_label("New holder").fill("TealOtter")
    page.get_by_role("button", name="Reassign 55 beads").click()

    expect(page.get_by_role("status")).to_have_text("55 beads: 55 applied.")
    assert set(holders(project).values()) == {"TealOtter"}
    assert project.changes.count() == 55


def test_a_waiting_agent_gets_a_reply_and_a_switch_is_set(
    page, sign_in, project, reviewer, check_accessibility
):
    add_beads(project, "app-1")
    agent = report(project, "PinkHill", state="waiting", note="May I run the migration?")
    sign_in(reviewer)
    page.goto("/agents/")
    backup = page.locator("#list").get_by_role("button", name="Backup")
    backup.click()
    expect(backup).to_have_attribute("aria-pressed", "true")
    check_accessibility()

    panel = page.locator("#panel")
    panel.get_by_role("link", name="Work on app-1").click()
    expect(panel.get_by_role("heading", name="Work on app-1")).to_be_visible()
    expect(panel.get_by_role("heading", name="PinkHill asks")).to_be_visible()
    panel.get_by_label("Your message").fill("Go ahead")
    panel.get_by_role("button", name="Send reply").click()
    expect(panel.get_by_text("Queued")).to_be_visible()
    expect(panel.get_by_text("A reply waits in its mailbox: “Go ahead”")).to_be_in_viewport()
    check_accessibility()
    assert agent.messages.get().text == "Go ahead"
