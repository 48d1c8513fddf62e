import shutil
import time

import pytest
import watchfiles

from stalework.repository import lookout as module
from stalework.repository.formats.base import Visit
from stalework.repository.lookout import Lookout
from tests.support.bd import BdRepository, install_newer_bd
from tests.support.checkout import GOAL_PATH, INDEX_PATH, SPEC, SPEC_PATH


class Watching:
    """The events are real, and the seconds between looks are made up."""

    def __init__(self, root):
        self.root, self.now, self.lookout = root, 0, Lookout()
        self.lookout.follow({"shop": Visit(root)})
        assert self.lookout.changed(0) == {"shop"}

    def put(self, path, text="changed"):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def step(self):
        time.sleep(0.005)
        self.now += 1
        return bool(self.lookout.changed(self.now))

    def reads(self, steps=20):
        return sum(self.step() for _ in range(steps))


@pytest.fixture
def watch(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "LOOKING_SHARE", 1)
    (root := tmp_path / "sh[o]p").mkdir()
    for path in (SPEC_PATH, f"app/{SPEC_PATH}", "node_modules/a/specs/1/spec.md", "src/deep/a.py"):
        (root / path).parent.mkdir(parents=True)
        (root / path).write_text(SPEC)
    watching = Watching(root)
    assert not watching.reads(2)
    yield watching
    watching.lookout.close()


@pytest.mark.parametrize(
    "path",
    [
        SPEC_PATH, INDEX_PATH, GOAL_PATH, f"app/{SPEC_PATH}", "specs/002-new/spec.md",
        "stalework.yaml", ".beads/issues.jsonl", "scripts/ralph/prd.json", ".planning/STATE.md",
        "openspec/changes/a/proposal.md", "_bmad-output/plans/prd.md",
    ],
)  # fmt: skip
def test_a_file_that_arrives_or_changes_calls_for_one_read(watch, path):
    watch.put(path)
    assert watch.reads() == 1
    watch.put(path, "changed again")
    assert watch.reads() == 1


def test_other_files_call_for_none_and_their_trees_are_not_watched(watch):
    for path in ("build.log", "src/main.py", "specs/001-login/mock.png"):
        watch.put(path)
    assert not watch.reads()
    assert not [each for each in watch.lookout._watched if each.endswith(("_modules", "/deep"))]


def test_a_file_is_left_to_settle_but_not_for_ever(watch):
    told = []
    for number in range(12):
        watch.put(SPEC_PATH, "x" * number)
        time.sleep(0.01)
        told.append(watch.step())
    assert not any(told[:2])
    assert 2 <= sum(told) <= 4


@pytest.mark.parametrize("folder", ["specs", "."])
@pytest.mark.parametrize("is_missed", [True, False])
def test_a_folder_that_vanishes_is_watched_again_when_it_is_back(watch, folder, is_missed):
    shutil.rmtree(watch.root / folder)
    if is_missed:
        assert watch.reads() == 1
    for text in ("back", "changed"):
        watch.put(SPEC_PATH, text)
        assert watch.reads() == 1


def test_a_checkout_that_is_no_longer_followed_is_let_go(watch):
    watch.lookout.follow({})
    watch.put(SPEC_PATH)
    assert not watch.reads()
    assert not watch.lookout._watched


def test_at_the_systems_limit_it_says_so_once_and_polls(tmp_path, monkeypatch, caplog):
    def refuse(*paths, **options):
        raise OSError("OS file watch limit reached")
        yield

    monkeypatch.setattr(watchfiles, "watch", refuse)
    watch = Watching(tmp_path)
    watch.reads(2)
    watch.put(SPEC_PATH)
    assert watch.reads(10) == 1
    assert caplog.text.count("raise fs.inotify.max_user_watches") == 1


def test_a_write_to_a_database_calls_for_a_read_and_opening_it_does_not(tmp_path, monkeypatch):
    install_newer_bd(monkeypatch, tmp_path)
    repository = BdRepository.create(tmp_path / "repository", "1.3", "--mode=embedded")
    bead = repository.add()
    watch = Watching(repository.root)
    [journal] = repository.root.glob(".beads/*/*/.dolt/noms/v*")

    repository.show(bead)
    journal.write_bytes(journal.read_bytes())
    journal.with_name("journal.idx").write_text("rebuilt")
    assert not watch.reads()

    repository.comment(bead, "Ash", "Still at it")
    assert watch.reads() == 1
