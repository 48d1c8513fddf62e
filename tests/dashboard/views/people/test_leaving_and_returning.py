import re
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.core.cache import cache
from django.db import connection
from django.test import Client

from stalework.models import Invitation, Membership, Token, User
from stalework.services.alerts import unsubscribe
from stalework.services.people import accounts, invitations
from stalework.services.people.tokens import create_token
from stalework.services.refusals import RefusedError
from tests.conftest import NOW, join
from tests.support.forms import form_at
from tests.support.smtp import body, smtp  # noqa: F401

pytestmark = pytest.mark.usefixtures("clock")
ACT = {"by": "test", "now": NOW}
NEW = {"new_password1": "a different passphrase", "new_password2": "a different passphrase"}


@pytest.fixture(autouse=True)
def _no_recent_resets():
    cache.clear()


@pytest.fixture
def leaver(project):
    user = join(project, "admin", "leaver@example.com")
    create_token(project, name="ci", role="admin", by=user, now=NOW)
    invitations.invite(project, email="own@example.com", role="admin", by=user, now=NOW)
    project.escalations.create(severity=1, stalled_since=NOW, assigned_to=user)
    return user


def deactivate(client, superuser, user):
    client.force_login(superuser)
    typed = {"email": user.email, "time_zone": "UTC"}
    return client.post(f"/admin/stalework/user/{user.pk}/change/", typed)


@pytest.mark.parametrize("is_upgraded", [False, True])
def test_what_someone_made_follows_their_account_and_not_their_address(
    project, project_admin, leaver, is_upgraded
):
    if is_upgraded:
        Token.objects.update(creator=None)
        Invitation.objects.update(inviter=None)
        migration = import_module("stalework.migrations.0015_find_makers_and_unsubscribed")
        migration.fill(apps, SimpleNamespace(connection=connection))
    User.objects.filter(pk=leaver.pk).update(email="renamed@example.com")
    leaver.refresh_from_db()
    accounts.remove_member(project, user=join(project, "admin", "leaver@example.com"), **ACT)
    assert Token.objects.working().get().created_by == "leaver@example.com"
    assert Invitation.objects.exists()

    accounts.remove_member(project, user=leaver, **ACT)
    assert not Token.objects.working().exists()
    assert not Invitation.objects.exists()


def test_the_last_admin_cannot_be_deactivated_or_deleted(client, superuser, leaver):
    assert "only admin of shop" in deactivate(client, superuser, leaver).text
    deleting = client.post(f"/admin/stalework/user/{leaver.pk}/delete/", {"post": "yes"})
    assert deleting.status_code == 403
    leaver.is_active = False
    with pytest.raises(RefusedError, match="only admin"):
        accounts.save_standing(leaver, **ACT)
    assert User.objects.get(pk=leaver.pk).is_active


def test_a_deactivated_person_keeps_no_assignment_and_no_access(
    client, superuser, project, project_admin, leaver
):
    assert deactivate(client, superuser, leaver).status_code == 302
    assert project.escalations.get().assigned_to is None
    assert not Token.objects.working().exists()
    assert not Invitation.objects.exists()
    assert project.events.get(action="member deactivated").text == leaver.email


@pytest.mark.parametrize("first", ["viewer", "reviewer"])
def test_no_role_subscribes_someone_who_unsubscribed(project, project_admin, first):
    user = join(project, first)
    unsubscribe(user, now=NOW)
    for role in ("admin", "viewer", "reviewer"):
        assert not accounts.set_role(project, user=user, role=role, **ACT).alerts


def test_an_old_alerts_page_saves_only_what_was_changed_on_it(lead, reviewer, project):
    form = form_at(lead, "/alerts/")
    shown = {f"project-{project.pk}": form.fields[f"initial-project-{project.pk}"]}
    unsubscribe(reviewer, now=NOW)
    User.objects.update(daily_summary=False)
    form.send(lead, **shown, daily_summary="on", time_zone="Asia/Tokyo")
    assert not Membership.objects.following().exists()
    assert User.objects.values_list("time_zone", "daily_summary").get() == ("Asia/Tokyo", False)

    form_at(lead, "/alerts/").send(lead, **shown, time_zone="UTC")
    assert Membership.objects.following().get().user == reviewer


def reset_pages(client, user):
    """What the page says to an address that has an account, and to one that has none."""
    return {
        client.post("/password/reset/", {"email": email}).text.replace(email, "")
        for email in (user.email, "nobody@example.com")
    }


@pytest.mark.parametrize("is_stopped", [True, False])
def test_a_reset_says_to_anyone_that_mail_is_down_or_that_it_is_too_soon(
    client,
    viewer,
    smtp,  # noqa: F811
    is_stopped,
):
    if is_stopped:
        smtp.stop()
    smtp.sender_reply = "451 Try later"
    [page] = reset_pages(client, viewer)
    assert "No link was sent" in page

    smtp.sender_reply = None
    if is_stopped:
        smtp.start()
    [page] = reset_pages(client, viewer)
    assert "on its way" in page
    [page] = reset_pages(client, viewer)
    assert "less than 2 minutes ago" in page
    assert len(smtp.messages) == 1


def test_a_reset_ends_on_the_page_that_was_asked_for(client, viewer, smtp):  # noqa: F811
    asked = "/gaps/?q=card&project=shop"
    sign_in = client.get(asked, follow=True).text
    client.post(re.search(r'href="(/password/reset/[^"]+)', sign_in)[1], {"email": viewer.email})
    link = re.search(r"http://127.0.0.1:8000/\S+", body(smtp.messages[0]))[0]
    phone = Client()
    assert phone.post(phone.get(link).url, NEW).url == asked
