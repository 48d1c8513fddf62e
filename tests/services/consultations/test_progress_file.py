"""From a progress file, through a consultation, and back into the file."""

import json

import pytest
from django.utils import timezone

from stalework.services import consultations
from stalework.services.projects.settings import register
from stalework.services.refusals import RefusedError
from tests.support.goals import attempt, work


class Loop:
    def __init__(self, root, write=True):
        self.path = root / ".acis/progress/G1.json"
        self.path.parent.mkdir(parents=True)
        self.path.write_text('{"goalId": "G1", "iterations": []}')
        self.project = register(root, slug="shop", write=write, now=timezone.now())

    def read(self):
        return json.loads(self.path.read_text())

    def reach(self, iteration, **members):
        done = [{"number": n, "result": "partial"} for n in range(1, iteration + 1)]
        self.path.write_text(json.dumps(self.read() | {"iterations": done} | members, indent=2))
        work(self.project)
        work(self.project)


@pytest.fixture
def loop(db, tmp_path):
    return Loop(tmp_path)


def test_advice_reaches_the_file_and_its_outcome_stays_current(loop, model):
    loop.reach(4)
    assert loop.read()["next_fix_guidance"]["steps"] == ["Add a pager", "Move the callers"]
    loop.reach(6, currentMeasurement={"status": "achieved"})
    (entry,) = loop.read()["stuck_consultations"]
    assert entry == {
        "triggered_at_iteration": 4,
        "timestamp": entry["timestamp"],
        "diagnosis_agreed": False,
        "new_root_cause": "Callers build their own queries",
        "recommended_approach": "Page every query in the repository layer",
        "confidence": "high",
        "subsequent_iterations": 2,
        "resolved": True,
    }
    assert loop.project.consultations.count() == 1


def test_a_patrol_that_finds_nothing_new_queues_no_change(loop, model):
    loop.reach(4)
    consultations.after_review(loop.project, [loop.project.goals.get()], now=timezone.now())
    assert loop.project.changes.count() == 1


def test_withdrawn_guidance_leaves_the_file(loop, model):
    loop.reach(4)
    consultations.withdraw_guidance(loop.project.goals.get(), by="ada", now=timezone.now())
    work(loop.project)
    assert "next_fix_guidance" not in loop.read()
    assert len(loop.read()["stuck_consultations"]) == 1


@pytest.mark.parametrize("entry", [{}, {"timestamp": "2026-01-25T10:00:00.123456Z"}])
def test_the_files_own_consultations_count_once_and_are_left_alone(loop, model, entry):
    own = [{"triggered_at_iteration": 4, "recommended_approach": "Theirs", **entry}]
    loop.reach(5, stuck_consultations=own, next_fix_guidance={"approach": "Theirs"})
    loop.reach(6)
    assert (model.requests, loop.read()["next_fix_guidance"]) == ([], {"approach": "Theirs"})
    loop.reach(7)
    loop.reach(10)
    assert loop.read()["stuck_consultations"][0] == own[0]
    assert (loop.project.consultations.count(), loop.project.goals.get().cause) == (
        2,
        "rediscovery",
    )


def test_an_attempt_on_a_goal_of_the_repository_says_where_to_record_it(loop):
    loop.reach(1)
    with pytest.raises(RefusedError, match=r"Record it in \.acis/progress/G1\.json"):
        attempt(loop.project)


@pytest.mark.parametrize(("write", "outcome"), [(True, "achieved"), (False, "")])
def test_advice_gets_credit_only_once_it_is_in_the_file(db, tmp_path, model, write, outcome):
    loop = Loop(tmp_path, write=write)
    loop.reach(4)
    loop.reach(5, currentMeasurement={"status": "achieved"})
    assert loop.project.consultations.get().outcome == outcome
    assert "next_fix_guidance" not in loop.read()
