"""A decision stays with its question when a loop gives the id to another."""

from datetime import timedelta

import msgspec
import pytest
from django.urls import reverse
from django.utils import timezone

from stalework.models import Change, Escalation, Gap, KnownGap
from stalework.repository.read import read_repository
from stalework.repository.remote import Push
from stalework.repository.times import format_time
from stalework.services.consultations import request_consultation
from stalework.services.escalations.decisions import acknowledge, snooze
from stalework.services.gaps import decisions
from tests.support.api_client import api_client
from tests.support.checkout import INDEX_PATH, SPEC, SPEC_PATH, Checkout, index_asking
from tests.support.gaps import accept, answer, connect, gap, run_patrol, signed

OLD, NEW = "Who can unlock an account?", "Are card numbers stored?"
REWORDED = "Which roles may unlock a locked account?"
ROUTE = "specs/001-login/"
ACCEPT = {"action": "accept", "reason": "Needs a trial", "decision": "Decide while building"}

DECIDE = {
    "accept": lambda: accept("G-002"),
    "answer": lambda: answer("G-002"),
    "resolve": lambda: decisions.resolve([gap("G-002")], note="See the plan", **signed()),
    "snooze": lambda: snooze(Escalation.objects.all(), duration=timedelta(days=5), **signed()),
    "acknowledge": lambda: acknowledge(Escalation.objects.all(), **signed()),
    "consult": lambda: request_consultation(gap("G-002"), prompt="?", ask_person=True, **signed()),
}


@pytest.fixture(params=["written", "only read", "pushed", "reported"])
def ask(request, project, tmp_path, clock):
    """Has the loop ask a question as G-002, by one of the ways in. It starts with a stale OLD."""
    way, agent = request.param, api_client(project, "agent")
    if way in ("written", "only read"):
        files = connect(project, tmp_path, write=way == "written", index=index_asking(OLD))
    else:
        files = Checkout(tmp_path, spec=SPEC, index=index_asking(OLD))

    def ask(question, iteration):
        clock.shift(timedelta(minutes=1))
        files.ask(question, iteration, format_time(timezone.now()))
        if not question:
            files.change(INDEX_PATH, "| G-002 | Critical | pending | Iter 1 | None |\n", "")
        if way == "pushed":
            body = msgspec.json.encode(Push(snapshot=read_repository(tmp_path)))
            assert agent.post("sync/", body).status_code == 200
        elif way == "reported":
            said = {"id": "G-002", "question": question, "priority": "critical"}
            said["references"] = "FR-002" if question == NEW else "FR-001"
            gaps = [said | {"first_seen_iteration": 1}] if question else []
            assert agent.put(ROUTE, {"iteration": iteration, "gaps": gaps}).status_code == 200
        run_patrol(project, 2)

    ask(OLD, 4)
    return ask


def decide(project, name):
    DECIDE[name]()
    run_patrol(project, 2)
    return gap("G-002")


def inbox():
    return [each.title for each in Escalation.objects.open().filter(gap__key="G-002")]


@pytest.mark.parametrize("name", DECIDE)
def test_a_new_runs_question_inherits_nothing(project, ask, name):
    old = decide(project, name)
    ask(NEW, 1)
    new = gap("G-002")
    assert (new.question, new.status, new.level, new.decided_status) == (NEW, "pending", "ok", "")
    assert not (new.attempts.exists())
    assert not (new.acceptances.exists())
    assert not (new.consultations.exists())
    assert not (old.change_set.undelivered().exists())
    assert not (old.consultations.filter(state="waiting"))
    ask(NEW, 4)
    assert (inbox(), gap("G-002").pk, gap("G-002").attempts.count()) == ([NEW], new.pk, 0)
    assert Gap.objects.get(pk=old.pk).question == OLD


def test_the_earlier_acceptance_stays_in_the_register(project, ask, client, reviewer):
    old = decide(project, "accept")
    ask(NEW, 1)
    client.force_login(reviewer)
    for name in ("known-gaps", "known-gaps-csv", "known-gaps-markdown"):
        shown = client.get(reverse(name)).text
        assert (OLD in shown, "lead@example.com" in shown, NEW in shown) == (True, True, False)
    assert "passed to another question" in client.get(reverse("gap", args=[old.pk])).text
    (row,) = api_client(project).get("known-gaps/").json()["results"]
    assert (row["question"], row["known_gap"]["reason"]) == (OLD, "Needs a trial")


@pytest.mark.parametrize(
    ("steps", "stands"),
    [
        ([(OLD, 1), (OLD, 4)], True),
        ([(REWORDED, 5)], True),
        ([(NEW, 1), (NEW, 3), (OLD, 1), (OLD, 4)], True),
        ([(NEW, 5)], False),
        ([(REWORDED, 1), (REWORDED, 4)], False),
        ([(None, 5), (NEW, 6)], False),
    ],
    ids=["asked again", "reworded", "asked after another", "turned", "new run", "came back"],
)
def test_an_acceptance_stands_for_its_own_question(project, ask, steps, stands):
    old = decide(project, "accept")
    for question, iteration in steps:
        ask(question, iteration)
    assert (gap("G-002") == old, gap("G-002").status == "known_gap") == (stands, stands)
    assert inbox() == ([] if stands else [steps[-1][0]])
    assert KnownGap.objects.standing().get().gap == old


def test_a_rewording_keeps_an_open_gap_and_moves_its_version(project, ask):
    old = decide(project, "snooze")
    ask("Is it support, or only an admin?", 5)
    assert (gap("G-002"), inbox()) == (old, [])
    body = ACCEPT | {"version": old.version}
    refused = api_client(project).post(f"{ROUTE}gaps/G-002/decisions/", body)
    assert (refused.status_code, "reworded" in refused.text) == (409, True)


def test_a_decision_about_the_question_that_was_seen_is_refused(project, ask, client, reviewer):
    old, lead = gap("G-002"), api_client(project)
    ask(NEW, 1)
    route = f"{ROUTE}gaps/G-002/decisions/"
    for seen in ({"version": old.version}, {"question": OLD}):
        assert lead.post(route, ACCEPT | seen).status_code == 409
    client.force_login(reviewer)
    page = client.post(reverse("gap-decide"), ACCEPT | {"gap": old.pk, "version": old.version})
    assert "now stands for another question" in page.text
    assert not KnownGap.objects.exists()
    assert lead.post(route, ACCEPT | {"question": NEW}).json()["question"] == NEW


def test_a_pending_decision_waits_for_its_question_to_return(project, tmp_path, clock):
    files = connect(project, tmp_path, index=index_asking(OLD))
    (change,) = accept("G-002")
    before = files.text(INDEX_PATH)
    files.ask(NEW, 1, format_time(timezone.now()))
    run_patrol(project, 2)
    assert "KNOWN GAP" not in files.text(SPEC_PATH)
    files.put(INDEX_PATH, before)
    run_patrol(project, 2)
    assert Change.objects.get(pk=change.pk).state == "applied"
    assert f"**Issue**: {OLD}" in files.text(SPEC_PATH)


def test_a_client_that_still_applies_the_old_block_is_not_believed(project, tmp_path, clock):
    files = connect(project, tmp_path, index=index_asking(OLD))
    decide(project, "answer")
    decide(project, "accept")
    snapshot = read_repository(files.root)
    (spec,) = snapshot.specs.items
    spec.iteration, spec.last_activity_at, spec.gaps[0].question = 1, timezone.now(), NEW
    api_client(project, "agent").post("sync/", msgspec.json.encode(Push(snapshot=snapshot)))
    new = gap("G-002")
    assert (new.question, new.status, new.restart_iteration) == (NEW, "pending", None)
    assert not (new.attempts.exists())
    assert not (new.acceptances.exists())
