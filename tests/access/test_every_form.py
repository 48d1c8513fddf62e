"""Posts to every route as a browser would, and then reloads, clicks twice and loses the session."""

import re
from contextlib import contextmanager
from copy import deepcopy
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core import mail
from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client

from stalework.models import Bead, Gap, Goal
from tests.access.table import ADMIN_SITE, ANYONE, FILLED, LINKS, NOBODY, PAGES
from tests.access.visitor import ID, WRITE
from tests.support.forms import forms_on

PAGE = "/projects/shop/members/"
"""Where each form is said to be. What a form carries is the same on every page."""
REFUSED = {
    "/gaps/{id}/review-date/": "The gap is open, so it has no review date.",
    "/goals/{id}/consult/": "The goal has a consultation that is waiting.",
    "/admin/stalework/goal/{id}/delete/": "The goal has a consultation.",
}
POSTING = {
    row: methods["POST"]
    for row, methods in (LINKS | PAGES | ADMIN_SITE).items()
    if methods.get("POST", NOBODY) != NOBODY
}


class Press:
    """One press of a form's button."""

    def __init__(self, row, places, browser, cookies, carried, *, htmx):
        self.browser = browser
        self.browser.cookies = deepcopy(cookies)
        self.url = row.format(**places)
        if row.startswith("/password/set/"):
            self.url = self.browser.get(self.url).url
        versions = {kind.__name__: kind.objects.get(pk=ID).version for kind in (Bead, Gap, Goal)}
        typed = FILLED.get(row, "").format(**places, **versions)
        self.data = carried | dict(parse_qsl(f"{urlsplit(self.url).query}&{typed}"))
        self.headers = {"HX-Request": "true"} if htmx else {}
        self.cookies = deepcopy(self.browser.cookies)

    def send(self):
        return self.browser.post(self.url, self.data, headers=self.headers)


@contextmanager
def effects():
    """The tables written to, and `mail` if any was sent."""
    found, sent = set(), len(mail.outbox)

    def note(execute, sql, *arguments):
        if written := WRITE.match(sql):
            found.add(written[1])
        return execute(sql, *arguments)

    with connection.execute_wrapper(note):
        yield found
    if len(mail.outbox) > sent:
        found.add("mail")


@pytest.fixture
def walk(places, project, superuser):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(superuser, backend="django.contrib.auth.backends.ModelBackend")
    carried = forms_on(browser.get(PAGE))[0].fields
    cookies = deepcopy(browser.cookies)

    def walk(faults, rows, *, htmx=False):
        found = []
        for row in rows:
            cache.clear()
            with transaction.atomic():
                press = Press(row, places, browser, cookies, carried, htmx=htmx)
                found += [f"{row}: {fault}" for fault in faults(row, press)]
                transaction.set_rollback(True)
        return "\n".join(found)

    return walk


def seen(response):
    return response.status_code, response.get("Location"), response.content


def repeating(row, press):
    with effects() as done:
        first = press.send()
    if first.status_code >= 400:
        if row not in REFUSED:
            errors = re.findall(r"errorlist[^>]*><li>([^<]*)", first.text)
            yield f"answered {first.status_code} {errors}. Put what a person would type in FILLED"
        return
    if not done:
        if row in FILLED:
            yield "did nothing with what FILLED gives it"
        return
    # The second click is sent with the cookies from after the first answer, or from before it.
    after = deepcopy(press.browser.cookies)
    for cookies in (after, press.cookies):
        press.browser.cookies = deepcopy(cookies)
        with effects() as again:
            second = press.send()
        if again:
            yield f"a double click wrote again to {sorted(again)}"
        if seen(second) != seen(first):
            yield f"a double click got another answer, {second.status_code}"
        if press.browser.cookies["stalework_session"].value != after["stalework_session"].value:
            yield "a double click lost the session"
    if press.headers:
        return
    if first.status_code != 302:
        yield "did not redirect, so a reload would post again"
    elif "form_result" in first.url:
        with effects() as again:
            pages = [press.browser.get(first.url) for _ in range(2)]
        if again or pages[0].status_code != 200 or seen(pages[0]) != seen(pages[1]):
            yield "a reload did not just show the result again"


def expiring(row, press):
    for lost in ("session", "csrf"):
        press.browser.cookies = deepcopy(press.cookies)
        del press.browser.cookies[f"stalework_{lost}"]
        with effects() as done:
            answer = press.send()
        if press.headers:
            expected = (401 if lost == "session" else 403, None)
        else:
            expected = (302, f"/login/?next={PAGE}" if lost == "session" else PAGE)
        if done or seen(answer)[:2] != expected:
            yield f"without its {lost} cookie it answered {seen(answer)[:2]} and wrote {done}"


def test_every_form_survives_a_reload_and_a_double_click(walk):
    found = walk(repeating, POSTING)
    assert not found, found


def test_so_does_every_form_that_is_sent_in_place(walk):
    found = walk(repeating, [row for row in POSTING if row in PAGES], htmx=True)
    assert not found, found


@pytest.mark.parametrize("htmx", [False, True])
def test_every_form_leads_back_to_its_page_when_the_sign_in_has_expired(walk, htmx):
    found = walk(expiring, [row for row, who in POSTING.items() if who != ANYONE], htmx=htmx)
    assert not found, found


@pytest.fixture
def unprotected(settings):
    settings.MIDDLEWARE = [each for each in settings.MIDDLEWARE if "submissions" not in each]


def test_the_walk_would_notice_a_form_that_is_done_twice(unprotected, walk):
    row = "/projects/shop/tokens/"
    faults = walk(repeating, [row]) + walk(expiring, [row])
    assert all(fault in faults for fault in ("wrote again", "did not redirect", "without its"))


def test_every_posting_form_carries_the_token_and_so_its_key(settings):
    without = [
        str(template)
        for template in settings.TEMPLATES[0]["DIRS"][0].rglob("*.html")
        for form in re.findall(r'<form[^>]*method="post".*?</form>', template.read_text(), re.S)
        # The bulk bar has the token where its page posts it.
        if "{% csrf_token %}" not in form and 'id="bulk"' not in form
    ]
    assert without == []
