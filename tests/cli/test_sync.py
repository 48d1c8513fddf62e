import gzip
import json
import shutil
from datetime import timedelta

import httpx
import pytest
from django.utils import timezone

from stalework.cli.connection import Connection
from stalework.models import Bead, Change, Project
from stalework.repository import delivery
from stalework.repository.edits import Outcome
from stalework.repository.formats.bd.format import Bd
from stalework.repository.lookout import Lookout
from stalework.services.sources import sync as serving
from tests.support.api_client import api_client, bead_record, ids
from tests.support.bd import write_export
from tests.support.checkout import SPEC_PATH
from tests.support.commands import either, local, remote, run  # noqa: F401
from tests.support.processes import free_port
from tests.support.shop import ACCEPT, ACCEPTANCE, EXPORT_PATH, shop_checkout


@pytest.fixture
def shop(tmp_path, time_machine):
    """The clock is moved on, since a file that has only just changed has no fingerprint."""
    checkout = shop_checkout(tmp_path)
    time_machine.move_to(timezone.now() + timedelta(minutes=1))
    return checkout


@pytest.fixture
def pauses(monkeypatch):
    """Stands in for the sleeps of --watch: each runs the next of `steps`, then Ctrl-C."""

    class Pauses:
        def __init__(self):
            self.steps, self.seconds = [], []

        def sleep(self, seconds):
            self.seconds.append(seconds)
            if not self.steps:
                raise KeyboardInterrupt
            self.steps.pop(0)()

    monkeypatch.setattr(Lookout, "wait", (pauses := Pauses()).sleep)
    return pauses


def nothing():
    pass


@pytest.mark.usefixtures("either")
class TestWithEitherTransport:
    def test_it_says_what_it_read_and_then_that_nothing_changed(self, shop, project):
        first, second = run(f"sync {shop.root}"), run(f"sync {shop.root}")
        assert (first.exit_code, first.stderr) == (0, "")
        assert first.stdout.startswith("Synced shop: 1 bead, 1 spec, 1 goal.")
        assert "beads unchanged" in second.stdout
        assert ids(api_client(project).get("beads/", stale="30m")) == ["app-1"]

    def test_a_bad_line_is_named_every_time_and_loses_nothing_else(self, shop):
        shop.put(EXPORT_PATH, "{oops\n" + shop.text(EXPORT_PATH))
        for _ in range(2):
            result = run(f"sync {shop.root}")
            assert result.exit_code == 2
            assert result.stderr.count(f"{EXPORT_PATH}:1: ") == 1
        assert Bead.objects.count() == 1

    def test_an_export_that_is_suddenly_empty_is_an_error(self, shop):
        run(f"sync {shop.root}")
        shop.put(EXPORT_PATH, "")
        result = run(f"sync {shop.root}")
        assert result.exit_code == 2
        assert "on hold" in result.stderr
        assert Bead.objects.get().gone_at is None

    def test_an_empty_folder_says_what_was_looked_for(self, tmp_path):
        result = run(f"sync {tmp_path} --project shop")
        assert result.exit_code == 0
        assert ".beads" in result.stderr.partition("Looked for:")[2]

    def test_a_decision_is_written_only_with_write(self, shop, project):
        run(f"sync {shop.root}")
        api_client(project).post(ACCEPT, ACCEPTANCE)
        before = shop.files()
        assert "Write-back is off" in run(f"sync {shop.root}").stdout
        assert shop.files() == before
        run(f"sync {shop.root} --write")
        assert "[KNOWN GAP" in shop.text(SPEC_PATH)
        run(f"sync {shop.root} --write")
        assert Change.objects.get(action="accept").state == "applied"

    def test_a_bd_that_hangs_is_tried_once_and_the_rest_say_why(self, shop, project, monkeypatch):
        shop.put(EXPORT_PATH, "\n".join(json.dumps(bead_record(f"app-{n}")) for n in (1, 2, 3)))
        run(f"sync {shop.root}")
        api_client(project).post("reassignments/", {"agent": "PinkHill", "assignee": ""})
        monkeypatch.setattr(delivery, "HANGING_SECONDS", -1)
        monkeypatch.setattr(Bd, "apply", lambda *_, **__: ("waiting", "No answer"))
        assert (
            f"2 changes waiting. {delivery.TRACKER_HANGS}"
            in run(f"sync {shop.root} --write").stdout
        )
        moves = Change.objects.filter(action="reassign", state="pending").order_by("pk")
        assert [move.reason for move in moves] == ["No answer", *[delivery.TRACKER_HANGS] * 2]

    def test_watching_reports_only_rounds_with_news(self, shop, pauses):
        pauses.steps = [nothing, lambda: shop.change(EXPORT_PATH, "PinkHill", "BlueLake")]
        result = run(f"sync {shop.root} --watch")
        assert (result.exit_code, pauses.seconds) == (130, [300, 300, 300])
        assert result.stdout.count("Synced") == 2
        assert Bead.objects.get().assignee == "BlueLake"


@pytest.mark.usefixtures("local")
@pytest.mark.parametrize(
    ("name", "slug"), [("My App.v2", "my-app-v2"), ("Café -- x_", "cafe-x"), ("日本", "project")]
)
def test_a_project_is_named_after_its_folder(tmp_path, name, slug):
    (folder := tmp_path / name).mkdir()
    run(f"sync '{folder}'")
    assert Project.objects.get().slug == slug


@pytest.mark.usefixtures("local")
@pytest.mark.parametrize("arguments", ["{}/missing", "{} --project 'a b'", "{} --every 5s"])
def test_a_wrong_call_registers_nothing(tmp_path, arguments):
    assert run(f"sync {arguments.format(tmp_path)}").exit_code == 2
    assert not Project.objects.exists()


@pytest.mark.usefixtures("remote")
class TestAgainstAServer:
    def test_an_unchanged_repository_costs_one_small_upload(self, shop, monkeypatch):
        run(f"sync {shop.root}")
        sent, send = [], httpx.Client.send
        monkeypatch.setattr(
            httpx.Client, "send", lambda c, r, **o: sent.append(r) or send(c, r, **o)
        )
        run(f"sync {shop.root}")
        (body,) = (request.content for request in sent if request.content)
        assert len(body) < 600
        assert b"items" not in gzip.decompress(body)

    @pytest.fixture
    def uploads(self, shop, monkeypatch):
        """The readings of beads that are pushed after a first sync of 300."""
        write_export(shop.root, *(bead_record(f"app-{n}", status="open") for n in range(300)))
        run(f"sync {shop.root}")
        readings, upload = [], Connection.upload

        def noting(connection, path, body):
            readings.append(body.snapshot.beads)
            return upload(connection, path, body)

        monkeypatch.setattr(Connection, "upload", noting)
        shop.change(EXPORT_PATH, '"app-7"', '"app-new"')
        return readings

    def test_only_the_beads_that_changed_are_sent(self, shop, uploads):
        assert "300 beads" in run(f"sync {shop.root}").stdout
        (reading,) = uploads
        assert ([bead.id for bead in reading.items], reading.delta.gone) == (["app-new"], ["app-7"])
        assert Bead.objects.exclude(gone_at=None).get().key == "app-7"

    def test_a_clone_with_the_same_beads_sends_none(self, shop, uploads, tmp_path):
        run(f"sync {shop.root}")
        run(f"sync {shutil.copytree(shop.root, tmp_path / 'job')} --project shop")
        assert (uploads[-1].state, uploads[-1].items) == ("changed", [])

    def test_a_delta_that_was_overtaken_is_followed_by_the_whole(self, shop, uploads, monkeypatch):
        bases = serving.bases

        def overtaken(project):
            found = bases(project)
            project.sources.update(digest="another")
            return found

        monkeypatch.setattr(serving, "bases", overtaken)
        assert run(f"sync {shop.root}").exit_code == 0
        assert [len(reading.items) for reading in uploads] == [1, 300]
        assert Bead.objects.exclude(gone_at=None).get().key == "app-7"

    def test_a_throwaway_checkout_does_not_swallow_a_decision(self, shop, project, tmp_path):
        run(f"sync {shop.root}")
        api_client(project).post(ACCEPT, ACCEPTANCE)
        run(f"sync {shop_checkout(tmp_path / 'job').root} --write")
        assert Change.objects.get(action="accept").state == "pending"
        run(f"sync {shop.root} --write")
        assert "[KNOWN GAP" in shop.text(SPEC_PATH)

    def test_a_reassignment_taken_back_during_a_round_is_not_made(self, shop, project, monkeypatch):
        run(f"sync {shop.root}")
        api = api_client(project)
        (result,) = api.post("reassignments/", {"beads": ["app-1"], "assignee": ""}).json()[
            "results"
        ]
        applied = []

        def apply_slowly(round_, orders):
            api.post(f"changes/{result['change']}/cancel/")
            applied.extend(order.change for order in orders)
            return [Outcome(change=order.change, result="waiting") for order in orders]

        monkeypatch.setattr(delivery, "apply_orders", apply_slowly)
        assert run(f"sync {shop.root} --write").exit_code == 0
        assert result["change"] not in applied

    def test_watching_ends_when_the_token_is_revoked(self, shop, project, pauses):
        pauses.steps = [lambda: project.tokens.update(revoked_at=timezone.now())]
        result = run(f"sync {shop.root} --watch --every 10s")
        assert (result.exit_code, pauses.seconds) == (2, [10])


def test_watching_backs_off_while_the_server_is_away(tmp_path, pauses, monkeypatch):
    monkeypatch.setenv("STALEWORK_URL", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("STALEWORK_TOKEN", "sw_x")
    assert run(f"sync {tmp_path}").exit_code == 2
    pauses.steps = [nothing] * 6
    assert "Trying again in 2s" in run(f"sync {tmp_path} --watch").stderr
    assert pauses.seconds == [2, 4, 8, 16, 32, 60, 60]
