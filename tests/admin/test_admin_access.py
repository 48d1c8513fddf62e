import pytest
from django.utils import timezone

from stalework.admin import site
from stalework.models import Consultation, Gap, Goal, Project, Spec, User
from stalework.services.beads.decisions import reassign
from stalework.services.people.tokens import create_token, find_token
from tests.conftest import PASSWORD, join
from tests.support.bead_pages import add_beads, numbered, queries_for, submit

NAMES = sorted(model._meta.model_name for model in site._registry if model is not User)
RECORDS = ("change", "consultation", "escalation", "event")


def fill(project, word):
    """One row of each kind, all of which show `word`."""
    spec = Spec.objects.create(project=project, key=word)
    goal = Goal.objects.create(project=project, key=word)
    (bead,) = add_beads(project, word, assignee=word)
    (result,) = reassign([bead], assignee="", by=word, now=timezone.now())
    return {
        "project": project,
        "membership": join(project, "viewer", f"{word}@example.com").memberships.get(),
        "spec": spec,
        "gap": Gap.objects.create(project=project, spec=spec, key=word, question=word),
        "goal": goal,
        "bead": bead,
        "agent": project.agents.get(name=word),
        "escalation": bead.escalation_set.get(),
        "change": result.change,
        "consultation": Consultation.objects.create(project=project, goal=goal, state="waiting"),
        "event": bead.event_set.first(),
    }


def test_only_staleworks_own_models_are_on_the_site():
    assert {model._meta.app_label for model in site._registry} == {"stalework"}


def test_signing_in_goes_through_the_one_login_page(client):
    client.logout()
    assert client.get("/admin/", follow=True).redirect_chain[-1][0] == "/login/?next=/admin/"


@pytest.mark.parametrize("who", ["viewer", "reviewer"])
def test_a_member_who_administers_nothing_is_refused(request, client, who):
    client.force_login(request.getfixturevalue(who))
    assert {client.get(url).status_code for url in ("/admin/", "/admin/stalework/bead/")} == {403}


def test_the_admin_names_the_product_and_links_to_the_dashboard(client):
    page = client.get("/admin/").text
    assert "Stalework admin" in page
    assert '<a href="/">Dashboard</a>' in page


@pytest.mark.parametrize("name", NAMES)
def test_a_project_admin_sees_only_that_projects_rows(
    client, project, other_project, project_admin, name
):
    other_project.memberships.create(user=project_admin, role="reviewer")
    ours, theirs = fill(project, "ourword")[name], fill(other_project, "theirword")[name]
    base = f"/admin/stalework/{name}/"
    assert ours in client.get(base).context["cl"].result_list
    for address in (base, f"{base}?q=e", f"{base}{ours.pk}/change/"):
        page = client.get(address)
        assert page.status_code == 200
        assert "theirword" not in page.text
        assert other_project.name not in page.text
    assert "theirword" not in client.get(f"{base}add/").text
    for view in ("change", "history", "delete"):
        assert client.post(f"{base}{theirs.pk}/{view}/").status_code in (302, 403)
    assert type(theirs).objects.filter(pk=theirs.pk).exists()


def test_autocomplete_offers_only_what_the_admin_may_see(client, project, other_project):
    fill(project, "ourword")
    fill(other_project, "theirword")
    address = "/admin/autocomplete/?app_label=stalework&model_name={}&field_name={}"
    specs = client.get(address.format("gap", "spec")).json()["results"]
    assert [spec["text"] for spec in specs] == ["ourword"]
    assert client.get(address.format("membership", "user")).status_code == 403


@pytest.mark.parametrize("name", RECORDS)
def test_not_even_a_superuser_can_alter_the_records(client, project, superuser, name):
    row, base = fill(project, "ourword")[name], f"/admin/stalework/{name}/"
    client.force_login(superuser)
    addresses = (f"{base}add/", f"{base}{row.pk}/change/", f"{base}{row.pk}/delete/")
    assert {client.post(url, {"post": "yes"}).status_code for url in addresses} == {403}
    assert client.get(base).context["action_form"] is None


def test_more_rows_take_no_more_queries(client, project):
    fill(project, "first")
    few = {name: queries_for(client, f"/admin/stalework/{name}/") for name in NAMES}
    for word in numbered(3):
        fill(project, word)
    assert {name: queries_for(client, f"/admin/stalework/{name}/") for name in NAMES} == few


def test_counting_stops_at_a_limit_and_says_so(client, project, monkeypatch):
    monkeypatch.setattr("stalework.admin.scope.COUNTED", 3)
    add_beads(project, *numbered(5))
    page = client.get("/admin/stalework/bead/")
    assert page.context["cl"].result_count == 3
    assert "Counting stopped" in page.text


def test_only_a_superuser_touches_accounts(client, viewer):
    base = "/admin/stalework/user/"
    addresses = (base, f"{base}add/", f"{base}{viewer.pk}/change/", f"{base}{viewer.pk}/password/")
    assert {client.get(address).status_code for address in addresses} == {403}


def test_a_superuser_adds_an_account_once_and_edits_it(client, superuser):
    client.force_login(superuser)
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    form = client.get("/admin/stalework/user/add/")
    edit = client.get(submit(client, form, email="new@example.com", **passwords).url)
    assert "already has an account" in submit(client, form, email="NEW@example.com").text
    assert "Enter a time zone" in submit(client, edit, time_zone="Mars").text
    submit(client, edit, time_zone="Asia/Tokyo")
    user = User.objects.get(email="new@example.com")
    assert (user.time_zone, user.check_password(PASSWORD)) == ("Asia/Tokyo", True)


def test_a_project_admin_changes_settings_but_not_the_path(client, project, tmp_path):
    form = client.get(f"/admin/stalework/project/{project.pk}/change/")
    assert "not a duration" in submit(client, form, settings='{"patrol.interval": 5}').text
    typed = {"path": tmp_path, "write_back": "on", "settings": '{"patrol.interval": "2m"}'}
    submit(client, form, name="Shop", **typed)
    project.refresh_from_db()
    assert (project.name, project.path, project.write_back) == ("Shop", "", False)
    assert project.settings == {"patrol.interval": "2m"}
    assert {event.action for event in project.events.all()} == {"renamed", "settings changed"}


def test_a_superuser_registers_a_folder(client, superuser, tmp_path):
    client.force_login(superuser)
    form, names = client.get("/admin/stalework/project/add/"), {"slug": "new", "name": "New"}
    assert "not the full path" in submit(client, form, path=tmp_path / "none", **names).text
    submit(client, form, path=tmp_path, write_back="on", **names)
    assert Project.objects.filter(slug="new", path=tmp_path.resolve(), write_back=True).exists()


def test_only_a_superuser_adds_a_member_without_an_invitation(client, project, outsider, superuser):
    address = "/admin/stalework/membership/add/"
    member = {"project": project.pk, "user": outsider.pk, "role": "viewer"}
    assert client.post(address, member).status_code == 403
    client.force_login(superuser)
    client.post(address, member)
    assert project.memberships.get(user=outsider).role == "viewer"


def test_roles_change_but_a_project_keeps_an_admin(client, project, project_admin, viewer):
    address = "/admin/stalework/membership/{}/{}/"
    own, other = project_admin.memberships.get(), viewer.memberships.get()
    refused = client.post(address.format(own.pk, "delete"), {"post": "yes"}, follow=True)
    assert "is the only admin" in refused.text
    submit(client, client.get(address.format(other.pk, "change")), role="reviewer")
    assert set(project.memberships.values_list("role", flat=True)) == {"admin", "reviewer"}


def test_switching_an_account_off_revokes_its_tokens_that_can_decide(
    client, project, project_admin, superuser
):
    project.memberships.create(user=superuser, role="admin")
    secrets = [
        create_token(project, name=role, role=role, by=project_admin, now=timezone.now())[1]
        for role in ("admin", "agent")
    ]
    client.force_login(superuser)
    form = {"email": project_admin.email, "time_zone": "UTC"}
    page = client.post(f"/admin/stalework/user/{project_admin.pk}/change/", form, follow=True)
    assert [bool(find_token(secret)) for secret in secrets] == [False, True]
    assert "still work: agent" in page.text
