from playwright.sync_api import expect

from tests.support.api_client import api_client


def test_a_call_can_be_tried_from_the_page_under_the_content_security_policy(page, project):
    response = page.goto("/api/v1/docs/")
    assert "unsafe" not in response.headers["content-security-policy"]
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(api_client(project, "viewer").secret)
    page.get_by_role("button", name="Apply credentials").click()
    page.locator(".close-modal").click()
    page.locator("#operations-projects-list_projects .opblock-summary-control").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"slug": "shop"')
