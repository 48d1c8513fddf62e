import msgspec
import pytest

from stalework.repository.read import read_repository
from stalework.repository.remote import Push
from tests.support.api_client import api_client
from tests.support.shop import shop_checkout


@pytest.fixture
def api(project, clock):
    return api_client(project, "reviewer")


@pytest.fixture
def agent_api(project, clock):
    return api_client(project, "agent")


@pytest.fixture
def push(tmp_path, clock):
    snapshot = read_repository(shop_checkout(tmp_path).root)
    return msgspec.json.decode(msgspec.json.encode(Push(snapshot=snapshot)))
