import pytest

from tests.support.laptops import Laptop


@pytest.fixture
def laptop(agent_api):
    return Laptop(agent_api, allow=["stop", "resume", "start", "approve"]).begin()
