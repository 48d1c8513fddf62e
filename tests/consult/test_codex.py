"""A script takes the place of the program here. test_real_codex.py runs the real one."""

import json
import sys

import psutil
import pytest

from stalework.consult.consultants import ConsultantError
from stalework.consult.consultants.codex import Codex


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(code):
        script = tmp_path / "codex"
        script.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{code}\n")
        script.chmod(0o755)

    return install


def test_it_gets_the_prompt_on_standard_input_in_an_empty_folder(install, monkeypatch):
    monkeypatch.setenv("STALEWORK_EMAIL_URL", "smtp://me:secret@127.0.0.1")
    install(
        "seen = [sys.stdin.read(), os.listdir(), [n for n in os.environ if 'STALEWORK' in n]]\n"
        "with open(sys.argv[sys.argv.index('--output-last-message') + 1], 'w') as reply:\n"
        "    json.dump(seen, reply)\n"
        "usage = {'input_tokens': 9, 'output_tokens': 4}\n"
        "print(json.dumps({'type': 'turn.completed', 'usage': usage}), 'not JSON', sep='\\n')"
    )
    reply = Codex().ask("$(touch x) why?")
    assert json.loads(reply.text) == ["$(touch x) why?", [], []]
    assert (reply.prompt_tokens, reply.reply_tokens) == (9, 4)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("sys.exit('Not logged in')", "exited with status 1: Not logged in"),
        ("""print('{"type": "turn.failed", "error": {"message": "Quota"}}')""", "no reply: Quota"),
    ],
)
def test_a_failure_gives_its_cause(install, code, cause):
    install(code)
    with pytest.raises(ConsultantError, match=cause):
        Codex().ask("Why?")


def test_a_missing_program_is_named(install):
    with pytest.raises(ConsultantError, match="codex was not found"):
        Codex().ask("Why?")


def test_it_is_killed_at_its_timeout(install):
    install("time.sleep(600)")
    before = psutil.Process().children()
    with pytest.raises(ConsultantError, match=r"did not finish within 0\.3s"):
        Codex(timeout=0.3).ask("Why?")
    assert set(psutil.Process().children()) <= set(before)


def test_told_to_stop_it_is_killed_with_what_it_started(install, tmp_path):
    started = tmp_path / "started"
    install(f"if not os.fork(): os.symlink(str(os.getpid()), {str(started)!r})\ntime.sleep(600)")
    children = []

    def should_stop():
        if started.is_symlink():
            children.append(psutil.Process(int(started.readlink().name)))
        return bool(children)

    with pytest.raises(ConsultantError, match="cancelled"):
        Codex(timeout=600, should_stop=should_stop).ask("Why?")
    _, left = psutil.wait_procs(children, timeout=5)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in left)
