import pytest

from benchmarks import looping as benchmark
from stalework.rules.looping import WINDOW, Step, find_loop
from tests.support.samples import SAMPLES, needs_samples


def call(line, result, failed=False, tool="Bash", failure=""):
    return Step(tool, line, line, result, failed, failure)


def edit(number, failed=False):
    return call(f"edit {number}", "", failed, tool="Edit")


def rounds(times, *makers):
    return [make(number) for number in range(times) for make in makers]


def ever_loops(steps):
    return any(find_loop(steps[: end + 1]) for end in range(len(steps)))


def red(_, failed=True):
    return call("pytest", "red", failed)


@pytest.mark.parametrize("failed", [True, None])
def test_one_failure_between_edits_is_a_loop_the_fifth_time(failed):
    steps = rounds(5, edit, lambda n: red(n, failed))
    assert not ever_loops(steps[:-1])
    assert find_loop(steps) == (steps[-1], 5)


def test_reading_the_changed_file_in_each_round_is_no_progress():
    steps = rounds(5, edit, lambda n: call("a.py", f"text {n}", tool="Read"), red)
    assert find_loop(steps).times == 5


@pytest.mark.parametrize("how", [{"failed": True}, {"failed": None, "failure": "Error: no"}])
def test_the_input_may_vary(how):
    assert find_loop(rounds(5, lambda n: call(f"patch {n}", "refused", **how))).times == 5


def test_a_loop_stands_through_the_next_edit_and_ends_with_another_result():
    steps = rounds(6, edit, red)
    assert find_loop([*steps, edit(7)]).times == 6
    assert find_loop([*steps, edit(7), call("pytest", "")]) is None
    assert find_loop([*steps, edit(7), call("pytest", "less red", True)]) is None
    assert find_loop([*steps, *rounds(4, lambda n: call(f"find {n}", f"found {n}"))]) is None


def test_going_round_old_calls_and_failures_is_a_loop():
    circle = [call("a", "A"), call("b", "B", True), call("c", "C"), call("d", "D", True)]
    assert not ever_loops(circle * 2)
    assert find_loop(circle * 3).step.failed


def test_the_same_successful_call_with_nothing_between_is_a_loop():
    assert find_loop([call("ls", "files")] * 5).times == 5


@pytest.mark.parametrize(
    "makers",
    [
        pytest.param([edit, lambda n: call("pytest", f"{9 - n} left", True)], id="fewer failures"),
        pytest.param([edit, lambda _: call("make", "built")], id="a build after each edit"),
        pytest.param([edit, lambda _: call("pytest", "", None)], id="passing tests in Codex"),
        pytest.param([edit, lambda _: call("git status", "M a", None)], id="a look in Codex"),
        pytest.param([lambda n: call(f"touch {n}", "ok", None)], id="one answer to many calls"),
        pytest.param([lambda _: call("true", "")], id="no output"),
        pytest.param(
            [lambda _: call("sleep 5", ""), lambda _: call("curl x", "no", True)], id="a wait"
        ),
        pytest.param([lambda _: call("sleep 30 && ./status", "pending", True)], id="one line"),
        pytest.param([lambda _: call("gh pr checks 7", "pending", True)], id="a poll"),
        pytest.param([lambda _: call("", "running", tool="BashOutput")], id="a background job"),
        pytest.param(
            [lambda _: call("lint", "warning", True), lambda n: call("test", f"{n} pass", True)],
            id="a standing failure beside progress",
        ),
    ],
)
def test_healthy_work_is_no_loop(makers):
    assert not ever_loops(rounds(30, *makers))


def test_a_file_named_after_waiting_is_not_exempt():
    assert find_loop([call("pytest tests/test_sleep.py wait.py", "red", True)] * 5)


def test_only_the_window_counts():
    assert find_loop([]) is None
    assert find_loop(rounds(500, red)).times == WINDOW


def test_the_rules_that_it_is_compared_with():
    same, other = call("a", "A"), call("b", "B")
    assert [benchmark.openhands([same] * n) for n in (3, 4)] == [False, True]
    assert [benchmark.openhands([same, other] * n) for n in (2, 3)] == [False, True]
    assert [benchmark.gemini([same, other] * n) for n in (4, 5)] == [False, True]


@needs_samples
def test_it_catches_8_in_10_real_loops_with_at_most_1_false_alarm_in_15():
    score = benchmark.score(find_loop, benchmark.read_runs(SAMPLES / "runs.jsonl"))
    assert score.caught / score.loops >= 8 / 10
    assert score.false_alarms / score.healthy <= 1 / 15
