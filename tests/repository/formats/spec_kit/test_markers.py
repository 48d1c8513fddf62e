import os
import subprocess
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from stalework.cli.main import cli
from stalework.repository.edits import AnswerGap, ReopenGap
from stalework.repository.formats.spec_kit.markers import marker_id
from stalework.repository.formats.spec_kit.read import read_specs
from stalework.repository.preview import preview
from tests.support.checkout import INDEX, SPEC, SPEC_PATH, Checkout

TWICE = (
    "- FR-001: Export [NEEDS CLARIFICATION: Why?]\n- FR-002: Import [NEEDS CLARIFICATION: Why?]\n"
)


def git(root, *arguments, at="2026-02-01T00:00:00Z"):
    environment = os.environ | {"GIT_AUTHOR_DATE": at, "GIT_COMMITTER_DATE": at}
    who = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    subprocess.run(["git", *who, "-C", root, *arguments], env=environment, check=True)


def commit(root, **when):
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Work", "--allow-empty"]):
        git(root, *arguments, **when)


def check(path, now="2026-03-02T12:00:00Z"):
    return CliRunner().invoke(cli, ["check", str(path), "--now", now])


@pytest.mark.parametrize(
    ("line", "question", "answered"),
    [
        ("- FR-001: As [NEEDS CLARIFICATION: What\r\n  kind?].", "What kind?", "- FR-001: As CSV."),
        ("- What kind? [NEEDS CLARIFICATION]", "What kind?", "- What kind? CSV"),
        ("1. **[NEEDS CLARIFICATION]** What kind?", "What kind?", "1. What kind? CSV"),
        ("2. [NEEDS CLARIFICATION]: What kind?", "What kind?", "2. What kind? CSV"),
        ("3. **NEEDS CLARIFICATION**: What kind?", "What kind?", "3. What kind? CSV"),
        ("**Storage**: NEEDS CLARIFICATION", "Storage", "**Storage**: CSV"),
        ("- 导出 [需要澄清\uff1a哪种格式]", "哪种格式", "- 导出 CSV"),
        ("- 保存 [要明確化: 何日間]", "何日間", "- 保存 CSV"),
    ],
)
def test_an_answer_replaces_its_marker_until_reopened(tmp_path, line, question, answered):
    checkout = Checkout(tmp_path, spec=f"# Export\r\n\r\n{line}\r\n")
    marker = checkout.marker()
    answer = checkout.edit(AnswerGap, marker.id, answer="CSV")
    assert (marker.question, checkout.apply(answer, answer)) == (question, ["written", "present"])
    assert checkout.text(SPEC_PATH).startswith(f"# Export\r\n\r\n{answered}\r\n")
    assert (checkout.marker().id, checkout.marker().status) == (marker.id, "resolved")
    assert "place of the marker" in preview(answer)[0].remark
    reopen = checkout.edit(ReopenGap, marker.id, seen_status="resolved")
    assert checkout.apply(reopen, answer, reopen) == ["written", "present", "present"]
    assert checkout.text(SPEC_PATH).startswith(f"# Export\r\n\r\n{line}\r\n")
    assert checkout.marker().status == "pending"


@pytest.mark.parametrize(
    "text",
    [
        "Mark a point with `[NEEDS CLARIFICATION: <question>]`.",
        "- Format [NEEDS CLARIFICATION: resolved, it is CSV]",
        "- Kept [NEEDS CLARIFICATION: How long?] **RESOLVED**: 30 days",
        "- Signed [NEEDS CLARIFICATION: Is it signed?]\n\n- Q1: Is it signed? → A: No",
        "- [ ] No [NEEDS CLARIFICATION] markers remain",
        "**Testing**: [e.g., pytest or NEEDS CLARIFICATION]",
    ],
)
def test_talk_of_markers_is_no_open_gap(tmp_path, text):
    assert "pending" not in [gap.status for gap in Checkout(tmp_path, spec=text).spec().gaps]


def test_a_repeated_question_keeps_its_own_id_and_answer(tmp_path):
    checkout = Checkout(tmp_path, spec=TWICE)
    first, second = checkout.gaps()
    checkout.apply(checkout.edit(AnswerGap, first, answer="[需要澄清: x] NEEDS CLARIFICATION: y"))
    statuses = {name: gap.status for name, gap in checkout.gaps().items()}
    assert statuses == {marker_id("Why?"): "resolved", second: "pending"}


def test_a_reworded_answer_gets_its_marker_beside_it(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC)
    name = checkout.marker().id
    checkout.apply(checkout.edit(AnswerGap, name, answer="an hour"))
    checkout.change(SPEC_PATH, "after an hour", "hourly")
    checkout.apply(checkout.edit(ReopenGap, name, seen_status="resolved"))
    assert "hourly [NEEDS CLARIFICATION: How long is a session?]" in checkout.text(SPEC_PATH)


def test_a_plans_marker_is_decided_in_the_plan(tmp_path):
    checkout, plan = Checkout(tmp_path, spec="# Export\n"), "specs/001-login/plan.md"
    checkout.put(plan, "**Storage**: [NEEDS CLARIFICATION: Where?]\n")
    edit = checkout.edit(AnswerGap, checkout.marker().id, answer="Files")
    assert (checkout.apply(edit, edit), preview(edit)[0].path) == (["written", "present"], plan)
    assert checkout.text(plan).startswith("**Storage**: Files\n")
    assert (checkout.text(SPEC_PATH), checkout.marker().status) == ("# Export\n", "resolved")


def test_specs_are_read_and_written_in_the_same_places(tmp_path):
    checkout = Checkout(tmp_path, spec=SPEC)
    edit = checkout.edit(AnswerGap, checkout.marker().id)
    read = [".specify/specs/a", "apps/web/specs/a", "specs/shop/a"]
    skipped = ["build/specs/a", "node_modules/x/specs/a", "specs/_template", "other/specs/a"]
    checkout.put(".gitignore", "build/\n")
    for folder in read + skipped:
        checkout.put(f"{folder}/spec.md", SPEC)
    commit(tmp_path / "other")
    commit(tmp_path)
    specs = read_specs(tmp_path).items
    assert [s.id for s in specs] == [".specify:specs:a", "apps:web:specs:a", "001-login", "shop:a"]
    assert {spec.committed_at for spec in specs} == {datetime(2026, 2, 1, tzinfo=UTC)}
    edits = [replace(edit, spec_path=f"{folder}/spec.md") for folder in read + skipped]
    assert checkout.apply(*edits) == ["written"] * 3 + ["refused"] * 4


def test_a_subfolder_stands_for_the_nearest_folder_with_a_format(tmp_path):
    Checkout(tmp_path, spec=SPEC).put("apps/web/specs/a/spec.md", SPEC)
    commit(tmp_path)
    for folder in ("apps", "specs/001-login"):
        result = check(tmp_path / folder)
        assert (f"Reading {tmp_path}," in result.stderr, "2 items" in result.stdout) == (True, True)
    assert "1 item stale" in check(tmp_path / "apps/web").stdout


@pytest.mark.parametrize("fault", ["shallow", "refused", "no git"])
def test_ages_that_git_cannot_give_are_never_an_all_clear(tmp_path, monkeypatch, fault):
    Checkout(tmp_path / "whole", spec=SPEC)
    commit(tmp_path / "whole")
    commit(tmp_path / "whole", at="2026-03-02T00:00:00Z")
    git(tmp_path, "clone", "-q", "--depth=1", (tmp_path / "whole").as_uri(), "clone")
    if fault == "refused":
        (tmp_path / "clone/.git/config").write_text("[broken")
    elif fault == "no git":
        monkeypatch.setenv("PATH", str(tmp_path))
    result = check(tmp_path / "clone")
    assert "ages of its markers cannot be known" in result.stderr
    assert result.stdout == "Some work could not be judged, so it may be stale.\n"


def test_gaps_that_cannot_be_counted_are_never_an_all_clear(tmp_path):
    Checkout(tmp_path, index=INDEX.replace("Priority Loop State", "Priorty Loop"))
    assert "could not be judged" in check(tmp_path).stdout
