import pytest

from tests.support.goals import model_server


@pytest.fixture
def model(monkeypatch, settings):
    with model_server(monkeypatch, settings) as server:
        yield server
