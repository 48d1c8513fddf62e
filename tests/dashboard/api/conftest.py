import pytest

from tests.support.api_client import api_client


@pytest.fixture
def api(project, clock):
    return api_client(project, "reviewer")


@pytest.fixture
def agent_api(project, clock):
    return api_client(project, "agent")
