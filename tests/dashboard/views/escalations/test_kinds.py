import pytest

from dashboard.views.escalations.kinds import WORDS, words_for
from stalework.models import Escalation
from stalework.models.escalations import KINDS
from stalework.rules.verdict import Severity


def test_every_kind_of_escalation_has_its_words():
    assert set(WORDS) == set(KINDS)


def test_an_unknown_kind_is_an_error():
    with pytest.raises(KeyError, match="build"):
        words_for(Escalation(kind="build", severity=Severity.HIGH))


@pytest.mark.parametrize("kind", KINDS)
def test_an_escalation_whose_item_is_deleted_keeps_its_reason(kind):
    words = words_for(Escalation(kind=kind, severity=Severity.HIGH, reason="It stalled"))
    assert (words.why, words.wording.button, words.iterations) == ("It stalled", "Inspect", 0)
