import json
import shutil
import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from tests.support.processes import CHECKOUT, Installation

pytestmark = pytest.mark.end_to_end

FILL = """
import pathlib
from tests.fixtures.make_database import connect_agent, fill
fill(pathlib.Path.cwd())
connect_agent()
"""
EVERYTHING = """
import json
from django.apps import apps
from django.conf import settings
rows = {
    model._meta.label: list(model._base_manager.order_by("pk").values())
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_label != "django_q"
}
print(json.dumps(rows | {"key": settings.SECRET_KEY}, default=str))
"""


def everything(installation):
    return json.loads(installation.run("manage", "shell", "-v0", "-c", EVERYTHING).stdout)


@pytest.fixture(scope="module")
def original(tmp_path_factory, migrated_database):
    """An installation in use, and its backup as `original.backup`."""
    stalework = Installation(tmp_path_factory.mktemp("original"))
    stalework.home.mkdir()
    shutil.copy(migrated_database, stalework.home)
    stalework.run("manage", "shell", "-c", FILL, env={"PYTHONPATH": CHECKOUT})
    stalework.backup = stalework.folder / "monday #1?.backup"
    stalework.run("backup", stalework.backup)
    return stalework


def test_everything_survives_the_trip_to_postgresql_and_back(postgres, original, install):
    expected = everything(original)
    assert not [name for name in expected if name.startswith("stalework") and not expected[name]
                if not name.startswith("stalework.User_")]  # fmt: skip
    assert stat.S_IMODE(original.backup.stat().st_mode) == 0o600
    team, laptop = install("team", fresh=True), install("laptop")
    team.env["STALEWORK_DATABASE_URL"] = postgres.new_database()

    team.run("restore", original.backup)
    team.run("backup", team.folder / "tuesday")
    laptop.run("restore", team.folder / "tuesday")

    assert everything(team) == expected
    assert everything(laptop) == expected
    team.run("project", "add", "mobile")
    assert team.sql("SELECT id FROM stalework_project ORDER BY id") == [(1,), (2,)]


def test_a_backup_is_of_one_moment_while_others_write(original, install):
    busy, done = install("busy"), threading.Event()
    shutil.copy(original.backup, file := busy.folder / "backup")
    busy.run("restore", file)
    busy.sql("UPDATE stalework_project SET revision = 1")
    busy.sql("UPDATE stalework_bead SET version = 1")

    def write():
        with closing(sqlite3.connect(busy.home / "stalework.sqlite3", timeout=60)) as database:
            while not done.wait(0.002):
                with database:
                    database.execute("UPDATE stalework_project SET revision = revision + 1")
                    database.execute("UPDATE stalework_bead SET version = version + 1")

    (writer := threading.Thread(target=write)).start()
    try:
        busy.run("backup", file)
    finally:
        done.set()
        writer.join()

    with closing(sqlite3.connect(file)) as saved:
        both = "SELECT revision FROM stalework_project UNION SELECT version FROM stalework_bead"
        ((moment,),) = saved.execute(both).fetchall()
    assert moment > 1


def refusal(installation, *arguments):
    result = installation.run(*arguments, check=False)
    assert result.returncode == 2
    return result.stderr


def test_a_restore_never_overwrites(original):
    assert "never overwrites" in refusal(original, "restore", original.backup)


def test_a_backup_that_was_cut_short_restores_nothing(original, stalework):
    whole = original.backup.read_bytes()
    (half := stalework.folder / "half").write_bytes(whole[: len(whole) // 2])
    assert "not a whole Stalework backup" in refusal(stalework, "restore", half)
    assert not stalework.sql("SELECT id FROM stalework_project")


def test_a_backup_replaces_nothing_but_a_backup(original):
    assert "is not a backup" in refusal(original, "backup", original.home / "stalework.sqlite3")


def test_the_wrong_home_is_not_backed_up(original, stalework):
    before = original.backup.read_bytes()
    for file in (original.backup, stalework.folder / "new"):
        assert "database is empty" in refusal(stalework, "backup", file)
    assert not (stalework.folder / "new").exists()
    assert original.backup.read_bytes() == before
