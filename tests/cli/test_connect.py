# ruff: noqa: F811
import os
import shutil

import pytest

from stalework.connect import machine, spool
from stalework.models import Machine, Project
from stalework.services.people.tokens import find_token, revoke_token
from tests.conftest import NOW
from tests.support.api_client import api_client
from tests.support.connecting import desk  # noqa: F401
from tests.support.processes import free_port


def test_it_connects_what_is_installed_and_leaves_the_repository_alone(desk):
    desk.install("gemini")
    said = desk.run("connect")
    for words in (str(desk.codex), "Added hooks: SessionStart", "/hooks", "site is not running"):
        assert words in said
    assert (desk.gemini.exists(), desk.claude.exists()) == (True, False)
    assert desk.git(desk.repository, "status", "--porcelain", "--ignored") == ""
    project, (checkout,) = Project.objects.get(), desk.checkouts
    assert (project.slug, project.path, project.write_back) == ("shop", str(desk.repository), False)
    assert find_token(checkout.token).project == project
    assert checkout.token not in said + desk.codex.read_text()
    assert (machine.folder() / "checkouts.json").stat().st_mode & 0o777 == 0o600
    spool.start_watcher.assert_called_once()


def test_again_from_another_worktree_it_changes_nothing(desk, tmp_path):
    desk.run("connect --write --allow stop")
    desk.git(desk.repository, "worktree", "add", "-q", tmp_path / "fix")
    (tmp_path / "fix" / "src").mkdir()
    before = desk.checkouts, desk.codex.stat()
    assert "No change" in desk.run("connect", tmp_path / "fix" / "src")
    assert (desk.checkouts, desk.codex.stat().st_ino) == (before[0], before[1].st_ino)
    assert Project.objects.get().write_back
    assert Machine.objects.count() == 1


def test_what_is_given_anew_replaces_what_was(desk):
    desk.run("connect --write --allow stop --allow approve")
    desk.run("connect --allow resume --no-write")
    assert (desk.checkouts[0].allow, Project.objects.get().write_back) == (["resume"], False)
    desk.run("connect --allow nothing")
    assert desk.checkouts[0].allow == []


def test_the_project_that_watches_the_repository_keeps_its_source(desk, tmp_path):
    desk.git(desk.repository, "worktree", "add", "-q", tmp_path / "fix")
    Project.objects.create(slug="web", name="web", path=str(tmp_path / "fix"), write_back=True)
    desk.run("connect")
    stored = Project.objects.values_list("slug", "path", "write_back")
    assert list(stored) == [("web", str(tmp_path / "fix"), True)]
    assert desk.checkouts[0].project == "web"


def test_a_namesake_is_used_only_when_it_is_named(desk, tmp_path):
    other = desk.make_repository(tmp_path / "elsewhere" / "shop")
    Project.objects.create(slug="shop", name="shop", path=str(other))
    assert "--project shop" in desk.run("connect", status=2)
    assert not desk.codex.exists()
    assert "goes on reading" in desk.run("connect --project shop")
    desk.run("connect")
    assert (Project.objects.get().path, Machine.objects.count()) == (str(other), 1)


def test_a_moved_repository_is_connected_again(desk, tmp_path):
    desk.run("connect")
    moved = desk.repository.rename(tmp_path / "store")
    desk.run("connect", moved)
    desk.run("connect --remove")
    assert [each.root for each in desk.checkouts] == [str(moved)]


def test_variables_move_the_settings_and_removal_finds_them_without(desk, tmp_path):
    variables = ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME")
    os.environ.update({name: str(tmp_path / "moved" / name) for name in variables})
    desk.run("connect --agent claude --agent codex --agent gemini")
    found = sorted(str(each.relative_to(tmp_path)) for each in tmp_path.glob("moved/**/*.json"))
    assert found == [
        "moved/CLAUDE_CONFIG_DIR/settings.json",
        "moved/CODEX_HOME/hooks.json",
        "moved/GEMINI_CLI_HOME/.gemini/settings.json",
    ]
    for name in variables:
        del os.environ[name]
    desk.run("connect --remove")
    assert list(tmp_path.glob("moved/**/*.json")) == []


def test_removal_restores_every_byte_when_the_last_repository_goes(desk, tmp_path):
    real, original = tmp_path / "dotfile", b'\xef\xbb\xbf{\r\n\t"a": "\xe9" // mine\r\n}'
    real.write_bytes(original)
    real.chmod(0o640)
    desk.gemini.parent.mkdir()
    desk.gemini.symlink_to(real)
    second = desk.make_repository(tmp_path / "api")
    desk.run("connect"), desk.run("connect", second)
    tokens = [each.token for each in desk.checkouts]

    assert "Hooks stay" in desk.run("connect --remove")
    assert b"AfterTool" in real.read_bytes()
    assert [bool(find_token(token)) for token in tokens] == [True, False]

    shutil.rmtree(second)
    assert "Removed hooks" in desk.run("connect --remove", second)
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (original, 0o640)
    assert (desk.gemini.is_symlink(), desk.codex.exists(), desk.checkouts) == (True, False, [])
    assert "is not connected" in desk.run("connect --remove")


def test_one_program_can_be_removed(desk):
    desk.run("connect --agent codex --agent claude")
    desk.run("connect --remove --agent claude")
    assert (desk.claude.exists(), desk.codex.exists()) == (False, True)
    assert list(desk.checkouts[0].programs) == ["codex"]


def test_a_broken_file_is_refused_and_nothing_changes(desk):
    desk.write(desk.gemini, '{\n  "theme": dark\n}')
    assert f"{desk.gemini}, line 2, column 12" in desk.run("connect", status=2)
    assert (desk.codex.exists(), desk.checkouts, Project.objects.count()) == (False, [], 0)


def test_with_no_program_it_says_how_to_name_one(desk):
    (desk.bin / "codex").unlink()
    assert "--agent" in desk.run("connect", status=2)


class TestAgainstAServer:
    @pytest.fixture(autouse=True)
    def server(self, desk, live_server, project):
        self.secret = api_client(project, "agent").secret
        os.environ.update(STALEWORK_URL=f"{live_server.url}/", STALEWORK_TOKEN=self.secret)

    def forget(self):
        del os.environ["STALEWORK_URL"], os.environ["STALEWORK_TOKEN"]

    def test_the_server_is_remembered_with_a_token_of_the_machines_own(self, desk, live_server):
        desk.run("connect")
        (checkout,) = desk.checkouts
        assert (checkout.url, checkout.project) == (live_server.url, "shop")
        assert checkout.token != self.secret
        desk.run("connect")
        self.forget()
        desk.run("connect"), desk.run("doctor")
        assert desk.checkouts == [checkout]
        desk.run("connect --remove")
        assert (find_token(checkout.token), bool(find_token(self.secret))) == (None, True)

    def test_a_revoked_token_is_named_and_replaced(self, desk):
        desk.run("connect --allow stop")
        (before,) = desk.checkouts
        Machine.objects.update(last_number=7)
        revoke_token(find_token(before.token), by="lead", now=NOW)
        assert "does not accept this machine's token" in desk.run("doctor", status=1)
        desk.run("connect"), desk.run("doctor")
        (after,) = desk.checkouts
        assert (after.allow, after.id, Machine.objects.count()) == (["stop"], before.id, 1)

    def test_a_wrong_token_changes_nothing(self, desk):
        os.environ["STALEWORK_TOKEN"] = "sw_mistyped"
        assert "refused STALEWORK_TOKEN" in desk.run("connect", status=2)
        assert (desk.codex.exists(), desk.checkouts) == (False, [])

    def test_a_machine_can_leave_a_server_that_is_away(self, desk):
        desk.run("connect")
        (checkout,) = desk.checkouts
        checkout.url = f"http://127.0.0.1:{free_port()}"
        machine.save(machine.folder(), [checkout])
        assert "was not revoked" in desk.run("connect --remove")
        assert (desk.codex.exists(), desk.checkouts) == (False, [])
