"""BEADS_DIR belongs to the checkout for which it was given, never to a whole server."""
# ruff: noqa: F811

import pytest
from django.utils import timezone

from stalework.cli import serve
from stalework.models import Bead, Project
from stalework.services.beads.decisions import reassign
from stalework.services.patrol import patrol
from tests.support.bd import bd_repository, record, write_export  # noqa: F401
from tests.support.commands import either, local, remote, run  # noqa: F401


@pytest.fixture
def checkouts(tmp_path, monkeypatch):
    for name in ("one", "two", "shared"):
        write_export(tmp_path / name, record(f"{name}-1"))
    monkeypatch.setenv("BEADS_DIR", str(tmp_path / "shared/.beads"))
    return tmp_path / "one", tmp_path / "two"


def patrolled():
    for project in Project.objects.all():
        patrol(project, now=timezone.now())
    return dict(Bead.objects.present().values_list("project__slug", "key"))


def test_a_project_keeps_it_until_its_path_is_given_without(local, checkouts, monkeypatch):
    assert run(f"sync {checkouts[0]}").exit_code == 0
    monkeypatch.delenv("BEADS_DIR")
    assert patrolled() == {"one": "shared-1"}
    assert run(f"sync {checkouts[0]}").exit_code == 0
    assert patrolled() == {"one": "one-1"}


def test_a_server_applies_it_to_a_single_path_only(db, checkouts, capsys):
    serve._register(checkouts, write=False)
    assert "Ignoring BEADS_DIR" in capsys.readouterr().err
    assert patrolled() == {"one": "one-1", "two": "two-1"}
    serve._register(checkouts[:1], write=False)
    assert patrolled() == {"one": "shared-1", "two": "two-1"}


@pytest.mark.parametrize("bd_repository", ["1.3-embedded"], indirect=True)
def test_a_change_goes_where_the_bead_was_read(
    either, bd_repository, reviewer, checkouts, monkeypatch
):
    monkeypatch.setenv("BEADS_DIR", str(bd_repository.root / ".beads"))
    key = bd_repository.add(holder="Ann")
    command = f"sync {checkouts[0]} --project shop --write"
    assert run(command).exit_code == 0
    reassign([Bead.objects.get(key=key)], assignee="Bob", by=reviewer, now=timezone.now())
    assert run(command).exit_code == 0
    assert bd_repository.show(key)["assignee"] == "Bob"
