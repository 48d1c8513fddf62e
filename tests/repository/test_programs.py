import os
import select
import subprocess
import sys

import pytest

from stalework.repository.programs import ProgramError, run_program

WITH_A_CHILD = "exec > lifeline; sleep 60 & echo started; sleep 60"


@pytest.fixture
def lifeline(tmp_path):
    """Reads a pipe that reaches its end only when every process writing to it is gone."""
    os.mkfifo(tmp_path / "lifeline")
    pipe = os.open(tmp_path / "lifeline", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: os.read(pipe, 100) if select.select([pipe], [], [], 20)[0] else None
    os.close(pipe)


def test_input_output_and_status_pass_through_and_arguments_stay_text():
    script = 'cat; echo "$0" >&2; exit 3'
    done = run_program(["sh", "-c", script, "$(date); *"], timeout=20, stdin=b"hello")
    assert (done.returncode, done.stdout, done.stderr) == (3, b"hello", b"$(date); *\n")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["no-such-program"], "was not found"), (["echo", "\x00"], "arguments"), ([], "empty")],
)
def test_a_program_that_cannot_start_says_why(arguments, cause):
    with pytest.raises(ProgramError, match=cause):
        run_program(arguments, timeout=20)


def test_a_hanging_program_is_killed_with_its_children(tmp_path, lifeline):
    with pytest.raises(ProgramError, match="sh did not finish within 1s"):
        run_program(["sh", "-c", WITH_A_CHILD], timeout=1, cwd=tmp_path)
    assert [lifeline(), lifeline()] == [b"started\n", b""]


def test_a_program_and_its_children_die_when_the_caller_is_killed(tmp_path, lifeline):
    code = (
        "from stalework.repository.programs import run_program\n"
        f"run_program(['sh', '-c', {WITH_A_CHILD!r}], timeout=60)"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path) as caller:
        started = lifeline()
        caller.kill()
    assert [started, lifeline()] == [b"started\n", b""]
