import pytest
from click.testing import CliRunner

from stalework.cli.main import cli
from stalework.models import User
from stalework.services.people.tokens import find_token
from tests.conftest import PASSWORD

pytestmark = pytest.mark.django_db
IN_SHOP = "--project shop --role reviewer"


def run(command, stdin=""):
    return CliRunner().invoke(cli, command.split(), input=stdin, catch_exceptions=False)


@pytest.mark.parametrize("saved", ["{}", "{}\n", "\ufeff{}\r\n"])
def test_a_user_gets_the_password_on_standard_input(project, saved):
    result = run(f"user add new@example.com {IN_SHOP} --password-stdin", saved.format(PASSWORD))
    assert (result.exit_code, result.stdout) == (0, "")
    assert "Added new@example.com: reviewer in shop." in result.stderr
    assert User.objects.get().check_password(PASSWORD)


def test_without_a_terminal_a_link_sets_the_password(client):
    link = run("user add root@example.com --superuser").stdout.strip()
    form = client.get(link).url
    client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert User.objects.get(is_superuser=True).check_password(PASSWORD)


def test_an_existing_user_gets_the_role_and_no_link(viewer):
    result = run(f"user add viewer@example.com {IN_SHOP}")
    assert result.stdout == ""
    assert "existing account" in result.stderr
    assert viewer.memberships.get().role == "reviewer"


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("user add new@example.com --password-stdin", "password\n", "too common"),
        ("user add new@example.com --password-stdin", "", "no password"),
        ("user add new@example.com --password-stdin", b"\xff\xfe", "not UTF-8"),
        ("user add nobody", "", "not an email address"),
        ("user add new@example.com --role admin", "", "--project and --role"),
        ("user add new@example.com --project shop --role agent", "", "not one of"),
        ("user add new@example.com --project app --role admin", "", "stalework project add"),
        ("token add ci --project app --role agent", "", "stalework project add"),
        ("project add shop", "", "already exists"),
        ("project add a/b", "", "cannot be used"),
    ],
)
def test_a_wrong_call_says_why_and_adds_nobody(project, command, stdin, message):
    result = run(command, stdin)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert not User.objects.exists()


def test_a_token_for_a_new_project_is_alone_on_standard_output():
    assert run("project add app --name App").exit_code == 0
    token = find_token(run("token add ci --project app --role agent").stdout.removesuffix("\n"))
    assert (token.project.name, token.role) == ("App", "agent")
