from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.repository.settings import read_settings
from stalework.rules.policy import Policy


def read(root, text, encoding="utf-8"):
    (root / "stalework.yaml").write_text(text, encoding)
    return read_settings(root)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_blocks_become_flat_overrides(tmp_path, encoding):
    text = "patrol:\n  stale-threshold: 2h\n  actions:\n    - ping_agent\ngoals:\n  skip_codex: yes"
    assert read(tmp_path, text, encoding) == (
        {
            "patrol.stale_threshold": "2h",
            "patrol.actions": ["ping_agent"],
            "goals.skip_codex": True,
        },
        [],
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("  interval: 30", "patrol.interval"),
        ("  intervall: 5m", "Did you mean patrol.interval?"),
        ("  actions: [nap]", "'nap' is not one of"),
        ("  interval:", "no value"),
        ("  actions: &again [*again]", "plain list"),
        ("gap: {}", "Did you mean gaps?"),
        ("gaps: 3", "indented"),
    ],
)
def test_a_bad_key_is_reported_with_its_line_and_the_rest_is_kept(tmp_path, line, message):
    overrides, (problem,) = read(tmp_path, f"patrol:\n  stale_threshold: 2h\n{line}\n")
    assert overrides == {"patrol.stale_threshold": "2h"}
    assert (problem.line, message in problem.message) == (3, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("patrol:\n\tinterval: 5m", "stalework.yaml:2: Not valid YAML"),
        ("- patrol", "should hold blocks"),
        ("[" * 1000, "nested"),
        ("a: &a 1\nb: [" + "*a," * 51 + "]", "aliases"),
        ("#" * 70_000, "limit of 64 KiB"),
    ],
    ids=lambda value: value[:12],
)
def test_an_unreadable_file_gives_no_settings(tmp_path, text, message):
    overrides, (problem,) = read(tmp_path, text)
    assert (overrides, message in str(problem)) == (None, True)


PIECES = [*"[]{}&*!?:-,\"'\\\n\x00 ", "patrol:", "\n  interval: ", "5m", "!!bool ", "\\U99999999"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gives_valid_overrides_or_a_problem(text):
    with TemporaryDirectory() as folder:
        overrides, problems = read(Path(folder), text)
    assert problems if overrides is None else Policy().overridden(overrides)
