import pytest
from click.testing import CliRunner
from django.utils import timezone

from stalework.cli.main import cli
from stalework.services import patrol
from stalework.services.projects.settings import create_project
from tests.support.checkout import INDEX, SPEC, Checkout


@pytest.fixture(autouse=True)
def watched(world, reviewer, monkeypatch):
    monkeypatch.setattr("stalework.cli.patrol.open_database", lambda: None)
    Checkout(world.root, spec=SPEC, index=INDEX)
    world.watch()


def test_a_gap_is_named_with_its_spec():
    assert "001-login G-001" in CliRunner().invoke(cli, ["patrol"]).stdout


def test_a_project_that_fails_holds_up_neither_the_others_nor_the_mail(monkeypatch, mailoutbox):
    def sweep(project, *, now, real=patrol.sweep):
        if project.slug == "aaa":
            raise OSError("disk full")
        real(project, now=now)

    create_project(slug="aaa", by="test", now=timezone.now())
    monkeypatch.setattr(patrol, "sweep", sweep)
    result = CliRunner().invoke(cli, ["patrol"])
    assert "aaa: Its patrol failed (OSError: disk full)" in result.stderr
    assert "aaa" not in result.stdout
    assert (result.exit_code, len(mailoutbox)) == (2, 1)
