"""Opens every page in the table of routes, so that a new page is checked without being named."""
# ruff: noqa: F811

import pytest
from django.template.loader import render_to_string

from tests.access.conftest import closed_port, places, project, setup_key  # noqa: F401
from tests.access.table import ADMIN_SITE, LINKS, PAGES
from tests.support.alert_rows import flush

PHONE = {"width": 375, "height": 740}
NOT_PAGES = ("/healthz", "/pulse/", "/controls/", "/parts/", "/preview/", "/export.", "/schema/")
ADMIN_PAGES = ("/admin/", "/bead/", "/gap/add/", "/goal/{id}/change/", "/bead/{id}/delete/")
"""One of each kind, since Django draws them all alike."""

ROWS = [
    row
    for row, methods in (LINKS | PAGES).items()
    if methods.get("GET") and not any(part in row for part in NOT_PAGES)
] + [row for row in ADMIN_SITE if row.endswith(ADMIN_PAGES)]


@pytest.fixture
def check_page(page, check_accessibility):
    def check():
        page.set_viewport_size({"width": 1500, "height": 930})
        check_accessibility()
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"], page.url

    return check


def test_every_page_is_accessible_and_fits_a_phone(page, sign_in, places, superuser, check_page):
    sign_in(superuser)
    for row in ROWS:
        assert page.goto(row.format(**places)).ok, row
        page.locator("[data-first]").wait_for(state="detached")
        if row == "/api/v1/docs/":
            page.get_by_role("button", name="Authorize").wait_for()
        check_page()


def test_so_do_the_error_pages(page, check_page, console_errors):
    assert page.goto("/nowhere/").status == 404
    assert "404" in console_errors.pop()
    check_page()
    for name in ("400", "403", "403_csrf", "500"):
        page.set_content(render_to_string(f"{name}.html"))
        check_page()


def test_so_does_the_alert_email(page, places, project, reviewer, mailoutbox, check_page):
    flush(project)
    page.set_content(mailoutbox[0].alternatives[0].content)
    page.get_by_role("heading", name="Stale gaps").wait_for()
    check_page()
