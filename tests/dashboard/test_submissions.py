import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from datetime import timedelta
from threading import Barrier

import pytest
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.db import connection
from django.test import Client

from dashboard.models import Submission
from stalework.models import Token, User
from stalework.services.people import invitations
from stalework.services.people.accounts import first_admin_link
from stalework.services.people.tokens import find_token
from tests.conftest import NOW, PASSWORD
from tests.support.forms import form_at, forms_on

TOKENS, MEMBERS = "/projects/shop/tokens/", "/projects/shop/members/"
CI = {"name": "ci", "role": "agent"}
CHOSEN = {"password": PASSWORD, "confirmation": PASSWORD}


@pytest.fixture
def strict():
    return Client(enforce_csrf_checks=True)


@pytest.fixture
def admin(strict, project_admin):
    strict.force_login(project_admin)
    return strict


def secret_on(page):
    return re.search(r"sw_[\w-]{40,}", page.text)[0]


def click_twice_at_once(strict, form, **typed):
    start = Barrier(2)

    def click(_):
        twin = Client(enforce_csrf_checks=True)
        twin.cookies = deepcopy(strict.cookies)
        start.wait()
        try:
            return form.send(twin, **typed)
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(click, range(2)))


def test_a_new_token_survives_a_reload_and_is_not_stored_in_the_clear(admin, clock):
    result = form_at(admin, TOKENS).send(admin, **CI).url
    secret = secret_on(admin.get(result))
    assert secret_on(admin.get(result)) == secret
    assert find_token(secret) == Token.objects.get()
    assert "no-store" in admin.get(result)["Cache-Control"]
    stored = repr(list(Submission.objects.values()))
    assert secret not in stored
    assert result.rpartition("-")[2] not in stored

    clock.shift(timedelta(minutes=10))
    assert admin.get(result).url == TOKENS
    form_at(admin, TOKENS).send(admin, **CI)
    assert Submission.objects.count() == 1


def test_a_result_is_only_for_whoever_sent_the_form(admin, superuser):
    form = form_at(admin, TOKENS)
    result = form.send(admin, **CI).url
    colleague = Client()
    colleague.force_login(superuser)
    assert colleague.get(result).url == Client().get(result).url == TOKENS

    form_at(admin, TOKENS, "/logout/").send(admin)
    assert admin.get(result).url == TOKENS
    assert form.send(admin, **CI).url == f"/login/?next={TOKENS}"


def test_the_same_thing_is_done_again_from_a_fresh_page_or_with_no_key(admin):
    result = form_at(admin, TOKENS).send(admin, follow=True, **CI)
    forms_on(result)[1].send(admin, **CI)
    form_at(admin, TOKENS).send(admin, **CI)
    for _ in range(2):
        token = {"csrfmiddlewaretoken": admin.cookies["stalework_csrf"].value}
        assert find_token(secret_on(admin.post(TOKENS, CI | token)))
    assert Token.objects.count() == 5


def test_one_page_can_do_undo_and_do_again(admin, viewer):
    form = form_at(admin, MEMBERS, f"/members/{viewer.memberships.get().pk}/role/")
    for role in ("admin", "viewer", "admin"):
        form.send(admin, role=role)
        assert viewer.memberships.get().role == role


def test_each_wrong_password_counts(strict, viewer):
    form = form_at(strict, "/login/")
    answers = [form.send(strict, username=viewer.email, password="wrong") for _ in range(5)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 200, 429]


@pytest.mark.django_db(transaction=True)
def test_two_clicks_at_one_moment_create_one_project(admin):
    answers = click_twice_at_once(admin, form_at(admin, "/new-project/"), name="Till", slug="till")
    assert [answer.url for answer in answers] == ["/projects/till/"] * 2


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("way", ["setup", "invitation"])
def test_two_clicks_at_one_moment_create_one_account_and_both_sign_in(strict, project, clock, way):
    _, link = invitations.invite(project, email="new@example.com", role="viewer", by="", now=NOW)
    page = (first_admin_link() if way == "setup" else link).removeprefix("http://127.0.0.1:8000")
    form = form_at(strict, page)
    for answer in click_twice_at_once(strict, form, email="new@example.com", **CHOSEN):
        assert answer.url == "/"
        assert get_user(answer.client) == User.objects.get()


def test_after_signing_in_again_the_form_is_back_and_nothing_was_done(admin, viewer, project_admin):
    form = form_at(admin, MEMBERS, f"/members/{viewer.memberships.get().pk}/role/")
    Session.objects.all().delete()
    sign_in = form.send(admin, follow=True, role="admin")
    assert "nothing was saved" in sign_in.text
    page = forms_on(sign_in)[0].send(
        admin, follow=True, username=project_admin.email, password=PASSWORD
    )
    assert page.redirect_chain == [(MEMBERS, 302)]

    # Signing in has replaced the token that the old page holds.
    assert "That form had expired" in form.send(admin, follow=True, role="admin").text
    assert viewer.memberships.get().role == "viewer"


@pytest.mark.parametrize(
    ("page", "referer", "end"),
    [
        ("", f"http://testserver{MEMBERS}", MEMBERS),
        ("", "", "/"),
        ("//elsewhere.example/", "", "/"),
    ],
)
def test_a_form_that_names_no_page_of_ours_still_ends_on_one(
    client, project_admin, page, referer, end
):
    asked = client.post(f"{MEMBERS}join/", {"form_page": page}, headers={"Referer": referer})
    typed = {"username": project_admin.email, "password": PASSWORD}
    landed = client.post(asked.url, typed, follow=True)
    assert (landed.status_code, landed.wsgi_request.path) == (200, end)


def test_a_form_from_another_site_is_refused(admin):
    form = form_at(admin, TOKENS)
    answer = admin.post(TOKENS, form.fields | CI, headers={"Origin": "https://elsewhere.example"})
    assert answer.status_code == 403
    assert not Token.objects.exists()


def test_without_cookies_signing_in_says_that_they_are_needed(strict, viewer):
    form = form_at(strict, "/login/")
    strict.cookies.clear()
    assert "needs cookies" in form.send(strict, username=viewer.email, password=PASSWORD).text
