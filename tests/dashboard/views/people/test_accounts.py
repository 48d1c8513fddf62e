import re
from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.core.cache import cache
from django.test import Client

from stalework.models import User
from stalework.services.people.accounts import first_admin_link
from tests.conftest import PASSWORD
from tests.support.smtp import body, smtp  # noqa: F401

pytestmark = pytest.mark.django_db
NEW = "a different passphrase"
FIRST_ADMIN = {"email": "first@example.com", "password": PASSWORD, "confirmation": PASSWORD}


@pytest.fixture(autouse=True)
def _no_recent_resets():
    cache.clear()


def sign_in(client, email, password=PASSWORD, **more):
    return client.post("/login/", {"username": email, "password": password, **more})


def lock_out(client, email):
    for spelling in (email, email.upper(), f" {email} ", email.title(), email):
        response = sign_in(client, spelling, "wrong")
    return response


def test_signing_in_takes_the_email_in_any_case_and_goes_on_to_the_page_asked_for(client, viewer):
    assert sign_in(client, "Viewer@Example.com", next="/projects/").url == "/projects/"
    assert get_user(client) == viewer


def test_signing_in_never_leads_to_another_site(client, viewer):
    assert sign_in(client, viewer.email, next="https://elsewhere.example/").url == "/"


def test_signing_out_takes_a_post(client, viewer):
    sign_in(client, viewer.email)
    assert client.get("/logout/").status_code == 405
    assert get_user(client) == viewer
    client.post("/logout/")
    assert get_user(client).is_anonymous


def test_five_wrong_passwords_pause_that_account_alone(client, viewer, reviewer, clock):
    assert lock_out(client, viewer.email).status_code == 429
    clock.shift(timedelta(minutes=14))
    assert "Too many attempts" in sign_in(client, viewer.email).text
    assert get_user(client).is_anonymous
    assert sign_in(Client(), reviewer.email).status_code == 302

    clock.shift(timedelta(minutes=2))
    assert sign_in(client, viewer.email).status_code == 302


def test_behind_a_proxy_a_stranger_pauses_only_themselves(viewer, settings):
    settings.STALEWORK_CLIENT_IP_HEADER = "X-Forwarded-For"

    def behind_proxy(forwarded):
        return Client(headers={"X-Forwarded-For": forwarded})

    lock_out(behind_proxy("192.0.2.1"), viewer.email)
    assert sign_in(behind_proxy("192.0.2.7, 192.0.2.1"), viewer.email).status_code == 429
    assert sign_in(behind_proxy("192.0.2.7"), viewer.email).status_code == 302
    assert sign_in(behind_proxy("nonsense"), viewer.email).status_code == 302


def test_a_header_that_no_proxy_is_known_to_set_does_not_end_a_pause(client, viewer):
    lock_out(client, viewer.email)
    claiming = Client(headers={"X-Forwarded-For": "192.0.2.7"})
    assert sign_in(claiming, viewer.email).status_code == 429


@pytest.mark.parametrize("typed", ["", "a\0b", "x" * 5000])
def test_nonsense_for_an_email_shows_the_form_again(client, typed):
    assert sign_in(client, typed).context["form"].errors


def test_the_first_admin_joins_the_served_projects_and_the_link_dies(client, project):
    link = first_admin_link()
    assert client.get(link).status_code == 200
    assert client.post(link, FIRST_ADMIN).url == "/"
    admin = get_user(client)
    assert admin.is_superuser
    assert list(admin.memberships.values_list("role", "alerts")) == [("admin", True)]

    assert Client().post(link, FIRST_ADMIN | {"email": "late@example.com"}).status_code == 404
    assert User.objects.count() == 1


def test_a_first_admin_without_projects_is_led_to_create_one(client):
    assert client.post(first_admin_link(), FIRST_ADMIN).url == "/new-project/"


def test_a_mistyped_or_old_setup_link_creates_nobody(client, clock):
    link = first_admin_link()
    assert client.post(link[:-2] + "/", FIRST_ADMIN).status_code == 404
    clock.shift(timedelta(days=8))
    assert client.post(link, FIRST_ADMIN).status_code == 404
    assert not User.objects.exists()


@pytest.mark.parametrize(
    ("password", "confirmation", "message"),
    [("12345678", "12345678", "too common"), (PASSWORD, NEW, "passwords differ")],
)
def test_a_bad_first_password_leaves_the_link_usable(client, password, confirmation, message):
    link = first_admin_link()
    typed = FIRST_ADMIN | {"password": password, "confirmation": confirmation}
    assert message in client.post(link, typed).text
    assert client.post(link, FIRST_ADMIN).status_code == 302


def test_changing_the_password_signs_out_other_devices(client, viewer):
    elsewhere = Client()
    sign_in(client, viewer.email)
    sign_in(elsewhere, viewer.email)
    typed = {"old_password": PASSWORD, "new_password1": NEW, "new_password2": NEW}
    client.post("/password/", typed)
    assert get_user(client).check_password(NEW)
    assert get_user(elsewhere).is_anonymous


def test_a_mailed_link_sets_the_password_once_and_ends_a_lockout(client, viewer, smtp):  # noqa: F811
    lock_out(client, viewer.email)
    for _ in range(3):
        client.post("/password/reset/", {"email": viewer.email})
    [message] = smtp.to(viewer.email)
    link = re.search(r"http://127.0.0.1:8000/\S+", body(message))[0]

    client.post(client.get(link).url, {"new_password1": NEW, "new_password2": NEW})
    assert get_user(client) == viewer
    assert sign_in(Client(), viewer.email, NEW).status_code == 302
    assert "does not work" in Client().get(link).text


def test_a_reset_does_not_tell_who_has_an_account(client, viewer, mailoutbox):
    pages = [
        client.post("/password/reset/", {"email": email}).text.replace(email, "")
        for email in (viewer.email, "nobody@example.com")
    ]
    assert pages[0] == pages[1]
    assert [message.to for message in mailoutbox] == [[viewer.email]]


def test_without_email_the_reset_page_says_what_to_do(client, viewer, settings, mailoutbox):
    settings.STALEWORK_EMAIL_CONFIGURED = False
    page = client.post("/password/reset/", {"email": viewer.email}).text
    assert "Email is not configured" in page
    assert "changepassword" in page
    assert mailoutbox == []
