"""The real program is only asked for its help. A script takes its place for the rest."""

import json
import re
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from stalework.consult.consultants import ConsultantError
from stalework.consult.consultants.codex import Codex
from tests.support.programs import require


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(code):
        script = tmp_path / "codex"
        script.write_text(f"#!{sys.executable}\nimport json, os, sys, time\n{code}\n")
        script.chmod(0o755)

    return install


def test_every_argument_is_in_the_real_programs_help():
    usage = subprocess.check_output([require("codex"), "exec", "--help"], text=True)
    arguments = Codex(model="any").arguments(Path("reply.md"))
    takes_value = {
        name: bool(value)
        for name, value in re.findall(r"^ +(?:-\w, )?(--[\w-]+)( <\w+>)?$", usage, re.MULTILINE)
    }
    rest = iter(arguments[2:-1])
    for argument in rest:
        name, joined, _ = argument.partition("=")
        if takes_value[name] and not joined:
            assert not next(rest).startswith("-")
    assert arguments[:4] == ["codex", "exec", "--sandbox", "read-only"]
    assert re.search(r"possible values: .*read-only", usage)
    assert arguments[-1] == "-"
    assert "if `-` is used" in " ".join(usage.split())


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
