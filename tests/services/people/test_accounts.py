from datetime import timedelta

import pytest

from stalework.models import Escalation, Membership, Project, User
from stalework.services.alerts import choose_alerts
from stalework.services.people import accounts
from stalework.services.refusals import RefusedError
from tests.conftest import NOW, PASSWORD, join

ACT = {"by": "test", "now": NOW}


@pytest.mark.parametrize(
    ("role", "alerts"), [("viewer", False), ("reviewer", True), ("admin", True)]
)
def test_those_who_decide_get_alerts_by_default(project, role, alerts):
    accounts.add_user("new@example.com", project=project, role=role, **ACT)
    assert Membership.objects.get().alerts is alerts


def test_a_new_recipient_brings_the_patrol_forward(project):
    Project.objects.update(next_patrol_at=NOW + timedelta(minutes=5))
    accounts.add_user("new@example.com", project=project, role="reviewer", **ACT)
    assert Project.objects.get().next_patrol_at == NOW


def test_adding_someone_again_changes_the_role_and_keeps_the_password(project, viewer):
    user = accounts.add_user("VIEWER@example.com", project=project, role="reviewer", **ACT)
    assert user == viewer
    assert user.check_password(PASSWORD)
    assert list(user.memberships.values_list("role", "alerts")) == [("reviewer", True)]


def test_promotion_does_not_undo_an_unsubscription(project, reviewer):
    Membership.objects.update(alerts=False)
    assert not accounts.set_role(project, user=reviewer, role="admin", **ACT).alerts


def test_a_weak_password_adds_nobody(db):
    with pytest.raises(RefusedError, match="too short"):
        accounts.add_user("new@example.com", password="abc", **ACT)
    assert not User.objects.exists()


def test_a_project_keeps_its_last_active_admin(project, project_admin):
    other = join(project, "admin", "other@example.com")
    User.objects.filter(pk=other.pk).update(is_active=False)
    with pytest.raises(RefusedError, match="only admin"):
        accounts.set_role(project, user=project_admin, role="reviewer", **ACT)
    with pytest.raises(RefusedError, match="only admin"):
        accounts.remove_member(project, user=project_admin, **ACT)

    User.objects.update(is_active=True)
    accounts.remove_member(project, user=project_admin, **ACT)
    assert project.memberships.get().user == other


def test_escalations_do_not_wait_for_someone_who_left(project, reviewer):
    project.escalations.create(severity=1, stalled_since=NOW, assigned_to=reviewer)
    accounts.remove_member(project, user=reviewer, **ACT)
    assert Escalation.objects.get().assigned_to is None


def test_there_is_one_first_admin(project):
    accounts.create_first_admin("first@example.com", password=PASSWORD, now=NOW)
    with pytest.raises(RefusedError, match="exists already"):
        accounts.create_first_admin("second@example.com", password=PASSWORD, now=NOW)
    assert accounts.first_admin_link() is None


def test_a_project_is_followed_only_by_active_members_with_alerts(project, viewer, superuser):
    assert accounts.projects_without_followers() == [project]
    reviewer = join(project, "reviewer", "new@example.com")
    assert accounts.projects_without_followers() == []
    User.objects.filter(pk=reviewer.pk).update(is_active=False)
    assert accounts.projects_without_followers() == [project]


def test_joining_and_leaving_the_alerts_on_ones_own_page_is_in_the_history(project, superuser):
    for least in (2, None):
        choices = {"least_severities": {project.pk: least}, "daily_summary": True}
        choose_alerts(superuser, **choices, time_zone="UTC", now=NOW)
    actions = project.events.order_by("pk").values_list("action", flat=True)
    assert list(actions) == ["member added", "unsubscribed"]
    assert superuser.memberships.values_list("alerts", "least_severity").get() == (False, 2)
