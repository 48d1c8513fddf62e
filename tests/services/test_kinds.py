import pytest

from stalework.alerts.digest import Item, Section
from stalework.models import WATCHED, Source
from stalework.models.escalations import KINDS as ESCALATED
from stalework.rules.causes import Cause
from stalework.rules.liveness import Presence
from stalework.services.kinds import KINDS, kind_of


def test_each_watched_model_has_a_kind_of_its_own():
    assert [kind_of(model.kind) for model in WATCHED] == list(KINDS)
    assert kind_of("spec") is kind_of("gap")


def test_an_unknown_kind_is_an_error():
    with pytest.raises(LookupError, match="'story' is not a kind of item"):
        kind_of("story")


def section(*kinds):
    texts = dict.fromkeys(("event", "subject", "title", "reason", "severity", "url"), "")
    items = [Item(id=1, alert=1, project=1, kind=kind, **texts) for kind in kinds]
    return Section(slug="shop", name="shop", counts="", items=items)


def test_a_message_has_a_place_for_every_kind_and_drops_none_in_silence():
    assert all(section(*ESCALATED).by_kind[kind] for kind in ESCALATED)
    with pytest.raises(KeyError, match="story"):
        _ = section("story").by_kind


def test_every_presence_and_every_failure_of_a_source_is_a_cause():
    assert [presence.cause for presence in Presence] == list(Presence)
    assert [Cause(state) for state in Source.FAILING] == list(Source.FAILING)
