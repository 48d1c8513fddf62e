"""The real SDK, against a server on loopback."""

import pytest

from stalework.consult.consultants import ConsultantError, Reply, find_consultant
from stalework.consult.consultants.openai_server import OpenAIServer
from tests.support.goals import DRIP, HANG, completion, model_server


@pytest.fixture
def server(monkeypatch):
    with model_server(monkeypatch) as server:
        yield server


def ask(timeout=30):
    return OpenAIServer(model="tiny", timeout=timeout).ask("Why?")


def test_the_prompt_alone_is_sent_and_the_tokens_come_back(server):
    server.answers = ["Because."]
    assert ask() == Reply("Because.", "tiny", 700, 120)
    messages = [{"role": "user", "content": "Why?"}]
    assert server.requests == [
        {"path": "/v1/chat/completions", "model": "tiny", "messages": messages}
    ]


@pytest.mark.parametrize("status", [429, 500])
def test_a_passing_failure_is_retried(server, status):
    server.answers = [(status, {}), "Because."]
    assert ask().text == "Because."


@pytest.mark.parametrize(("status", "tries"), [(429, 3), (500, 3), (401, 1)])
def test_a_lasting_failure_gives_its_cause_without_the_key(server, status, tries):
    server.answers = [(status, {"error": {"message": "No luck with the-test-key"}})]
    with pytest.raises(ConsultantError, match=f"HTTP {status}: No luck with …"):
        ask()
    assert len(server.requests) == tries


def test_a_server_that_never_answers_times_out(server):
    server.answers = [HANG]
    with pytest.raises(ConsultantError, match=r"did not answer within 0\.2s"):
        ask(timeout=0.2)


def test_the_timeout_is_for_the_whole_call_however_the_server_drips(server):
    server.answers = [DRIP]
    with pytest.raises(ConsultantError, match="did not answer within 3s"):
        ask(timeout=3)
    assert server.hung_up.wait(30)
    assert len(server.requests) == 1


def test_a_call_that_is_told_to_stop_hangs_up(server):
    server.answers = [DRIP]
    consultant = find_consultant(
        "openai", model="tiny", timeout="10m", should_stop=server.called.is_set
    )
    with pytest.raises(ConsultantError, match="cancelled"):
        consultant.ask("Why?")
    assert server.hung_up.wait(30)


@pytest.mark.parametrize("text", ["Beca", None])
@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_reply_that_the_server_ended_early_is_marked(server, text, reason):
    server.answers = [(200, completion(text, reason))]
    assert ask() == Reply(text or "", "tiny", 700, 120, is_cut_off=True)


@pytest.mark.parametrize(
    "body", [b"<html>", b'{"choices": [', {}, [], {"choices": []}, {"choices": [{}]}]
)
def test_a_malformed_response_is_a_clear_failure(server, body):
    server.answers = [(200, body)]
    with pytest.raises(ConsultantError, match="other than a chat completion"):
        ask()


def test_an_empty_reply_is_a_failure(server):
    server.answers = [(200, completion(None))]
    with pytest.raises(ConsultantError, match="empty"):
        ask()


def test_a_local_server_needs_no_key_and_need_not_count_tokens(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server.answers = [(200, completion("Because.") | {"usage": None})]
    assert ask() == Reply("Because.", "tiny")


@pytest.mark.parametrize(
    ("name", "model", "timeout", "variable"),
    [
        ("gpt", "tiny", "3m", "STALEWORK_CONSULTANT"),
        ("openai", "", "3m", "STALEWORK_MODEL"),
        ("openai", "tiny", "soon", "STALEWORK_CONSULT_TIMEOUT"),
    ],
)
def test_a_wrong_setting_is_named(server, name, model, timeout, variable):
    with pytest.raises(ConsultantError, match=variable):
        find_consultant(name, model=model, timeout=timeout).ask("Why?")
    assert server.requests == []
