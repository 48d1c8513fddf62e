"""Walks every route as every actor, against the table of who may do what."""

from urllib.parse import urlsplit

import pytest
from django.urls import URLResolver, get_resolver, resolve

from tests.access.table import ACTORS, ADMIN_SITE, API, LINKS, NOBODY, PAGES, TABLE, VIEWER
from tests.access.visitor import PRIVATE, Visitor
from tests.conftest import join

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
HANDLED = {200, 201, 202, 204, 302, 400, 409, 422}
"""A request that got past the guards, even if its empty body was then found wanting."""


@pytest.fixture
def visitor(actor, places, project, other_project, superuser):
    other_project.patrolled_at = project.patrolled_at
    other_project.save()
    if actor == "anonymous":
        return Visitor()
    if actor == "superuser":
        return Visitor(user=superuser)
    if actor == "agent":
        return Visitor(project=project, role="agent")
    home, role = (other_project, "admin") if actor == "outsider" else (project, actor)
    return Visitor(user=join(home, role), project=home, role=role)


def routes(patterns):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns)
        else:
            yield pattern


def test_every_route_is_in_the_table(places):
    listed = {resolve(urlsplit(row.format(**places)).path).func for row in TABLE}
    missing = [each for each in routes(get_resolver().url_patterns) if each.callback not in listed]
    assert missing == []


def was_let_in(answer, row):
    # The admin answers a row that it will not show by going back to its index.
    turned_back = row in ADMIN_SITE and answer.location == "/admin/"
    return answer.status in HANDLED and not answer.asks_to_sign_in and not turned_back


def was_refused_properly(answer, row, actor, allowed):
    is_unknown = actor == "anonymous" or actor == ("superuser" if row in API else "agent")
    if not allowed or (row in ADMIN_SITE and not is_unknown):
        return answer.status in (302, 401, 403, 404) and not was_let_in(answer, row)
    if is_unknown:
        return answer.asks_to_sign_in
    # Another project's row must look as if it did not exist.
    return answer.status == (404 if actor == "outsider" else 403)


def faults(answer, method, row, actor):
    allowed = TABLE[row][method]
    if actor in allowed and not was_let_in(answer, row):
        yield "was not let in"
    if actor not in allowed and not was_refused_properly(answer, row, actor, allowed):
        yield "was not refused as it should be"
    if actor not in allowed or method == "GET":
        # Django moves a password link's key into the session, out of the Referer header.
        spared = {"django_session"} if row.startswith("/password/set/") else set()
        if answer.written - spared:
            yield f"wrote to {sorted(answer.written)}"
    belongs = actor in VIEWER or (actor == "agent" and row in API)
    if PRIVATE in answer.text and not (belongs or row in LINKS):
        yield "was shown the project's text"


@pytest.mark.parametrize("actor", ACTORS)
def test_each_actor_can_do_just_what_the_table_says_and_no_get_writes(actor, visitor, places):
    found = []
    for row, methods in TABLE.items():
        for method in methods:
            answer = visitor.ask(method, row.format(**places), api=row in API)
            found += [
                f"{method} {row}: {fault} ({answer.status} {answer.location})"
                for fault in faults(answer, method, row, actor)
            ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("actor", ["outsider", "viewer", "admin"])
def test_the_same_holds_for_a_panel_fetched_in_place(actor, visitor, places):
    found = [
        f"{row}: {fault} ({answer.status})"
        for row, methods in PAGES.items()
        if "GET" in methods
        for answer in [visitor.ask("GET", row.format(**places), htmx=True)]
        for fault in faults(answer, "GET", row, actor)
    ]
    assert not found, "\n".join(found)


@pytest.mark.parametrize("actor", ["admin"])
def test_a_method_that_the_table_leaves_out_is_not_served(visitor, places):
    """Django's admin is left out: it treats every method but POST as GET."""
    found = [
        f"{method} {row}: {answer.status}"
        for row, methods in (LINKS | PAGES | API).items()
        for method in METHODS
        if method not in methods and any(who != NOBODY for who in methods.values())
        for answer in [visitor.ask(method, row.format(**places), api=row in API)]
        if answer.status != 405 and not row.startswith("/password/set/")
    ]
    assert not found, "\n".join(found)


def test_every_write_by_cookie_needs_the_csrf_token(places, superuser):
    visitor = Visitor(user=superuser, enforce_csrf_checks=True)
    unguarded = [
        row
        for row, methods in (LINKS | PAGES | ADMIN_SITE).items()
        if "POST" in methods and visitor.ask("POST", row.format(**places), htmx=True).status != 403
    ]
    # A mail program posts there with no cookie, and the signed link is its proof.
    assert unguarded == ["/unsubscribe/{unsubscribe}/"]


@pytest.mark.parametrize("actor", ["admin"])
def test_the_walk_would_notice_a_write_and_a_leak(visitor, places):
    row = "/tokens/{id}/revoke/"
    answer = visitor.ask("POST", row.format(**places))
    assert "stalework_token" in answer.written
    assert len(list(faults(answer, "POST", row, "viewer"))) == 2

    for row in ("/gaps/", "/goals/", "/beads/", "/agents/", "/known-gaps/export.csv"):
        leak = faults(visitor.ask("GET", row), "GET", row, "outsider")
        assert list(leak) == ["was shown the project's text"], row
