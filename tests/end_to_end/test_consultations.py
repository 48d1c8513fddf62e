import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.goals import HANG, model_server, reply
from tests.support.processes import CHECKOUT, PATIENCE, is_running, wait_until
from tests.support.programs import require

pytestmark = pytest.mark.end_to_end


@pytest.fixture
def model(stalework, monkeypatch):
    stalework.env |= {"STALEWORK_CONSULTANT": "openai", "STALEWORK_MODEL": "tiny"}
    stalework.run("project", "add", "shop")
    with model_server(monkeypatch) as server:
        yield server


def test_a_consultation_whose_process_is_killed_is_finished_by_the_next(stalework, model):
    model.answers = [HANG, reply()]
    stalework.run("attempt", "G1", "--project", "shop", "--result", "failed", "--iteration", 4)
    first = stalework.start("patrol")
    assert model.called.wait(PATIENCE)
    stalework.run("patrol")
    assert len(model.requests) == 1, "a call that is still running must not be made again"

    first.kill()
    stalework.run("patrol")
    assert stalework.sql("select state, tries from stalework_consultation") == [("answered", 2)]


def test_the_worker_that_called_a_model_is_replaced_and_the_next_one_answers(stalework, model):
    model.answers = [reply(), reply()]
    worker = stalework.start("worker")
    worker.wait_for_output("workers are running")
    answered = "SELECT id FROM stalework_consultation WHERE state = 'answered' AND tries = 1"

    def pools():
        return [each for each in worker.descendants() if each.name() != "sh"]

    for count, goal in enumerate(("G1", "G2"), 1):
        # The dispatcher, and three clusters of six processes.
        before = wait_until(lambda: len(found := pools()) == 19 and found, "the clusters")
        stalework.run("attempt", goal, "--project", "shop", "--result", "failed", "--iteration", 4)
        wait_until(lambda count=count: len(stalework.sql(answered)) == count, "the answer")
        wait_until(lambda old=before: sum(not is_running(each) for each in old) == 5, "new ones")

    assert worker.stop() == 0
    assert "Restarting" not in worker.output


def test_the_documented_shell_loop_gets_unstuck_by_its_guidance(stalework, model):
    require("jq")
    model.answers = [reply(approach="Delete the file\\name")]
    (stalework.folder / "src").mkdir()
    (stalework.folder / "src/app.py").write_text("# TODO\n")
    fix = stalework.folder / "fix"
    fix.write_text('#!/bin/sh\ncase "$1" in Delete*) rm src/app.py ;; esac\n')
    fix.chmod(0o755)
    loop = re.search(r"```sh\n(.*?)```", (CHECKOUT / "docs/goals.md").read_text(), re.DOTALL)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | stalework.env | {"PATH": path}
    env.pop("DJANGO_SETTINGS_MODULE", None)

    subprocess.run(["sh", "-c", loop], cwd=stalework.folder, env=env, check=True)

    assert stalework.sql("select iteration, source_status from stalework_goal") == [(6, "achieved")]
    assert stalework.sql("select iteration, outcome from stalework_consultation") == [
        (4, "achieved")
    ]
