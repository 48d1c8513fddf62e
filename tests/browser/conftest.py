"""Chromium against a live server. A test fails if its page logs an error."""

import re

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

REFUSED_FORM = re.compile(r"status of 422")
"""Chromium logs this, though it is how a form reports bad input."""

COLOUR_RULES = ["color-contrast", "link-in-text-block"]
SERIOUS_VIOLATIONS = """async (options) => {
  // The admin's links fade into a new theme, and each passes its colour on to the next.
  while (document.getAnimations().length) document.getAnimations().forEach((each) => each.finish());
  // To preload, axe adds styles of its own, which the content security policy refuses.
  const { violations } = await axe.run({ ...options, preload: false, resultTypes: ["violations"] });
  return violations
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
}"""

expect.set_options(timeout=15_000)


def pytest_itemcollected(item):
    item.add_marker(pytest.mark.browser)


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: Playwright's event loop would outlive the tests that need it."""
    chromium = require("chromium")
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser
        browser.close()


@pytest.fixture
def console_errors():
    errors = []
    yield errors
    assert errors == []


@pytest.fixture
def page(browser, live_server, transactional_db, console_errors):
    def note(message):
        if message.type == "error" and not REFUSED_FORM.search(message.text):
            console_errors.append(f"{message.text} ({message.location['url']})")

    context = browser.new_context(base_url=live_server.url, viewport={"width": 1500, "height": 930})
    page = context.new_page()
    page.on("console", note)
    page.on("pageerror", lambda error: console_errors.append(str(error)))
    yield page
    context.close()


@pytest.fixture
def sign_in(page, live_server):
    def sign_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        name = settings.SESSION_COOKIE_NAME
        cookie = {"name": name, "value": client.cookies[name].value, "url": live_server.url}
        page.context.add_cookies([cookie])

    return sign_in


@pytest.fixture
def check_accessibility(page):
    """Fails if axe finds a serious violation on the page as it stands, in either theme."""

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(AXE_SCRIPT)
        # A theme changes colours alone, so the other rules need to run only once.
        for theme, options in (("dark", {"runOnly": COLOUR_RULES}), ("light", {})):
            page.emulate_media(color_scheme=theme)
            serious = page.evaluate(SERIOUS_VIOLATIONS, options)
            assert serious == [], f"{page.url} in the {theme} theme"

    return check
