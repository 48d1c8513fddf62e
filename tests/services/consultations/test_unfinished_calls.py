import threading

import pytest
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from stalework.services import consultations
from tests.support.goals import DRIP, completion, reply, stuck_goal, work


@pytest.mark.parametrize(
    "answer", [(200, completion(reply(), "length")), f"<think>\n{reply()}"], ids=["limit", "think"]
)
def test_a_reply_that_was_cut_off_goes_to_a_person_and_says_so(
    project, reviewer, model, client, answer
):
    model.answers = [answer]
    goal = stuck_goal(project)
    work(project)
    kept = goal.consultations.get()
    assert (kept.state, kept.advice, kept.alerts.count()) == ("unparsed", None, 1)
    assert project.goals.get().guidance is None
    client.force_login(reviewer)
    page = client.get(reverse("consultation", args=[kept.pk]), follow=True).text
    assert "The reply was cut off" in page
    assert "Page every query" in page


def test_a_reply_too_long_to_read_whole_is_no_guidance(project, model):
    model.answers = [reply() + "On second thoughts, no. " * 5000]
    goal = stuck_goal(project)
    work(project)
    assert (goal.consultations.get().state, project.goals.get().guidance) == ("unparsed", None)


def test_cancelling_ends_the_call_and_frees_the_worker(transactional_db, project, model, settings):
    settings.STALEWORK_CONSULT_TIMEOUT = "10m"
    model.answers = [DRIP]
    queued = consultations.consult_unattended(stuck_goal(project), now=timezone.now())

    def run():
        consultations.run_consultation(queued.pk)
        connection.close()

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    assert model.called.wait(60)
    consultations.cancel_consultation(queued, by="ada", now=timezone.now())
    worker.join(30)
    assert not worker.is_alive()
    assert model.hung_up.wait(30)
    queued.refresh_from_db()
    assert (queued.state, queued.error, queued.alerts.count()) == ("cancelled", "", 0)
