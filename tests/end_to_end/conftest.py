import shutil

import pytest

from tests.support.bd import bd_repository  # noqa: F401
from tests.support.processes import Installation
from tests.support.servers import Redis, postgres_server, running
from tests.support.smtp import smtp  # noqa: F401


@pytest.fixture(scope="session")
def migrated_database(tmp_path_factory):
    """Migrating takes seconds, so it is done once."""
    installation = Installation(tmp_path_factory.mktemp("migrated"))
    installation.run("manage", "clearsessions")
    return installation.home / "stalework.sqlite3"


@pytest.fixture
def install(tmp_path, migrated_database):
    """Makes installations, and ends what they started. A `fresh` one has no home yet."""
    made = []

    def make(name, *, fresh=False, **options):
        made.append(installation := Installation(tmp_path / name, **options))
        if not fresh:
            installation.home.mkdir(mode=0o700)
            shutil.copy(migrated_database, installation.home)
        return installation

    yield make
    for installation in made:
        installation.close()


@pytest.fixture
def stalework(install):
    return install("installation")


@pytest.fixture
def postgres():
    """Ask for it before `stalework` or `install`, so that it stops after they do."""
    with postgres_server() as server:
        yield server


@pytest.fixture
def redis(tmp_path):
    with running(Redis(tmp_path)) as server:
        yield server
