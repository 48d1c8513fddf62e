from datetime import timedelta

import pytest
from django.contrib.auth import get_user
from django.test import Client

from stalework.models import Invitation, User
from stalework.services.people import invitations
from stalework.services.people.tokens import create_token
from tests.conftest import NOW, PASSWORD, join
from tests.support.smtp import body, smtp  # noqa: F401

pytestmark = pytest.mark.usefixtures("clock")
CHOSEN = {"password": "a chosen passphrase", "confirmation": "a chosen passphrase"}
MEMBERS = "/projects/shop/members/"


def invite(admin, email, role="reviewer"):
    return admin.post(MEMBERS, {"email": email, "role": role}).context["invited"]["link"]


def test_an_invitation_creates_the_account_once(admin, project, smtp):  # noqa: F811
    link = invite(admin, "new@example.com")
    assert link in body(smtp.to("new@example.com")[0])
    assert link not in admin.get(MEMBERS).text
    assert not User.objects.filter(email="new@example.com").exists()

    guest = Client()
    guest.post(link, CHOSEN)
    assert list(get_user(guest).memberships.values_list("project", "role")) == [
        (project.pk, "reviewer")
    ]
    assert Client().post(link, CHOSEN).status_code == 404


def test_when_mail_fails_the_admin_is_told_to_pass_the_link_on(admin, smtp):  # noqa: F811
    smtp.replies["new@example.com"] = "550 No such mailbox"
    page = admin.post(MEMBERS, {"email": "new@example.com", "role": "viewer"})
    assert "No email could be sent" in page.text
    assert page.context["invited"]["link"] in page.text


def test_an_invitation_cannot_take_over_an_account(admin, outsider, project):
    link = invite(admin, outsider.email.upper())
    for holder in (admin, Client()):
        assert holder.post(link, CHOSEN).status_code == 422
        assert get_user(holder) != outsider
    outsider.refresh_from_db()
    assert outsider.check_password(PASSWORD)
    assert not project.memberships.filter(user=outsider).exists()

    owner = Client()
    owner.force_login(outsider)
    owner.post(link)
    assert project.memberships.get(user=outsider).role == "reviewer"


def test_nor_an_account_made_after_it_was_sent(admin):
    link = invite(admin, "new@example.com")
    user = User.objects.create_user("new@example.com")
    assert Client().post(link, CHOSEN).status_code == 422
    user.refresh_from_db()
    assert not user.has_usable_password()


def test_claiming_an_address_does_not_bring_its_later_invitations(admin, other_project):
    claimant = Client()
    claimant.post(invite(admin, "new@example.com"), CHOSEN)
    invitations.invite(other_project, email="new@example.com", role="admin", by="test", now=NOW)
    assert claimant.get("/projects/mobile/").status_code == 404


def test_replaced_withdrawn_and_old_invitations_are_dead(admin, clock):
    replaced, withdrawn = invite(admin, "a@example.com"), invite(admin, "a@example.com")
    admin.post(f"/invitations/{Invitation.objects.get().pk}/withdraw/")
    old = invite(admin, "b@example.com")
    assert [Client().get(link).status_code for link in (replaced, withdrawn, old)] == [
        404,
        404,
        200,
    ]
    clock.shift(timedelta(days=7))
    assert Client().post(old, CHOSEN).status_code == 404


def test_a_member_is_not_invited_again(admin, viewer):
    assert "member already" in admin.post(MEMBERS, {"email": viewer.email, "role": "admin"}).text


def test_roles_change_and_members_leave(admin, viewer, project):
    member = viewer.memberships.get()
    admin.post(f"/members/{member.pk}/role/", {"role": "agent"})
    admin.post(f"/members/{member.pk}/role/", {"role": "reviewer"})
    admin.post(f"/members/{member.pk}/remove/")
    assert not viewer.memberships.exists()
    assert list(project.events.order_by("pk").values_list("action", "text")) == [
        ("role changed", "viewer@example.com, from viewer to reviewer"),
        ("member removed", "viewer@example.com"),
    ]


@pytest.mark.parametrize(
    ("step", "role", "kept", "beyond"),
    [
        ("remove", "", ["viewer", "agent"], "ci-viewer, ci-agent"),
        ("role", "viewer", ["viewer", "agent"], "ci-agent"),
        ("role", "reviewer", ["viewer", "agent", "reviewer"], ""),
    ],
)
def test_a_former_admin_keeps_no_way_to_decide(admin, project, step, role, kept, beyond):
    leaver = join(project, "admin", "leaver@example.com")
    for each in ("viewer", "agent", "reviewer", "admin"):
        create_token(project, name=f"ci-{each}", role=each, by=leaver, now=NOW)
    create_token(project, name="another's", role="admin", by="command line", now=NOW)
    _, link = invitations.invite(project, email="own@example.com", role="admin", by=leaver, now=NOW)

    address = f"/members/{leaver.memberships.get().pk}/{step}/"
    page = admin.post(address, {"role": role}, follow=True).text
    working = project.tokens.filter(revoked_at=None).order_by("pk")
    assert [token.role for token in working] == [*kept, "admin"]
    assert Client().get(link).status_code == 404
    assert "Revoked the tokens that they made and that can decide:" in page
    assert (f"still work: {beyond}." in page) == bool(beyond)
    assert project.events.filter(action="tokens left").count() == bool(beyond)


def test_the_last_admin_is_told_why_they_cannot_leave(admin, project_admin):
    page = admin.post(f"/members/{project_admin.memberships.get().pk}/remove/", follow=True)
    assert "Make someone else an admin first" in page.text


def test_a_superuser_joins_a_project_to_get_its_alerts(client, superuser, project):
    client.force_login(superuser)
    assert "Nobody gets this project" in client.get("/projects/shop/").text
    client.post(f"{MEMBERS}join/")
    assert "Nobody gets this project" not in client.get("/projects/shop/").text
