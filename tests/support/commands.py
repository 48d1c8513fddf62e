"""Runs commands in this process, on the test's database or through a live server."""

import shlex

import pytest
from click.testing import CliRunner

from stalework.cli.main import cli
from tests.support.api_client import api_client


def run(command):
    return CliRunner().invoke(cli, shlex.split(command), catch_exceptions=False)


@pytest.fixture
def local(transactional_db):
    """A request closes its connection, which a test inside one transaction would not survive."""


@pytest.fixture
def remote(live_server, project, monkeypatch):
    monkeypatch.setenv("STALEWORK_URL", live_server.url)
    monkeypatch.setenv("STALEWORK_TOKEN", api_client(project, "agent").secret)


@pytest.fixture(params=["local", "remote"])
def either(request, transactional_db, project):
    """The test runs once with each transport."""
    request.getfixturevalue(request.param)
    return request.param
