import pytest


@pytest.fixture
def client(client, reviewer, clock):
    """Signed in as a reviewer, with the clock standing still."""
    client.force_login(reviewer)
    return client
