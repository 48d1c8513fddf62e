import pytest
from django.utils.timezone import now

from stalework.consult.advice import Advice
from stalework.services.consultations import answer_consultation
from tests.support.commands import local, run  # noqa: F401
from tests.support.goals import configure


@pytest.mark.usefixtures("local")
def test_with_no_workers_consult_also_mails_the_call_for_rediscovery(project, reviewer, mailoutbox):
    configure(project, max_consultations=1)
    for iteration in range(1, 8):
        run("attempt G1 --project shop --result failed")
        run("consult G1 --project shop")
        if iteration == 4:
            advice = Advice(approach="Page it", confidence="high")
            answer_consultation(project.consultations.get(), advice=advice, by="ada", now=now())
    assert ["re-discovery" in message.body for message in mailoutbox] == [False, True]
