import pytest


@pytest.fixture
def client(client, project_admin, clock):
    """Signed in as the admin of `project`, who is no superuser."""
    client.force_login(project_admin)
    return client
