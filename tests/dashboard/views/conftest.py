import pytest

from tests.support.bead_pages import HTMX
from tests.support.goals import model_server


@pytest.fixture
def panel(client, reviewer, clock):
    client.force_login(reviewer)
    return lambda item: client.get(f"/{item.kind}s/{item.pk}/", headers=HTMX).text


@pytest.fixture
def lead(client, reviewer):
    client.force_login(reviewer)
    return client


@pytest.fixture
def model(monkeypatch, settings):
    with model_server(monkeypatch, settings) as server:
        yield server


@pytest.fixture
def admin(client, project_admin):
    client.force_login(project_admin)
    return client
