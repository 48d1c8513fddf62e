import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.repository import splice
from tests.support.checkout import GOAL, GOAL_PATH, PROGRESS_PATH, Checkout

ENTRY = {"triggered_at_iteration": 4, "timestamp": "2026-01-25T09:00:00Z", "resolved": False}
GUIDANCE = {"approach": "Cache it"}
BY_HAND = '{\r\n\t"goalId" : "lint",\r\n\t"cost": 1.50e0,\r\n\t"note": "caf\\u00e9"\r\n}'


@pytest.fixture
def checkout(tmp_path):
    checkout = Checkout(tmp_path)
    checkout.put(GOAL_PATH, GOAL)
    return checkout


def test_a_goal_without_a_progress_file_gets_one(checkout):
    assert checkout.apply(checkout.advice(ENTRY, guidance=GUIDANCE)) == ["written"]
    assert json.loads(checkout.text(PROGRESS_PATH))["next_fix_guidance"] == GUIDANCE
    assert (checkout.goal().iteration, checkout.goal().consultations[0].iteration) == (2, 4)


def test_a_new_progress_file_has_what_acis_requires_and_hides_no_later_measurement(checkout):
    checkout.apply(checkout.advice(guidance=GUIDANCE))
    assert json.loads(checkout.text(PROGRESS_PATH)) == {
        "goalId": "lint",
        "currentMeasurement": {
            "command": "lint --count", "currentValue": "", "targetValue": 0, "status": "pending",
        },
        "iterations": [],
        "iterationEpisodes": [],
        "architecturalConstraints": [],
        "complexityEvidence": [],
        "next_fix_guidance": GUIDANCE,
    }  # fmt: skip
    checkout.put(GOAL_PATH, GOAL | {"target": {"count": 5}, "progress": {"current_count": 7}})
    assert (checkout.goal().current, checkout.goal().target) == (7, 5)


def test_the_configured_progress_folder_is_read_and_written(checkout):
    checkout.put(".acis-config.json", {"paths": {"progress": "loops/"}})
    assert checkout.goal().progress_path == "loops/lint.json"
    assert checkout.apply(checkout.advice(ENTRY, progress_path="loops/lint.json")) == ["written"]
    assert checkout.goal().consultations[0].iteration == 4


def test_guidance_follows_the_files_layout_and_leaves_no_trace_once_withdrawn(checkout):
    checkout.put(PROGRESS_PATH, BY_HAND)
    checkout.apply(checkout.advice(guidance=GUIDANCE))
    added = ',\r\n\t"next_fix_guidance": {\r\n\t\t"approach": "Cache it"\r\n\t}\r\n}'
    assert checkout.text(PROGRESS_PATH) == BY_HAND.removesuffix("\r\n}") + added
    checkout.apply(checkout.advice())
    assert checkout.text(PROGRESS_PATH) == BY_HAND


def test_an_entry_is_updated_in_place_and_others_are_kept(checkout):
    theirs = {"triggered_at_iteration": 1}
    checkout.put(PROGRESS_PATH, {"stuck_consultations": [theirs, ENTRY | {"mine": 1}]})
    later = ENTRY | {"triggered_at_iteration": 7}
    checkout.apply(checkout.advice(ENTRY | {"resolved": True}, later))
    entries = json.loads(checkout.text(PROGRESS_PATH))["stuck_consultations"]
    assert entries == [theirs, ENTRY | {"mine": 1, "resolved": True}, later]


def test_older_advice_offered_again_does_not_undo_newer(checkout):
    edits = checkout.advice(ENTRY, guidance=GUIDANCE), checkout.advice(ENTRY | {"resolved": True})
    for edit in edits:
        checkout.apply(edit)
    written = checkout.files()
    assert checkout.apply(*edits) == ["present", "present"]
    assert checkout.files() == written


@pytest.mark.parametrize(
    "given",
    [{"goal": "gone"}, {"progress_path": GOAL_PATH}, {"progress_path": "package.json"}],
)
def test_advice_goes_only_into_the_progress_file_of_a_goal(checkout, given):
    before = checkout.files()
    assert checkout.apply(checkout.advice(ENTRY, **given)) == ["refused"]
    assert checkout.files() == before


def test_a_half_written_progress_file_is_waited_for(checkout):
    checkout.put(PROGRESS_PATH, '{"goalId": "li')
    assert checkout.apply(checkout.advice(ENTRY)) == ["waiting"]


values = st.recursive(
    st.none() | st.integers() | st.text(st.sampled_from('"\\{}[],: é\n')),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(st.text(max_size=2), values), values, st.sampled_from([None, 0, 2, "\t"]))
def test_splicing_changes_one_key_and_no_other_character(document, value, indent):
    text = json.dumps(document, indent=indent)
    added = splice.put(text, ["added"], value)
    assert list(json.loads(added).items()) == [*document.items(), ("added", value)]
    assert splice.remove(added, ["added"]) == text
    for key in document:
        assert json.loads(splice.remove(text, [key])).keys() == document.keys() - {key}
