"""What 0.1.0 stored, with its workers stopped in the middle of things, opens and goes on."""

import json
import sqlite3
from contextlib import closing, contextmanager

import pytest

from tests.end_to_end import shop
from tests.fixtures.make_database import REASON
from tests.fixtures.record_0_1_0 import KEPT, SECRET_KEY
from tests.support.checkout import INDEX_PATH, Checkout
from tests.support.processes import wait_until

pytestmark = pytest.mark.end_to_end

IN_FILES = "action IN ('accept', 'answer')"
QUEUED = """
from django_q.models import OrmQ
print(*sorted(getattr(row.args()[0], "name", None) or row.func() for row in OrmQ.objects.all()))
"""


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path / "shop")
    for path, text in json.loads((KEPT / "repository.json").read_text()).items():
        checkout.put(path, text)
    return checkout


def unpack(name, file, checkout):
    """Make the recorded file again, and give the ids in each of Stalework's tables."""
    dump = (KEPT / name).read_text(encoding="utf-8").replace("/example/shop", str(checkout.root))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(dump)
        ours = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'stalework_%'"
        return {
            table: set(database.execute(f"SELECT id FROM {table}"))
            for (table,) in database.execute(ours).fetchall()
        }


def assert_whole(installation, rows):
    for table, ids in rows.items():
        assert ids <= set(installation.sql(f"SELECT id FROM {table}")), table
    assert installation.sql("SELECT reason FROM stalework_knowngap") == [(REASON,)]
    assert shop.states(installation, "change", IN_FILES) == ["pending", "pending"]


def assert_written(checkout):
    assert shop.markers(checkout) == 1
    assert "Five tries" in checkout.text(INDEX_PATH)


def assert_work_goes_on(installation, checkout, smtp):
    worker = installation.start("worker", env={"STALEWORK_EMAIL_URL": smtp.url})
    wait_until(lambda: shop.states(installation, "change", IN_FILES) == ["applied", "applied"])
    wait_until(lambda: "queued" not in shop.states(installation, "consultation"))
    wait_until(lambda: not installation.sql("SELECT id FROM django_q_ormq"), "the queues to drain")
    assert_written(checkout)
    assert smtp.wait_for(1)[0]["To"] == shop.LEAD
    assert worker.stop() == 0
    assert "ERROR" not in worker.output
    assert not installation.sql("SELECT result FROM django_q_task WHERE NOT success")


@pytest.fixture
def old(install, checkout):
    installation = install("old", fresh=True)
    installation.home.mkdir()
    (installation.home / "secret_key").write_text(SECRET_KEY)
    installation.rows = unpack("home.sql", installation.home / "stalework.sqlite3", checkout)
    return installation


def test_a_home_opens_whole_and_its_work_goes_on(old, checkout, smtp):
    queued = old.run("manage", "shell", "-v0", "-c", QUEUED).stdout.split()

    assert queued == [
        "consult-2", "deliver", "patrol-1", "prune", "stalework.tasks.patrol", "write_back-1",
    ]  # fmt: skip
    assert_whole(old, old.rows)
    assert_work_goes_on(old, checkout, smtp)


@contextmanager
def qcluster(installation, name):
    """Having no supervisor, it leaves its workers behind unless it is asked to stop."""
    cluster = installation.start("manage", "qcluster", env={"Q_CLUSTER_NAME": name})
    try:
        yield
    finally:
        cluster.stop()


def test_queued_tasks_and_schedules_run_in_a_qcluster_started_by_hand(old, checkout, smtp):
    """It has no dispatcher, so all that happens comes from what was stored."""
    old.env["STALEWORK_EMAIL_URL"] = smtp.url
    recorded = shop.last_patrol(old)

    with qcluster(old, "errands"):
        wait_until(lambda: not old.sql("SELECT id FROM django_q_ormq WHERE key = 'errands'"))
    assert_written(checkout)
    assert smtp.to(shop.LEAD)
    assert "queued" not in shop.states(old, "consultation")

    with qcluster(old, "stalework"):
        wait_until(lambda: not old.sql("SELECT id FROM django_q_ormq"), "the queue to drain")
        queued = shop.last_patrol(old)
        assert queued != recorded
        old.sql("UPDATE stalework_project SET next_patrol_at = created_at")
        old.sql("UPDATE django_q_schedule SET next_run = '2026-03-02 12:10:00'")
        shop.wait_for_patrol(old, after=queued)
    assert not old.sql("SELECT result FROM django_q_task WHERE NOT success")


@pytest.mark.parametrize(
    ("made_on", "restored_on"),
    [("sqlite", "sqlite"), ("postgresql", "sqlite"), ("postgresql", "postgresql")],
)
def test_a_backup_restores_whole_and_its_work_goes_on(
    request, checkout, smtp, made_on, restored_on
):
    env = {}
    if restored_on == "postgresql":
        env["STALEWORK_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    new = request.getfixturevalue("stalework")
    new.env |= env
    rows = unpack(f"{made_on}-backup.sql", file := new.folder / "backup", checkout)

    new.run("restore", file)

    assert (new.home / "secret_key").read_text() == SECRET_KEY
    assert_whole(new, rows)
    assert_work_goes_on(new, checkout, smtp)


CARELESS_MIGRATION = """
import pathlib
from django.db.models.signals import post_migrate
from stalework.backups.files import load
def rename(apps, **_):
    apps.get_model("stalework", "Project").objects.update(name="Migrated")
post_migrate.connect(rename)
load(pathlib.Path("backup"))
"""


def test_a_migration_that_names_no_database_changes_the_backup(stalework, checkout):
    unpack("sqlite-backup.sql", stalework.folder / "backup", checkout)
    stalework.run("manage", "shell", "-c", CARELESS_MIGRATION)
    assert stalework.sql("SELECT name FROM stalework_project") == [("Migrated",)]
