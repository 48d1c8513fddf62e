import re

import pytest

from stalework.models import Project, Source, Token
from stalework.services.people.tokens import find_token

pytestmark = pytest.mark.usefixtures("clock")
SECRET = re.compile(r"sw_[\w-]{43}")


def test_whoever_creates_a_project_administers_it(admin, project_admin):
    assert admin.post("/new-project/", {"name": "Café Web"}).url == "/projects/cafe-web/"
    assert project_admin.memberships.get(project__slug="cafe-web").role == "admin"


@pytest.mark.parametrize(
    ("name", "message"), [("Shop", "already exists"), ("商店", "Latin letters")]
)
def test_a_name_that_gives_no_free_slug_is_refused(admin, name, message):
    assert message in admin.post("/new-project/", {"name": name}).text
    assert Project.objects.count() == 1


def test_the_list_has_own_projects_in_a_fixed_number_of_queries(
    admin, project_admin, other_project, django_assert_max_num_queries
):
    for number in range(20):
        project = Project.objects.create(slug=f"p{number}", name=f"p{number}")
        project.memberships.create(user=project_admin, role="viewer")
        project.sources.create(key="beads", state="current")
    with django_assert_max_num_queries(12):
        page = admin.get("/projects/").text
    assert page.count("Beads: current") == 20
    assert "mobile" not in page


def test_a_project_fed_through_the_api_is_not_told_to_connect_a_repository(admin, project):
    assert "Connect a repository" in admin.get("/projects/").text
    project.beads.create(key="app-1")
    page = admin.get("/projects/").text
    assert ("Connect a repository" in page, "The API and the admin" in page) == (False, True)


def test_the_connecting_command_holds_a_working_token_once(admin, project):
    response = admin.post("/projects/shop/connect/")
    assert "stalework sync --project shop --watch" in response.text
    assert "no-store" in response["Cache-Control"]
    token = find_token(SECRET.search(response.text)[0])
    assert (token.project, token.role) == (project, "agent")
    assert not SECRET.search(admin.get("/projects/shop/").text)


def test_a_token_is_shown_once_and_can_be_revoked(admin):
    page = admin.post("/projects/shop/tokens/", {"name": "<b>ci</b>", "role": "viewer"}).text
    secret = SECRET.search(page)[0]
    assert "<b>ci" not in page
    assert find_token(secret).role == "viewer"
    assert secret not in admin.get("/projects/shop/tokens/").text
    admin.post(f"/tokens/{Token.objects.get().pk}/revoke/")
    assert find_token(secret) is None


def test_only_a_superuser_registers_a_folder(admin, superuser, tmp_path):
    assert admin.post("/projects/shop/path/", {"path": tmp_path}).status_code == 403
    assert Project.objects.get().path == ""
    admin.force_login(superuser)
    assert "not the full path" in admin.post("/projects/shop/path/", {"path": tmp_path / "x"}).text
    admin.post("/projects/shop/path/", {"path": tmp_path, "write": "on"})
    assert Project.objects.filter(path=tmp_path.resolve(), write_back=True).exists()


def test_the_branch_can_be_chosen(admin):
    admin.post("/projects/shop/branch/", {"branch": "trunk"})
    assert Source.objects.get().branch == "trunk"


def test_the_history_can_be_narrowed_to_the_project_itself(admin, project):
    project.events.create(action="pinged", kind="bead", subject="shop-1", by="patrol")
    admin.post("/projects/shop/connect/")
    assert "shop-1" in admin.get("/projects/shop/history/").text
    own = admin.get("/projects/shop/history/?about=project").text
    assert "Token created" in own
    assert "shop-1" not in own
