"""From files on disk, through the patrol, to a mail server."""

from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from stalework.alerts.outbox import deliver
from stalework.models import Escalation, Spec
from stalework.repository.times import format_time
from stalework.services.gaps import decisions, loops
from tests.support.api_client import api_client
from tests.support.checkout import INDEX_PATH, SPEC_PATH, index_asking
from tests.support.gaps import accept, answer, connect, gap, run_patrol, signed
from tests.support.smtp import body, smtp  # noqa: F401

OLD, NEW = "Who can unlock an account?", "Are card numbers stored?"
DAY = timedelta(days=1)


@pytest.fixture
def mail(project, reviewer, clock, request):
    """Lets time pass and patrols run, and gives the text of what was mailed meanwhile."""
    server = request.getfixturevalue("smtp")

    def mail(after=timedelta(minutes=5)):
        before = len(server.messages)
        clock.shift(after)
        run_patrol(project, 2)
        deliver(now=timezone.now())
        return [body(message) for message in server.messages[before:]]

    return mail


@pytest.fixture
def files(project, tmp_path, mail):
    files = connect(project, tmp_path, index=index_asking(OLD))
    assert len(mail()) == 1
    return files


def now():
    return format_time(timezone.now())


def test_a_review_date_that_arrives_is_mailed_once(files, mail):
    accept("G-002", review_on=timezone.now().date() + 2 * DAY)
    assert mail(DAY) == []
    (told,) = mail(DAY)
    assert OLD in told
    assert mail() == []
    assert "~~[KNOWN GAP: G-002]~~" in files.text(SPEC_PATH)
    assert Escalation.objects.open().get().gap == gap("G-002")


def test_a_loop_that_rewrites_its_index_loses_no_decision_and_repeats_no_mail(files, mail):
    files.put(INDEX_PATH, index_asking(OLD, 5, now()))
    assert mail() == []
    answer("G-002")
    assert mail() == []
    files.put(INDEX_PATH, index_asking(OLD, 6, now()))
    assert (mail(), gap("G-002").stale_count) == ([], 1)
    files.put(INDEX_PATH, index_asking(OLD, 8, now()))
    assert len(mail()) == 1
    accept("G-002")
    assert mail() == []
    files.put(INDEX_PATH, index_asking(OLD, 9, now()))
    assert (mail(), gap("G-002").status) == ([], "known_gap")
    files.put(INDEX_PATH, index_asking(NEW, 4, now()))
    (told,) = mail()
    assert (NEW in told, OLD in told) == (True, False)


@pytest.mark.parametrize("stale", [True, False])
def test_a_stopped_loop_that_runs_on_is_shown_and_mailed(files, mail, client, reviewer, stale):
    if stale:
        decisions.edit_by_hand([gap("G-002")], **signed())
    else:
        answer("G-002")
        loops.stop_loop(Spec.objects.get(), **signed())
    assert mail() == []
    files.change(INDEX_PATH, "| terminated |", "| clarifying |")
    (told,) = mail()
    assert "told to stop, but runs on" in told
    assert (mail(), Escalation.objects.open().count()) == ([], 1)
    client.force_login(reviewer)
    spec = Spec.objects.get()
    for page in (reverse("specs"), reverse("spec", args=[spec.pk])):
        assert "Terminated" not in client.get(page).text
    assert api_client(spec.project).get(f"specs/{spec}/").json()["action"] == "terminate"
    loops.stop_loop(spec, **signed())
    assert (mail(), files.spec().loop_status) == ([], "terminated")
    assert Spec.objects.get().loop_status == "terminated"


def test_a_loop_that_ignores_the_apis_word_runs_on(project, clock):
    agent, statuses = api_client(project, "agent"), []
    agent.put("specs/auth/", {"iteration": 1, "gaps": [{"id": "G-001"}]})
    loops.stop_loop(Spec.objects.get(), **signed())
    for iteration in (2, 3):
        clock.shift(timedelta(minutes=1))
        reply = agent.put("specs/auth/", {"iteration": iteration}).json()
        statuses.append((reply["loop_status"], reply["action"], Escalation.objects.open().count()))
    assert statuses == [("terminated", "terminate", 0), ("clarifying", "terminate", 1)]


def test_a_gaps_line_is_right_once_the_stop_is_written(project, files):
    decisions.edit_by_hand([gap("G-002")], **signed())
    run_patrol(project)
    assert files.text(INDEX_PATH).splitlines()[gap("G-002").line - 1].startswith("| G-002 |")
