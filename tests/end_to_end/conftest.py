import shutil

import pytest

from tests.processes import Installation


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
