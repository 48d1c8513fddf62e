import pytest
from django.utils import timezone

from stalework.models import Machine, Run
from stalework.services.people.tokens import create_token, find_token
from stalework.services.runs.machines import enrol_machine
from tests.conftest import join
from tests.support.api_client import ProjectClient
from tests.support.laptops import Laptop, shown


def test_a_machines_token_connects_no_other(laptop):
    assert laptop.api.post("machines/", {"name": "a", "folder": "/a"}).status_code == 403


def test_with_its_earlier_token_it_stays_the_same_machine(agent_api, laptop):
    again = Laptop(agent_api, replaces=laptop.secret)
    assert (again.post().json()["taken"], laptop.post().status_code) == (2, 401)
    assert Machine.objects.count() == 1


@pytest.mark.parametrize(("name", "state"), [("laptop", "dead"), ("another", "working")])
def test_a_run_follows_its_checkout_when_that_is_connected_again(
    api, agent_api, laptop, name, state
):
    laptop.api.send("DELETE", "machines/own/", None)
    Laptop(agent_api, name=name).begin().tell("died")
    assert (shown(api, "state"), Run.objects.count()) == ((state,), 1)


def test_on_this_home_a_lost_token_is_revoked(project):
    facts = {"name": "laptop", "by": "lead", "now": timezone.now()}
    secrets = [enrol_machine(project, folder=each, **facts)[1] for each in ("/a", "/b", "/a")]
    assert [bool(find_token(secret)) for secret in secrets] == [False, True, True]


def test_a_leavers_machine_is_disconnected_and_the_admin_is_told(client, project, project_admin):
    leaver = join(project, "admin", "leaver@example.com")
    _, secret = create_token(project, name="ci", role="agent", by=leaver, now=timezone.now())
    laptop = Laptop(ProjectClient("shop", secret))
    leaver.email = "renamed@example.com"
    leaver.save()

    client.force_login(project_admin)
    page = client.post(f"/members/{leaver.memberships.get().pk}/remove/", follow=True).text
    assert laptop.post().status_code == 401
    assert "Disconnected the machines that used a token of theirs: laptop." in page
    assert "can decide" not in page
