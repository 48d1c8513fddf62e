import json
import time
from types import SimpleNamespace

import pytest

from stalework.cli import consult
from stalework.models import Agent, Consultation, Goal, Message
from stalework.services.consultations import run_consultation
from tests.support.api_client import api_client, bead_record
from tests.support.commands import either, local, remote, run  # noqa: F401
from tests.support.goals import model_server
from tests.support.smtp import smtp  # noqa: F401

BEAT = "heartbeat PinkHill --project shop"
ATTEMPT = "attempt lint --project shop --result not-achieved --value 7 --target 0"
CONSULT = "consult lint --project shop"


def attempts(count):
    return [run(ATTEMPT) for _ in range(count)][-1]


@pytest.mark.usefixtures("either")
class TestWithEitherTransport:
    def test_a_heartbeat_with_no_mail_prints_nothing(self):
        result = run(f"{BEAT} --state paused --until 45m --branch fix --unpushed")
        assert (result.exit_code, result.output) == (0, "")
        agent = Agent.objects.get()
        assert (agent.branch, agent.unpushed) == ("fix", True)
        assert (agent.paused_until - agent.heartbeat_at).total_seconds() == 45 * 60

    def test_a_reply_is_printed_under_its_question(self, project):
        run(f"{BEAT} --state waiting --note Migrate?")
        api_client(project).post("messages/", {"agent": "PinkHill", "text": "Yes"})
        assert "> You asked: Migrate?\nYes" in run(BEAT).stdout

    def test_a_ping_is_printed_once_as_text_and_can_be_answered(self, project):
        api = api_client(project)
        api.post("beads/", [bead_record()])
        api.post("pings/", {"beads": ["app-1"], "text": "Alive?\x1b[2J"})
        number = Message.objects.get().pk
        printed = run(BEAT).stdout
        assert "Alive?\\x1b[2J" in printed
        assert f"--answer {number} TEXT" in printed
        assert json.loads(run(f"{BEAT} --answer {number} Yes --json").stdout)["messages"] == []
        assert Message.objects.get().answer == "Yes"

    def test_an_answer_given_with_an_exit_does_not_outdate_it(self, project):
        api = api_client(project)
        api.post("beads/", [bead_record()])
        api.post("pings/", {"beads": ["app-1"]})
        run(f"{BEAT} --state exited --answer {Message.objects.get().pk} 'Giving up'")
        assert api.get("agents/PinkHill/").json()["liveness"]["presence"] == "dead"

    def test_a_wrong_answer_is_an_error_but_the_heartbeat_counts(self):
        result = run(f"{BEAT} --answer 999 Yes")
        assert (result.exit_code, Agent.objects.get().state) == (2, "working")

    def test_bad_input_names_its_option_and_records_nothing(self):
        result = run("attempt lint --project shop --result meh")
        assert result.exit_code == 2
        assert "result: " in result.stderr
        assert not Goal.objects.exists()

    def test_any_goal_id_survives_the_address(self):
        keys = ["a/b: ü?#%41", ".."]
        for key in keys:
            judged = json.loads(
                run(f"attempt '{key}' --project shop --result failed --json").stdout
            )
            assert judged["id"] == key

    def test_an_attempt_prints_the_verdict_and_the_guidance(self, project):
        stuck = attempts(4)
        assert stuck.stdout.startswith("lint, iteration 4: stale. ")
        assert (stuck.exit_code, "\nNext: wait. " in stuck.stdout) == (0, True)
        api_client(project).put("goals/lint/guidance/", {"approach": "Split it", "steps": ["Now"]})
        assert "Approach: Split it\n  1. Now\nNext: go on." in run(ATTEMPT).stdout

    def test_a_unit_is_ignored_and_a_direction_is_heeded(self):
        rising = "attempt lint --project shop --result partial --json --value"
        judged = [json.loads(run(f"{rising} {n}%").stdout) for n in (60, 70, 80, 85)][-1]
        assert (judged["current"], judged["cause"]) == (85, "converging")
        judged = json.loads(run(f"{rising} 90% --direction lower").stdout)
        assert (judged["direction"], judged["pattern"]) == ("lower", "regression")
        assert "direction: " in run(f"{rising} 1 --direction up").stderr

    def test_the_loop_of_a_deferred_goal_is_told_to_stop(self, project):
        attempts(4)
        api_client(project).post("goals/lint/decisions/", {"action": "defer", "note": "Later"})
        for option, number in (("--iteration 4", 4), ("", 5)):
            result = run(f"{ATTEMPT} {option}")
            assert result.stdout.startswith(f"lint, iteration {number}: deferred. ")
            assert (result.exit_code, "Stop the loop" in result.stdout) == (0, True)

    def test_consult_says_why_not_and_force_overrides(self):
        attempts(1)
        refused = run(CONSULT)
        assert (refused.exit_code, Consultation.objects.count()) == (0, 0)
        assert refused.stdout.startswith("Not consulted about lint. ")
        assert "waits for a person" in run(f"{CONSULT} --force-consultation").stdout

    def test_printing_the_prompt_consults_nobody(self):
        attempts(4)
        assert "lint" in run(f"{CONSULT} --print-prompt").stdout
        assert not Consultation.objects.exists()


def test_until_without_a_pause_is_a_wrong_call():
    result = run(f"{BEAT} --until 45m")
    assert result.exit_code == 2
    assert "--state paused" in result.stderr


@pytest.mark.usefixtures("local")
def test_a_person_has_the_email_before_a_local_consult_exits(reviewer, smtp):  # noqa: F811
    attempts(2)
    assert "waits for a person" in run(f"{CONSULT} --stuck-threshold 2").stdout
    assert len(smtp.to(reviewer.email)) == 1


@pytest.fixture
def model(monkeypatch, settings):
    with model_server(monkeypatch, settings) as server:
        yield server


@pytest.mark.usefixtures("local", "project")
class TestALocalModel:
    def test_its_advice_is_printed_and_reaches_the_next_attempt(self, model):
        attempts(4)
        assert "Approach: Page every query" in run(CONSULT).stdout
        assert "Approach: Page every query" in run(ATTEMPT).stdout
        assert len(model.requests) == 1

    def test_its_failure_is_an_error(self, model):
        model.answers = [(500, {"error": {"message": "Out of memory"}})]
        attempts(4)
        result = run(CONSULT)
        assert result.exit_code == 2
        assert "The consultation failed" in result.stderr

    def test_skipping_it_wins_over_force(self, model):
        attempts(1)
        assert "waits for a person" in run(f"{CONSULT} --force-consultation --skip-codex").stdout
        assert model.requests == []


@pytest.mark.usefixtures("remote", "model")
def test_against_a_server_consult_waits_for_the_workers(monkeypatch):
    def work(seconds):
        run_consultation(Consultation.objects.get().pk)

    monkeypatch.setattr(consult, "time", SimpleNamespace(monotonic=time.monotonic, sleep=work))
    attempts(4)
    assert "Approach: Page every query" in run(CONSULT).stdout
