import pytest

from tests.support.commands import local, run  # noqa: F401
from tests.support.goals import configure


@pytest.mark.usefixtures("local")
def test_with_no_workers_consult_also_mails_the_call_for_rediscovery(project, reviewer, mailoutbox):
    configure(project, max_consultations=1)
    for _ in range(7):
        run("attempt G1 --project shop --result failed")
        run("consult G1 --project shop")
    assert ["re-discovery" in message.body for message in mailoutbox] == [False, True]
