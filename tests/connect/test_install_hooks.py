import json
from pathlib import Path

import pytest

from stalework.connect import install_hooks
from stalework.connect.install_hooks import BrokenSettingsError, merge, parse
from stalework.connect.programs import PROGRAMS, claude_code, codex, gemini

FOLDER = Path("/home/a lead/machine")
OWN = {"type": "command", "command": "say done // really"}
SETTINGS = {"z": [1.0, "é"], "hooks": {"Stop": [{"hooks": [OWN]}], "AfterAgent": []}, "a": {}}
TEXTS = [
    "{}",
    "{}\r\n",
    '{"model":"x"}',
    '{\n  "hooks": {}\n}\n',
    json.dumps(SETTINGS),
    json.dumps(SETTINGS, indent=4, ensure_ascii=False),
    json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n"),
    '// mine\n{\n  /* "hooks": 1, */\n  "theme": "dark" // easier, I find\n}\n',
    '{\n  "hooks": { // none\n    "Stop": [] /* yet */\n    // "X": []\n  }\n}',
    "{\n  // nothing yet\n}\n",
]


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_hooks_are_added_once_and_leave_without_a_trace(program, text):
    wanted = install_hooks.wanted(program, FOLDER)
    added = merge(text, wanted)
    found = [(each.event, each.handler) for each in install_hooks.installed(parse(added))]
    assert {event: [h for e, h in found if e == event] for event, _ in found} == wanted
    assert merge(added, wanted) == added
    assert merge(added, {}, keep=install_hooks.empty_parts(parse(text))) == text


def test_a_comment_stays_beside_its_setting():
    added = merge(TEXTS[7], install_hooks.wanted(gemini.PROGRAM, FOLDER))
    assert '  "theme": "dark", // easier, I find\n  "hooks": {\n    "SessionStart"' in added


def test_other_hooks_keep_their_places_when_stalework_moves():
    added = parse(merge(TEXTS[4], install_hooks.wanted(codex.PROGRAM, Path("/old"))))
    added["hooks"]["Stop"].append({"hooks": [OWN]})
    wanted = install_hooks.wanted(codex.PROGRAM, FOLDER)
    groups = parse(merge(json.dumps(added), wanted))["hooks"]["Stop"]
    assert [group["hooks"] for group in groups] == [[OWN], wanted["Stop"], [OWN]]


def test_a_hook_that_was_added_to_staleworks_group_stays():
    added = parse(merge("{}", install_hooks.wanted(codex.PROGRAM, FOLDER)))
    added["hooks"]["Stop"][0]["hooks"].append(OWN)
    assert parse(merge(json.dumps(added), {})) == {"hooks": {"Stop": [{"hooks": [OWN]}]}}


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ('{\n  // a\n  "a": 1 "b": 2}', "line 3, column 10"),
        ("[]", "the top level"),
        ("[" * 100_000, "the top level"),
        ('{"hooks": []}', "hooks: it should be an object"),
        ('{"hooks": {"Stop": {}}}', "hooks.Stop: it should be a list"),
    ],
    ids=range(5),
)
def test_broken_settings_are_refused_with_the_place(text, place):
    with pytest.raises(BrokenSettingsError, match=place):
        merge(text, install_hooks.wanted(codex.PROGRAM, FOLDER))


def test_timeouts_are_in_each_programs_unit_and_only_the_waiting_hook_is_in_the_background():
    assert install_hooks.wanted(gemini.PROGRAM, FOLDER)["AfterTool"][0]["timeout"] == 10_000
    assert install_hooks.wanted(codex.PROGRAM, FOLDER)["SessionEnd"][0]["timeout"] == 3
    stop = install_hooks.wanted(claude_code.PROGRAM, FOLDER)["Stop"]
    assert [handler.get("asyncRewake") for handler in stop] == [None, True]
