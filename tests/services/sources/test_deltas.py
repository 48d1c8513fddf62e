"""A delta leaves what a whole snapshot would, whatever happens to it on the way."""

import json
import os
import random
import shutil
from collections import Counter
from contextlib import suppress
from datetime import timedelta

import msgspec
import pytest
from django.db import connection
from django.db.models import Q
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dashboard.api.sources.snapshots import check_snapshot
from stalework.models import Bead, Change, Project
from stalework.repository import formats
from stalework.repository.cache import Cache
from stalework.repository.edits import Outcome
from stalework.repository.formats.bd import outline, read
from stalework.repository.formats.bd.facts import bead_from_record
from stalework.repository.formats.bd.program import Tracker
from stalework.repository.read import read_repository
from stalework.repository.snapshot import Checkout, Snapshot
from stalework.rules.relations import Relations
from stalework.services import entry
from stalework.services.beads import ingest as bead_ingest
from stalework.services.beads.moves import Move, move_beads
from stalework.services.beads.relations import outdate_relations, refresh_relations
from stalework.services.changes.outcomes import record_outcomes
from stalework.services.sources import sync
from stalework.services.sources.ingest import ingest
from stalework.services.sources.intake import BaseError
from tests.support import bd as real_bd
from tests.support.bd import as_lines, name_a_database, stand_in_for_bd, write_export
from tests.support.work import ago, bead, link

bd_repository = real_bd.bd_repository

BEAD_FIELDS = (
    "key", "title", "status", "assignee", "updated_at", "parents", "blockers", "gone_at", "digest",
    "pending_assignee",
)  # fmt: skip
SOURCE_FIELDS = ("state", "error", "problems", "item_count", "newest_at", "loss_accepted")


@pytest.fixture(autouse=True)
def short_stretches(monkeypatch):
    monkeypatch.setattr(outline, "STRETCH", 1000)
    monkeypatch.setattr("stalework.repository.formats.bd.delta.LATEST", 3)


@pytest.fixture
def parsed(monkeypatch):
    """The ids of the lines that are parsed."""
    ids, convert = [], read.bead_from_record
    monkeypatch.setattr(read, "bead_from_record", lambda r: ids.append(r["id"]) or convert(r))
    return ids


class Export:
    """Lines that change at random, in every way that an export has been seen to."""

    def __init__(self, dice):
        self.dice, self.past, self.made = dice, [], 0
        self.lines = [self.line() for _ in range(24)]

    def line(self, id=None, **fields):
        dice = self.dice
        self.made += not id
        id = id or f"app-{self.made}"
        kinds = dice.sample(["blocks", "parent-child", "blocks"], dice.choice([0, 1, 1, 2]))
        links = [link(id, f"app-{dice.randint(1, self.made + 2)}", kind)[0] for kind in kinds]
        status = dice.choice(["open", "in_progress", "in_progress", "closed"])
        fields = {"title": str(dice.random()), "dependencies": links, "status": status} | fields
        holder, idle = dice.choice(["Amber", "Birch", ""]), f"{dice.choice([0, 0, 0, 1, 90])}m"
        return json.dumps(bead(id, idle, holder, **fields)).encode() + b"\n"

    def change(self):
        dice = self.dice
        if dice.random() < 0.4:  # Someone mends it.
            self.lines = [line for line in self.lines if line.rstrip().endswith(b"}")]
        lines = self.lines
        self.past.append([*lines])
        at = dice.randrange(len(lines))
        id = lines[at].partition(b'"id": "')[2].partition(b'"')[0].decode() or None
        ahead = (timezone.now() + timedelta(minutes=20)).isoformat()
        match dice.choice(["edit"] * 8 + ["add", "delete"] * 3 + ODDITIES):
            case "edit":
                lines[at] = self.line(id)
            case "add":
                lines.insert(dice.choice([at, len(lines)]), self.line())
            case "delete":
                del lines[at]
            case "repeat":
                lines.insert(dice.randrange(len(lines)), dice.choice([lines[at], self.line(id)]))
            case "undate":
                lines[at] = self.line(id, updated_at=None)
            case "postdate":
                lines[at] = self.line(id, updated_at=ahead)
            case "damage":
                lines[at] = lines[at][:60] + b"\n"
            case "litter":
                lines.insert(at, dice.choice([b"{oops\n", b"\n", b"=======\n", b"a\rb\n"]))
            case "shuffle":
                dice.shuffle(lines)
            case "crlf":
                lines[at] = lines[at].rstrip() + b"\r\n"
            case "cut":
                self.lines = [*lines[:at], lines[at][:-9]]
            case "shrink":
                self.lines = lines[: at // 3]
            case "revert":
                self.lines = [*dice.choice(self.past[-5:])]
        text = b"".join(self.lines)
        if len(self.lines) < 15 or not text.endswith(b"\n"):
            self.lines = [*self.past[-1]]  # The next export is whole again.
        return text


ODDITIES = [
    "repeat", "repeat", "undate", "postdate", "damage", "litter", "shuffle", "crlf", "cut",
    "shrink", "revert", "revert",
]  # fmt: skip


def state(project):
    refresh_relations(project, now=timezone.now())
    beads = project.beads.order_by("key").values(*BEAD_FIELDS)
    # Relations are kept only while a bead is active.
    active = beads.present().filter(Q(status="in_progress") | Q(status="open", assignee__gt=""))
    relations = active.values("key", *vars(Relations()))
    return [*project.sources.filter(key="beads").values(*SOURCE_FIELDS), *beads, *relations]


def sent(snapshot):
    snapshot = msgspec.json.decode(msgspec.json.encode(snapshot), type=Snapshot)
    check_snapshot(snapshot)
    return snapshot


def reassign(project, key):
    now = timezone.now()
    move_beads(project, [Move(project.beads.get(key=key), "Cedar", "A test.")], now=now)
    changes = Change.objects.pending().filter(project=project)
    written = [Outcome(change=change.pk, result="written") for change in changes]
    record_outcomes(project, written, now=now, lasting=True)


class KilledError(Exception):
    pass


def kill(*_):
    raise KilledError


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_any_deltas_losses_and_retries_give_the_state_of_whole_syncs(
    world, other_project, tmp_path, monkeypatch, seed
):
    """By turns the seeds are local, pushed, and pushed from git. SEEDS=100 tries more."""
    monkeypatch.setattr(formats, "FORMATS", {"beads": formats.FORMATS["beads"]})
    dice, ours, twin = random.Random(seed), world.project, other_project
    export, tally, late = Export(dice), Counter(), None
    period = timedelta(days=1) if seed % 3 else None

    def deliver(delta, whole):
        options = {"now": timezone.now(), "period": period}
        try:
            doubt = ingest(ours, sent(delta), **options)
            tally[delta.beads.state] += 1
        except BaseError:
            doubt = ingest(ours, whole, **options)
        assert doubt == ingest(twin, whole, **options)
        outdate_relations(twin.pk)

    for step in range(24):
        world.skip("3m")
        root = tmp_path / ("laptop" if dice.random() < 0.05 else "shop")
        write_export(root).write_bytes(export.change())
        delta, whole = read_repository(root, bases=sync.bases(ours)), read_repository(root)
        assert delta.beads.problems == whole.beads.problems
        if seed % 3 == 2:
            branch, age = dice.choice([("main", "0m")] * 6 + [("main", "1h"), ("topic", "0m")])
            delta.checkout = whole.checkout = Checkout(
                branch=branch, default_branch="main", commit="c", committed_at=ago(age)
            )
        match dice.choice(["fine"] * 8 + ["lost", "twice", "late", "killed", "forgotten"]):
            case "lost":
                late = delta, whole
                continue
            case "twice":
                deliver(delta, whole)
            case "late" if late:
                deliver(*late)
            case "killed":
                for project, snapshot in ((ours, delta), (twin, whole)):
                    with monkeypatch.context() as patch:
                        patch.setattr(bead_ingest, "_move_horizon", kill)
                        with suppress(KilledError, BaseError):
                            ingest(project, snapshot, now=timezone.now(), period=period)
            case "forgotten":
                shutil.rmtree(Cache(root).folder, ignore_errors=True)
        deliver(delta, whole)
        assert state(ours) == state(twin), f"step {step}"
        held = ours.beads.present().filter(status="in_progress", pending_assignee=None)
        if dice.random() < 0.3 and (keys := sorted(held.values_list("key", flat=True))):
            key = dice.choice(keys)
            for project in (ours, twin):
                reassign(project, key)
        if dice.random() < 0.3:
            for project in (ours, twin):
                project.sources.failing().update(loss_accepted=True)
    assert tally["changed"] >= 6


def many(count):
    return [bead(f"app-{n}", f"{n + 1}m", status="open", assignee="") for n in range(count)]


def read_here(world):
    return sync.sync_local(world.project, now=timezone.now()).beads


def test_only_changed_lines_are_parsed_and_stored(world, parsed):
    records = many(60)
    world.export(*records)
    read_here(world)
    parsed.clear()
    records[20] = bead("app-20", "0m")
    del records[40]
    world.export(bead("app-new"), *records)
    reading = read_here(world)
    assert parsed == ["app-new", "app-20"]
    assert (reading.delta.gone, reading.count) == (["app-40"], 60)
    assert sorted(Bead.objects.filter(version=2).values_list("key", flat=True)) == [
        "app-20",
        "app-40",
    ]
    assert world.bead("app-40").gone_at


def test_a_change_reaches_its_relatives_without_reading_the_rest(world):
    family = [bead("epic", "2h"), bead("next", dependencies=link("next", "child", "blocks"))]
    child = bead("child", "1h", dependencies=link("child", "epic", "parent-child"))
    world.export(*family, child, *many(20))
    read_here(world)
    assert (world.bead("epic").has_open_children, world.bead("next").blocked_by) == (True, "child")
    world.export(*family, child | {"status": "closed"}, *many(20))
    with CaptureQueriesContext(connection) as queries:
        read_here(world)
    assert (world.bead("epic").has_open_children, world.bead("next").blocked_by) == (False, "")
    graph = [query["sql"] for query in queries if "THEN 'closed'" in query["sql"]]
    assert graph
    assert all('"key" IN' in sql for sql in graph)


def enter(world, *records):
    bead_ingest.store_beads(world.project, [*map(bead_from_record, records)], now=timezone.now())


def push(world, *records):
    write_export(world.root, *records)
    snapshot = sent(read_repository(world.root, bases=sync.bases(world.project)))
    ingest(world.project, snapshot, now=timezone.now(), period=timedelta(days=1))
    return snapshot.beads


def test_a_bead_that_a_newer_entry_kept_out_comes_once_that_is_deleted(world):
    enter(world, bead("twin", "1m"))
    records = [bead("twin", "2h"), *many(5)]
    push(world, *records)
    entry.remove(world.bead("twin"), by="test", now=timezone.now())
    push(world, *records, bead("app-new", "0m"))
    assert world.bead("twin").source
    assert push(world, *records, bead("app-new", "0m", title="Later")).state == "changed"


def test_a_bead_that_gets_its_first_holder_gets_its_relations(world):
    waiter = bead("next", status="open", assignee="", dependencies=link("next", "first", "blocks"))
    enter(world, bead("first"), waiter)
    reassign(world.project, "next")
    assert world.bead("next").blocked_by == "first"


def test_a_chain_too_long_to_follow_is_worked_out_afresh(world):
    chain = [bead(f"c{n}", dependencies=link(f"c{n}", f"c{n - 1}", "blocks")) for n in range(70)]
    world.export(*chain)
    read_here(world)
    world.export(*chain[:-1], chain[-1] | {"status": "closed"})
    read_here(world)
    assert world.bead("c0").holds_up == 68
    assert not Project.objects.get().relations_outdated


@pytest.mark.parametrize("harm", ["damaged", "unwritable"])
def test_without_its_cache_an_export_is_read_whole(world, monkeypatch, tmp_path, harm):
    monkeypatch.setenv("STALEWORK_HOME", str(tmp_path))
    if harm == "unwritable":
        Cache(world.root).folder.touch()
    world.export(*many(5))
    read_here(world)
    for path in tmp_path.glob("read-cache/*"):
        path.write_bytes(path.read_bytes().replace(b"app-4", b"app-3"))
    world.export(*many(4))
    assert read_here(world).state == "read"
    assert world.bead("app-4").gone_at


def test_the_cache_keeps_few_reads_but_always_the_base(world):
    world.export(*many(3))
    read_here(world)
    for count in range(4, 10):
        world.export(*many(count))
        assert sync.read_local(world.project).beads.state == "changed"
    cache = Cache(world.root)
    assert len([*cache.folder.glob(f"{cache.prefix}*")]) == 3


def test_an_export_that_is_rewritten_during_the_read_is_read_again(world, monkeypatch):
    world.export(*many(60))
    read_here(world)
    world.export(bead("app-new"), *many(60))
    lines = outline.Stretch.lines

    def rewritten(*arguments):
        write_export(world.root, *many(62)[::-1])
        return lines(*arguments)

    monkeypatch.setattr(outline.Stretch, "lines", rewritten)
    reading = read_here(world)
    assert (reading.count, reading.digest, reading.problems) == (62, "", [])


def test_a_database_gives_deltas_until_its_categories_change(world, monkeypatch, tmp_path):
    exported, categories = tmp_path / "exported", {"review": "wip"}
    stand_in_for_bd(monkeypatch, tmp_path, f"print(open({str(exported)!r}).read(), end='')")
    monkeypatch.setattr(Tracker, "categories", lambda _: categories)
    name_a_database(world.root)
    world.watch()
    found = []
    for count, category in ((1, "wip"), (2, "wip"), (1, "wip"), (1, "done")):
        exported.write_bytes(as_lines(bead("custom", status="review"), *many(count)))
        categories["review"] = category
        found.append((read_here(world).state, world.bead("custom").category))
    assert found == [("read", "wip"), ("changed", "wip"), ("changed", "wip"), ("read", "done")]
    assert world.bead("app-1").gone_at


@pytest.mark.slow
@pytest.mark.parametrize("bd_repository", [real_bd.REAL], indirect=True)
def test_a_comment_and_a_deletion_in_bd_come_as_a_delta(world, bd_repository):
    held, deleted, _ = bd_repository.add(1, holder="Amber"), *map(bd_repository.add, (2, 3))
    world.project.path = str(bd_repository.root)
    world.project.save()
    read_here(world)
    bd_repository.comment(held, "Amber", "Still at it.")
    bd_repository.run("delete", "--force", deleted)
    reading = read_here(world)
    assert ([each.id for each in reading.items], reading.delta.gone) == ([held], [deleted])
    assert world.bead(held).commented_at
    assert world.bead(deleted).gone_at
