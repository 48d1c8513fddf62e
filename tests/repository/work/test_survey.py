from datetime import UTC, datetime

import pytest

from stalework.repository import files, git
from stalework.repository.formats.spec_kit.read import read_specs
from stalework.repository.read import read_repository
from stalework.repository.verdicts import bead_evidence, bead_verdicts
from stalework.repository.work.evidence import Evidence, with_sighting
from stalework.repository.work.facts import Commit, Sighting, Sought, Uncommitted
from stalework.repository.work.survey import survey
from stalework.rules.policy import Policy
from stalework.rules.work import Work
from tests.support.bd import record, write_export
from tests.support.git import Repository

NOW = datetime(2026, 1, 3, 12, tzinfo=UTC)
EXPECTED = {
    "named": ("landed", "close"),
    "pull": ("landed", "close"),
    "ref": ("landed", "close"),
    "merged": ("landed", "close"),
    "forwarded": ("landed", "close"),
    "squashed": ("landed", "close"),
    "listed": ("landed", "close"),
    "late": ("landed", "close"),
    "continued": ("landed", None),
    "parent": ("landed", None),
    "retaken": ("landed", None),
    "pushed": ("pushed", None),
    "ahead": ("committed", None),
    "detached": ("committed", None),
    "dirty": ("uncommitted", None),
    "reverted": ("none", None),
    "passing": ("none", None),
    "fresh": ("none", "release"),
    "claimed": ("none", "release"),
    "name": ("none", "release"),
    "unmerged": ("none", "release"),
    "regression": ("none", None),
}


def at(hour):
    return f"2026-01-02T{hour:02}:00:00Z"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """A bead for each way in which work can stand, on a default branch of an unusual name."""
    top = tmp_path_factory.mktemp("work")
    main = Repository.start(top / "shop", branch="release")
    main.commit("An old feature (#3)", at="2025-06-01T00:00:00Z")
    main.publish(top / "origin.git")

    def branch(name, *messages, hour=1):
        tree = main.worktree(top / f"tree{len([*top.iterdir()])}", name)
        for message in messages:
            tree.commit(message, f"{name}.py", at=at(hour))
        return tree

    main.hashes = [main.commit(f"Export, part {n} (app-named)", at=at(n)) for n in (1, 2)][::-1]
    main.commit("Claim app-claimed", ".beads/notes", at=at(2))
    main.commit("Faster search (#41)", at=at(2))
    main.commit("Faster lists (#42)\n\n- app-passing\n- app-9", at=at(2))
    main.commit("Begin app-parent and app-retaken", at=at(2))
    main.commit("Try (app-reverted)", at=at(2))
    main.git("revert", "--no-edit", "HEAD", at=at(2))
    branch("app-forwarded", "Forward", hour=3)
    main.git("merge", "-q", "--ff-only", "app-forwarded")
    branch("fix/app-squashed", "One", "Two", hour=3)
    main.git("merge", "-q", "--squash", "fix/app-squashed")
    main.git("commit", "-qm", "Both", at=at(4))
    branch("app-listed", "Parse", "Print", hour=3)
    main.commit("A report (#44)\n\n* Parse\n\n* Print\n\n* Half", at=at(7))
    branch("fix/app-merged-csv", "CSV", hour=4)
    main.git("merge", "-q", "--no-ff", "-m", "Take it in", "fix/app-merged-csv", at=at(5))
    main.commit("First half (app-continued)", at=at(5))
    branch("app-continued", "Second half", hour=6)
    branch("amber/app-pushed", "Half", "Not merged (#43)", hour=6)
    ahead = branch("app-ahead", "Half", hour=6)
    main.git("push", "-q", "origin", "release", "amber/app-pushed", "app-ahead")
    ahead.commit("More", at=at(7))
    main.worktree(top / "app-detached").commit("Loose", at=at(7))
    branch("app-fresh").put(".beads/issues.jsonl", "{}")
    dirty = branch("app-dirty")
    dirty.put("code.py", "one\ntwo\n")
    dirty.put("new/file.py", "three\n")
    main.git("remote", "set-url", "origin", "https://amber:secret@forge.example/acme/shop.git")
    fields = {
        "pull": {"title": "Land PR #41"},
        "ref": {"external_ref": "https://forge.example/acme/shop/pull/41"},
        "unmerged": {"external_ref": "gh-43"},
        "regression": {"title": "Mend what #3 broke"},
        "late": {"title": "Merge #3"},
        "pushed": {"external_ref": "gh-43"},
        "retaken": {"started_at": "2026-01-03T03:00:00Z"},
    }
    link = [{"depends_on_id": "app-parent", "type": "parent-child"}]
    beads = [record(f"app-{name}", **fields.get(name, {})) for name in EXPECTED]
    write_export(main.root, *beads, record("app-child", status="open", dependencies=link))
    main.snapshot = read_repository(main.root)
    return main


@pytest.fixture
def calls(monkeypatch):
    """The git commands. Files count as settled, however new."""
    made, run = [], git.run_program
    monkeypatch.setattr(files, "SETTLING_NANOSECONDS", 0)

    def count(command, **options):
        made.append(command)
        return run(command, **options)

    monkeypatch.setattr(git, "run_program", count)
    return made


def seen(root, id="app-1", **leads):
    return Evidence(survey(root, [Sought(id=id, **leads)]).sightings)


def test_each_beads_work_is_found_and_a_decision_proposed(shop):
    evidence = bead_evidence(shop.snapshot)
    found = {
        bead.id[4:]: (evidence[bead.id].work, verdict.proposal and verdict.proposal.suggestion)
        for bead, _, verdict in bead_verdicts(shop.snapshot, Policy(), NOW)
    }
    assert found == EXPECTED


def test_the_evidence_is_told_in_a_few_words_and_in_full(shop):
    evidence = bead_evidence(shop.snapshot)
    words = {id[4:]: each.whereabouts().words for id, each in evidence.items()}
    assert [commit.hash for commit in evidence["app-named"].commits] == shop.hashes
    assert (
        words["named"] == f'Landed on release in {shop.hashes[0][:7]}, "Export, part 2 (app-named)"'
    )
    assert words["pushed"] == "2 commits pushed to amber/app-pushed, not merged"
    assert evidence["app-pushed"].whereabouts().doubt == "the clone does not show #43 as merged"
    assert words["passing"].endswith(', "app-passing"')
    assert words["ahead"] == "1 commit on app-ahead, not pushed"
    assert words["continued"].endswith("; 1 newer commit on app-continued, not pushed")
    assert evidence["app-dirty"].changed.uncommitted == Uncommitted(files=2, added=3)
    (sighting,) = evidence["app-pull"].sightings
    assert (sighting.pull, sighting.forge) == (41, "https://forge.example/acme/shop")


def test_git_is_asked_a_fixed_number_of_times_and_not_at_all_when_nothing_moved(tmp_path, calls):
    main = Repository.start(tmp_path / "shop")
    tree = main.worktree(tmp_path / "tree", "app-1")
    main.commit(" ".join(f"app-{number}" for number in range(500)))
    for count in (2, 500):
        write_export(main.root, *(record(f"app-{number}") for number in range(count)))
        calls.clear()
        first = read_repository(main.root)
        assert len(calls) == 3 + 4 + 3  # The checkout, the commits, and the one worktree.
    looks = {first.work.mark: first.checkout}
    calls.clear()
    again = read_repository(main.root, looks=looks)
    assert (calls, again.checkout, again.work.sightings) == ([], first.checkout, None)
    tree.put("README.md", "more")
    assert bead_evidence(read_repository(main.root, looks=looks))["app-1"].changed


def test_specs_ask_git_nothing_while_nothing_moves(tmp_path, calls):
    main = Repository.start(tmp_path / "shop")
    main.commit("Specify", "specs/001-export/spec.md")
    main.worktree(tmp_path / "tree", "amber")
    first = read_specs(main.root)
    main.commit("Other work")
    second = read_specs(main.root, known=first.fingerprint)
    calls.clear()
    third = read_specs(main.root, known=second.fingerprint)
    assert (first.state, second.state, third.state, calls) == ("read", "unchanged", "unchanged", [])


def test_a_run_leads_to_work_that_names_no_bead(tmp_path):
    main = Repository.start(tmp_path / "shop")
    tree = main.worktree(tmp_path / "tree", "amber")
    tree.commit("For an earlier bead", at=at(1))
    held = {"branch": "amber", "folder": str(tree.root / "src"), "held_from": NOW.replace(day=2)}
    assert seen(main.root, **held).work == "none"
    tree.put("new.py", "text")
    assert seen(main.root, **held).work == "uncommitted"
    assert seen(main.root, **held, machine="elsewhere").work == "none"
    own = tree.commit("Unnamed", at=at(13))
    assert [(each.hash, each.work) for each in seen(main.root, **held).commits] == [
        (own, "committed")
    ]
    main.git("merge", "-q", "--no-ff", "--no-edit", "amber", at=at(14))
    assert seen(main.root, **held).whereabouts().is_finished


def test_a_pull_does_not_make_an_untouched_branch_look_merged(tmp_path):
    main = Repository.start(tmp_path / "shop")
    main.git("branch", "theirs")
    main.commit("Unrelated")
    main.git("branch", "app-1")
    main.git("reset", "-q", "--hard", "theirs")
    main.git("merge", "-q", "--no-ff", "-m", "Merge branch 'main' of forge.example:shop", "app-1")
    assert seen(main.root).work == "none"


def test_what_a_clone_cannot_show_is_unknown(tmp_path, monkeypatch):
    main = Repository.start(tmp_path / "shop")
    main.commit("Claim app-1", ".beads/notes", at=at(1))
    main.git("clone", "-q", "--depth=1", main.root.as_uri(), tmp_path / "shallow")
    shallow = seen(tmp_path / "shallow", created_at=NOW)
    assert (shallow.work, shallow.doubt) == (None, "the clone is shallow")
    assert seen(tmp_path / "shallow", "app-2").work is None
    assert seen(tmp_path / "shallow", "app-2", created_at=NOW).work == "none"
    assert survey(tmp_path, [Sought(id="app-1")]) is None
    monkeypatch.setenv("PATH", "")
    assert (seen(main.root).work, seen(main.root).doubt[:17]) == (None, "git was not found")


def test_measuring_a_change_runs_no_program_that_the_repository_names(tmp_path):
    main = Repository.start(tmp_path / "shop", branch="app-1")
    main.put(".gitattributes", "*.md diff=own filter=own\n*.py filter=long\n")
    main.commit("Code")
    named = ("diff.own.textconv", "diff.own.command", "diff.external", "core.fsmonitor")
    for key in (*named, "filter.own.clean", "filter.long.process"):
        main.git("config", key, "touch ran; cat")
    main.git("config", "filter.own.required", "true")
    main.put("README.md", "more\n")
    main.put("code.py", "more\n")
    assert seen(main.root).changed.uncommitted == Uncommitted(files=3, added=4)
    assert not (main.root / "ran").exists()


def test_one_clone_does_not_wipe_out_what_only_another_can_see():
    def commit(work):
        return (Commit(hash="a" * 40, subject="Add", at=NOW, work=work),)

    laptop = Sighting(machine="laptop", commits=commit(Work.COMMITTED))
    stored = with_sighting([laptop], Sighting(machine="ci"))
    assert Evidence(stored).work == "committed"
    assert (
        Evidence(with_sighting(stored, Sighting(machine="laptop", doubt="x"))).work == "committed"
    )
    assert Evidence(with_sighting(stored, Sighting(machine="laptop"))).work == "none"
    landed = Sighting(machine="ci-2", commits=commit(Work.LANDED))
    assert with_sighting(stored, landed) == [landed]
    assert Evidence(with_sighting([landed], laptop)).work == "landed"
