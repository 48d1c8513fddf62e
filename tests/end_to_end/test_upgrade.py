import sqlite3
from contextlib import closing

import pytest

from tests.fixtures.make_database import KEPT, LEAD, REASON

pytestmark = pytest.mark.end_to_end

RECORDS = ("user", "gap", "goal", "bead", "change", "event", "knowngap", "consultation")
BROWSE = f"""
from django.test import Client
client = Client(headers={{"host": "localhost"}})
client.force_login(User.objects.get(email={LEAD!r}))
[change.edit for change in Change.objects.all()]
pages = "/ /gaps/ /goals/ /beads/ /agents/ /known-gaps/ /consultations/ /insights/ /projects/"
print({{client.get(page).status_code for page in pages.split()}})
"""
PREVIEW = """
from stalework.repository.preview import preview
print({bool(preview(change.edit)) for change in Change.objects.all()})
"""


def test_a_database_is_kept():
    assert list(KEPT.glob("*.sql")), "run `python -m tests.fixtures.make_database`"


@pytest.mark.parametrize("kept", sorted(KEPT.glob("*.sql")), ids=lambda file: file.stem)
def test_the_database_of_every_release_opens(install, kept):
    stalework = install("old", fresh=True)
    stalework.home.mkdir()
    with closing(sqlite3.connect(stalework.home / "stalework.sqlite3")) as database:
        database.executescript(kept.read_text(encoding="utf-8"))

    def records():
        return [stalework.sql(f"SELECT id FROM stalework_{table} ORDER BY id") for table in RECORDS]

    before = records()

    assert stalework.run("manage", "shell", "-v0", "-c", BROWSE).stdout == "{200}\n"

    assert records() == before
    assert stalework.sql("SELECT reason FROM stalework_knowngap") == [(REASON,)]


def test_the_sources_of_the_first_release_keep_their_keys_and_get_their_kinds(install):
    stalework = install("old", fresh=True)
    stalework.home.mkdir()
    with closing(sqlite3.connect(stalework.home / "stalework.sqlite3")) as database:
        database.executescript((KEPT / "0.1.0.sql").read_text(encoding="utf-8"))
    kept = "SELECT id, key, origin, state, item_count FROM stalework_source ORDER BY id"
    before = stalework.sql(kept)

    shown = stalework.run("manage", "shell", "-v0", "-c", PREVIEW).stdout

    assert stalework.sql(kept) == before
    parts = stalework.sql("SELECT part FROM stalework_source ORDER BY id")
    assert parts == [("repository",), ("beads",), ("specs",), ("goals",)]
    assert shown == "{True}\n"


def test_sqlite_is_copied_before_it_is_migrated(stalework, install):
    stalework.run("project", "add", "shop")
    stalework.run("manage", "migrate", "sessions", "zero")

    result = stalework.run("manage", "clearsessions")

    (copy,) = stalework.home.glob("*.before-upgrade-*")
    assert str(copy) in result.stderr
    with closing(sqlite3.connect(copy)) as old:
        assert not old.execute("SELECT 1 FROM django_migrations WHERE app = 'sessions'").fetchall()
    other = install("other")
    assert "no secret key" in other.run("restore", copy).stderr
    assert other.sql("SELECT slug FROM stalework_project") == [("shop",)]


def test_the_database_of_a_newer_version_is_refused(stalework):
    stalework.sql(
        "INSERT INTO django_migrations (app, name, applied) "
        "VALUES ('stalework', '9999_future', '2099-01-01')"
    )
    result = stalework.run("project", "add", "shop", check=False)
    assert result.returncode == 2
    assert "A newer Stalework" in result.stderr
