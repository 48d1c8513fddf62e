import pytest

from stalework.connect import wire
from stalework.models import Command, Message
from tests.conftest import join
from tests.support.bead_pages import queries_for
from tests.support.run_pages import start, tell, watcher_of

pytestmark = pytest.mark.usefixtures("clock")


def ask_permission(session, text="rm -r build", request="r1"):
    tell(session, wire.AskedPermission, tool="Bash", text=text, request=request)


def decide(client, run, **fields):
    return client.post(f"/runs/{run.pk}/decide/", fields, follow=True).text


def test_a_reply_is_followed_until_it_is_acted_on(client, panel, project):
    session, run = start(watcher_of(project))
    tell(session, wire.AskedQuestion, text="Which port?")
    assert "Which port?" in panel(run)

    client.post(f"/runs/{run.pk}/reply/", {"text": "8080", "question_number": 1})
    assert ">Queued<" in panel(run)
    session.watcher.report()
    session.watcher.report()
    assert ">Delivered<" in panel(run)
    session.use("make serve")
    session.watcher.report()
    assert ">Acted on<" in panel(run)


def test_a_reply_to_an_earlier_question_is_refused_and_its_text_kept(client, panel, project):
    session, run = start(watcher_of(project))
    tell(session, wire.AskedQuestion, text="May I add a test?")
    tell(session, wire.AskedQuestion, text="May I drop the table?")

    refused = client.post(f"/runs/{run.pk}/reply/", {"text": "Yes, do", "question_number": 1})

    assert (refused.status_code, Message.objects.count()) == (422, 0)
    assert "May I drop the table?" in refused.text
    assert "Yes, do</textarea>" in refused.text


def test_a_run_that_cannot_be_woken_gives_the_command_to_attach(panel, project):
    session, run = start(watcher_of(project), program="gemini")
    assert "cannot be woken" not in panel(run)
    tell(session, wire.TurnEnded)
    assert "cannot be woken" in panel(run)
    assert f"gemini --resume {run.key}" in panel(run)


def test_a_loop_shows_its_failure_and_count(panel, project):
    session, run = start(watcher_of(project))
    for _ in range(6):
        session.use("make test", failure="KeyError: <id>")
    session.watcher.report()
    assert "The same failure 6 times" in panel(run)
    assert "KeyError: &lt;id&gt;" in panel(run)


def test_a_request_is_shown_whole_with_nothing_hidden(panel, project):
    session, run = start(watcher_of(project))
    tail = "x" * 15_000
    ask_permission(session, f"echo <b>\u202eok\x1b[2K\r\u200b\u3164\u00a0\nrm -r {tail}.")

    request = panel(run).split('<pre class="request amber">')[1].split("</pre>")[0]

    assert request.startswith("echo &lt;b&gt;<mark>U+202E</mark>ok<mark>U+001B</mark>[2K")
    assert all(f"U+{code}" in request for code in ("000D", "200B", "3164", "00A0"))
    assert request.endswith(f"\nrm -r {tail}.")


@pytest.mark.parametrize("action", ["approve", "deny"])
def test_only_the_request_that_was_seen_is_answered(client, panel, project, action):
    session, run = start(watcher_of(project))
    ask_permission(session)
    ask_permission(session, "rm -r src", "r2")

    decide(client, run, action=action, question_number=1)
    decide(client, run, action=action)
    assert not Command.objects.exists()
    page = decide(client, run, action=action, question_number=2)
    assert list(Command.objects.values_list("action", "request")) == [(action, "r2")]
    assert "is on its way to builder" in page
    assert 'value="approve"' not in page


def test_an_open_panel_never_gains_a_button_to_approve(client, panel, project):
    session, run = start(watcher_of(project))
    ask_permission(session)
    assert 'value="approve"' in client.get(f"/runs/{run.pk}/parts/?seen=1").text
    ask_permission(session, "rm -r src", "r2")
    parts = client.get(f"/runs/{run.pk}/parts/?seen=1").text
    assert 'value="approve"' not in parts
    assert "Read the request" in parts


@pytest.mark.parametrize(
    ("action", "kind", "fields"),
    [
        ("stop", wire.Prompted, {}),
        ("resume", wire.Died, {}),
        ("approve", wire.AskedPermission, {"text": "ls", "request": "r1"}),
    ],
)
def test_a_command_is_offered_only_where_it_is_allowed(
    client, panel, project, action, kind, fields
):
    watcher = watcher_of(project, allow=[])
    session, run = start(watcher)
    tell(session, kind, **fields)
    seen = {"question_number": 1}
    assert f'value="{action}"' not in panel(run)
    assert f"--allow {action}" in panel(run)
    decide(client, run, action=action, **seen)
    assert not Command.objects.exists()

    watcher.allow = [action]
    watcher.report()
    assert f'value="{action}"' in panel(run)
    decide(client, run, action=action, **seen)
    tell(session, wire.Obeyed, command=Command.objects.get(action=action).pk, error="It is busy")
    assert "was not carried out: It is busy" in panel(run)


def test_a_viewer_is_offered_nothing(client, project):
    session, run = start(watcher_of(project))
    ask_permission(session)
    client.force_login(join(project, "viewer"))
    page = client.get(f"/runs/{run.pk}/parts/?seen=1").text
    assert "rm -r build" in page
    assert "<form" not in page


def test_a_beads_panel_has_its_run_and_starts_a_fresh_one(client, panel, project):
    session, run = start(watcher_of(project), bead="app-1")
    bead = project.beads.get()
    tell(session, wire.AskedQuestion, text="Which port?")
    assert f"/runs/{run.pk}/reply/" in panel(bead)
    assert "Start a fresh agent" not in panel(bead)

    tell(session, wire.Died)
    assert "Start a fresh agent" in panel(bead)
    sent = {"program": "claude", "version": project.beads.get().version}
    assert "Start is on its way" in client.post(f"/beads/{bead.pk}/start/", sent, follow=True).text
    assert Command.objects.values_list("action", "bead", "program").get() == (
        *("start", bead.pk, "claude"),
    )
    assert 'hx-trigger="every' in panel(bead)
    tell(session, wire.Obeyed, command=Command.objects.get().pk, error="It is not trusted")
    assert 'hx-trigger="every' not in panel(bead)


def test_a_longer_history_takes_no_more_queries(lead, project):
    session, run = start(watcher_of(project), bead="app-1")
    few = queries_for(lead, f"/runs/{run.pk}/")
    for number in range(30):
        session.use(f"make {number}")
        lead.post(f"/runs/{run.pk}/reply/", {"text": "Go on", "question_number": 0})
    session.watcher.report()
    assert queries_for(lead, f"/runs/{run.pk}/") == few


def test_a_run_that_ended_on_a_question_is_resumed_with_the_answer(client, panel, project):
    session, run = start(watcher_of(project), bead="app-1")
    tell(session, wire.TurnEnded, message="Which port?", asks=True)
    tell(session, wire.Exited)
    assert "Your answer" in panel(run)
    assert "Start a fresh agent on it" in panel(run)
    assert "Your message: " in decide(client, run, action="resume", text="\0")
    decide(client, run, action="resume", text="8080")
    assert Command.objects.get().text == "8080"


def test_the_command_that_allows_more_keeps_what_is_allowed(panel, project):
    _, run = start(watcher_of(project, allow=["approve"]))
    assert "stalework connect --allow stop --allow approve<" in panel(run)
