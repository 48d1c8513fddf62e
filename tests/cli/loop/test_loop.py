"""The whole command, in this process. The agents are shell scripts, and the value is in `n`."""

import os
import pty
import shlex
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from django.utils.timezone import now

from stalework.cli.loop import cycle, reporter, waiting
from stalework.cli.loop.journal import open_journal
from stalework.connect import machine
from stalework.consult.advice import Advice
from stalework.models import Goal
from stalework.services.consultations import answer_consultation
from stalework.services.goals import decisions
from tests.support.api_client import api_client
from tests.support.commands import local, remote, run  # noqa: F401
from tests.support.goals import attempt, configure, model_server, reply

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("local")]

NEEDS_ADVICE = (
    "cat > prompt; echo Renamed things; if grep -q 'Page every' prompt; then echo 0 > n; fi"
)
FIXES_ONE = "echo $(($(cat n) - 1)) > n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (app := tmp_path / "app").mkdir()
    (app / "n").write_text("9")
    monkeypatch.chdir(app)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(reporter, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(reporter, "PARTING_SECONDS", 0)


def loop(agent, options="", measure="cat n", target="--target 0"):
    call = f"loop lint --measure {shlex.quote(measure)} {target} {options}"
    return run(f"{call} -- sh -c {shlex.quote(agent)}")


def history():
    return list(Goal.objects.get().iterations.values_list("number", "value", "result"))


def nearly_stuck(project):
    for _ in range(3):
        attempt(project, key="lint")


def before_each_request(monkeypatch, step):
    send = httpx.Client.request

    def request(*args, **kwargs):
        step()
        return send(*args, **kwargs)

    monkeypatch.setattr(httpx.Client, "request", request)


def test_with_nothing_set_up_it_spends_its_iterations_and_goes_on_from_the_same_count():
    agent, measure = "cat > prompt; echo Added one; echo $(($(cat n) + 1)) > n", "cat n; exit 1"
    spent = loop(agent, "--max-iterations 1 --prompt 'Cover more'", measure, "--target 10.5")
    assert (spent.exit_code, history()) == (1, [(1, 10, "partial")])
    assert "Iteration 1 of 1: 9 → 10" in spent.stdout
    assert "\x1b" not in spent.output
    assert loop(agent, measure=f"echo 'Uncovered: pay.py'; {measure}", target="").exit_code == 0
    assert history()[1:] == [(2, 11, "achieved")]
    prompt = Path("prompt").read_text()
    for part in ("Cover more", "10.5 or higher", "1: 10. It said: Added one", "pay.py\n10"):
        assert part in prompt
    goal = Goal.objects.get()
    assert (goal.project.slug, goal.status, goal.running_at) == ("app", "achieved", None)


def test_a_goal_that_is_met_runs_no_agent():
    Path("n").write_text("9\r\n", encoding="utf-16")
    assert loop("touch ran", target="--target 9").exit_code == 0
    assert not Path("ran").exists()
    assert (Goal.objects.get().status, history()) == ("achieved", [])


class TestStuck:
    @pytest.fixture(autouse=True)
    def _nearly(self, project, monkeypatch):
        nearly_stuck(project)
        monkeypatch.setenv("STALEWORK_PROJECT", "shop")

    def test_with_nobody_to_ask_it_says_how_to_go_on_and_spends_nothing(
        self, monkeypatch, settings
    ):
        for _ in range(2):
            result = loop(NEEDS_ADVICE)
            assert (result.exit_code, len(history())) == (4, 4)
        assert "--advice" in result.stdout
        assert Goal.objects.get().running_at is None
        with model_server(monkeypatch, settings) as model:
            assert loop(NEEDS_ADVICE).exit_code == 0
        assert history()[4:] == [(5, 0, "achieved")]
        assert "Renamed things" in model.prompts[0]
        assert Goal.objects.get().consultations.get().advised_iteration == 4

    @pytest.mark.parametrize(
        ("confidence", "typed", "status"),
        [(None, b"Page every query\n", 0), (None, b"\x04", 4), ("Low", b"yes\n", 0)],
    )
    def test_it_asks_at_the_terminal(self, confidence, typed, status, monkeypatch, settings):
        with ExitStack() as stack:
            if confidence:
                model = stack.enter_context(model_server(monkeypatch, settings))
                model.answers = [reply(confidence)]
            keyboard, terminal = pty.openpty()
            stack.callback(os.close, keyboard)
            os.write(keyboard, typed)
            stdin = stack.enter_context(os.fdopen(terminal))
            monkeypatch.setattr(waiting, "sys", type("Terminal", (), {"stdin": stdin}))
            result = loop(NEEDS_ADVICE)
        assert (result.exit_code, len(history())) == (status, 4 if status else 5)
        assert "what the next iteration should do" in result.stderr

    def test_advice_can_be_given_in_place_of_rediscovery(self, project):
        configure(project, max_consultations=0)
        attempt(project, key="lint")
        assert "re-discovery" in loop(NEEDS_ADVICE).stdout
        assert loop(NEEDS_ADVICE, "--advice 'Page every query'").exit_code == 0

    @pytest.mark.usefixtures("remote")
    def test_with_a_server_it_waits_for_a_person(self, project, monkeypatch):
        waits = []

        def answer_at_the_third_look():
            if waiting := project.consultations.filter(state="waiting").first():
                waits.append(Goal.objects.get().iteration)
                if len(waits) == 3:
                    advice = Advice(approach="Page every query", confidence="high")
                    answer_consultation(waiting, advice=advice, by="ada", now=now())

        before_each_request(monkeypatch, answer_at_the_third_look)
        assert loop(NEEDS_ADVICE).exit_code == 0
        assert (waits, len(history())) == ([4, 4, 4], 5)

    @pytest.mark.usefixtures("remote")
    def test_advice_that_the_token_may_not_give_still_reaches_the_agent(self, project):
        attempt(project, key="lint")
        assert loop(NEEDS_ADVICE, "--wait 0s").exit_code == 4
        assert loop(NEEDS_ADVICE, "--advice 'Page every query'").exit_code == 0


@pytest.mark.parametrize(("action", "next_start"), [("stop", 0), ("defer", 3)])
def test_a_person_ends_it_in_the_middle_of_an_iteration(action, next_start, monkeypatch):
    def decide():
        if Path("working").exists():
            Path("working").unlink()
            decisions.DECISIONS[action](Goal.objects.get(), note="Later", by="ada", now=now())

    before_each_request(monkeypatch, decide)
    assert loop("touch working; sleep 600").exit_code == 3
    goal = Goal.objects.get()
    assert (goal.iteration, goal.level, goal.running_at, goal.runner) == (0, "ok", None, "")
    assert loop("echo 0 > n").exit_code == next_start


@pytest.mark.usefixtures("remote")
class TestServer:
    @pytest.fixture(autouse=True)
    def _away_while_a_file_exists(self, monkeypatch):
        def refuse():
            if Path("away").exists():
                raise httpx.ConnectError("Connection refused")

        before_each_request(monkeypatch, refuse)

    def test_iterations_in_an_outage_are_reported_after_it(self):
        result = loop(f"{FIXES_ONE}; rm away || touch away", target="--target 7")
        assert (result.exit_code, history()) == (0, [(1, 8, "partial"), (2, 7, "achieved")])
        assert "which is now up to date" in result.stderr

    def test_meanwhile_the_projects_own_threshold_says_when_it_is_stuck(self, project, monkeypatch):
        configure(project, stuck_threshold=2)
        monkeypatch.setattr(waiting, "OUTAGE_SECONDS", 0)
        result = loop("touch away")
        assert (result.exit_code, history()) == (4, [])
        assert "Not yet reported: 2 iterations" in result.stderr
        Path("away").unlink()
        Path("n").write_text("0")
        assert loop("false").exit_code == 0
        assert history() == [(1, 9, "not_achieved"), (2, 9, "not_achieved")]

    def test_advice_given_meanwhile_answers_the_consultation_after_it(self, project, monkeypatch):
        monkeypatch.setenv("STALEWORK_TOKEN", api_client(project).secret)
        nearly_stuck(project)
        assert loop("true", "--wait 0s").exit_code == 4
        Path("away").touch()
        loop("cat > prompt; rm -f away", "--advice 'Page every query' --max-iterations 2")
        assert "Page every query" in Path("prompt").read_text()
        assert project.consultations.get().advice["approach"] == "Page every query"

    def test_one_that_began_in_an_outage_follows_the_servers_count(self, project):
        attempt(project, key="lint")
        Path("away").touch()
        assert loop("rm away; echo 0 > n").exit_code == 0
        assert history()[1:] == [(2, 0, "achieved")]

    def test_it_reports_where_the_repository_is_connected(self, project, live_server, monkeypatch):
        monkeypatch.delenv("STALEWORK_URL")
        token, root = api_client(project, "agent").secret, str(Path.cwd())
        known = machine.Checkout(
            root=root, git_dir="", project="shop", url=live_server.url, token=token
        )
        machine.save(machine.folder(), [known])
        assert loop("true", target="--target 9").exit_code == 0
        assert Goal.objects.get().project == project


class TestFaults:
    @pytest.mark.parametrize(
        ("call", "message"),
        [
            ("--measure 'cat n' -- no-such-agent", "no-such-agent was not found"),
            ("--measure no-such-tool -- true", "printed no number"),
            ("--measure 'echo 1; sleep 600' --measure-timeout 1s -- true", "did not finish"),
            ("--measure 'cat n' --target few -- true", "not a number"),
        ],
    )
    def test_a_call_that_cannot_work_makes_no_goal(self, call, message):
        result = run(f"loop lint {call}")
        assert (result.exit_code, Goal.objects.count()) == (2, 0)
        assert message in result.stderr

    def test_a_measure_that_breaks_later_leaves_an_iteration_without_a_value(self):
        assert loop("echo broken > n").exit_code == 2
        assert (history(), Goal.objects.get().running_at) == ([(1, None, "failed")], None)

    def test_an_agent_that_reads_nothing_is_stopped_at_its_limit_and_measured(self):
        options = f"--timeout 1s --max-iterations 1 --prompt {'x' * 100_000}"
        assert loop(f"{FIXES_ONE}; sleep 600", options).exit_code == 1
        assert history() == [(1, 8, "failed")]

    def test_an_agent_that_keeps_failing_at_once_is_an_error(self, monkeypatch):
        monkeypatch.setattr(cycle, "AT_ONCE_SECONDS", 600)
        result = loop("echo Not signed in >&2; exit 7")
        assert (result.exit_code, len(history())) == (2, 3)
        assert "status 7. Not signed in" in result.stderr

    def test_a_second_loop_in_the_folder_is_refused(self):
        with open_journal("lint", url="", project=""):
            result = loop("true")
        assert result.exit_code == 2
        assert "Another loop is at work on lint" in result.stderr
