"""The ladder of a looping run."""

import pytest

from stalework.consult.consultants import ConsultantError, Reply
from stalework.models import Consultation
from stalework.services.consultations import run_consultation, running
from tests.support.hooked import FAILURE, holding, live, wait


class Model:
    confidence = "High"

    def ask(self, prompt):
        if not self.confidence:
            raise ConsultantError("It is overloaded.")
        text = "#### Recommended Approach\n**Strategy**: Install it\n#### Confidence Level\n"
        return Reply(text=text + self.confidence, model="model")


@pytest.fixture
def model(settings, monkeypatch):
    settings.STALEWORK_CONSULTANT, model = "codex", Model()
    monkeypatch.setattr(running, "find_consultant", lambda *args, **options: model)
    return model


def loop_on(world):
    one = holding(world).loop()
    one.repeat(2)
    [word] = one.collect()
    assert word.text.startswith("Stalework")
    assert f'"{FAILURE}" came 5 times from `pytest`' in word.text
    one.repeat(2)
    assert not (world.escalations())
    assert not (Consultation.objects.exists())
    one.repeat(1)
    return one


def test_with_no_model_a_loop_that_goes_on_escalates_and_clears(world):
    one = loop_on(world)
    [escalation] = world.escalations()
    assert escalation.cause == world.bead().cause == "looping"
    assert f'"{FAILURE}" came 10 times' in escalation.reason
    assert not one.collect()
    one.work()
    assert not world.escalations()
    assert len(one.loop().collect()) == 1


def test_advice_is_delivered_and_gets_its_chance(world, model):
    one = loop_on(world)
    consultation = Consultation.objects.get()
    assert FAILURE in consultation.prompt
    run_consultation(consultation.pk)
    wait(world, "2s", one)
    [advice] = one.collect()
    assert "Install it" in advice.text
    one.repeat(2)
    assert not world.escalations()
    one.repeat(1)
    assert "then advice, and loops on" in world.escalations()[0].reason


@pytest.mark.parametrize(("confidence", "why"), [("Low", "Install it"), ("", "overloaded")])
def test_doubtful_or_failed_advice_goes_to_people(world, model, confidence, why):
    model.confidence, one = confidence, loop_on(world)
    run_consultation(Consultation.objects.get().pk)
    wait(world, "2s", one)
    assert why in world.escalations()[0].reason
    assert not (one.collect())
    assert not (Consultation.objects.needing_person())


@pytest.mark.parametrize("setting", [{"goals__skip_codex": True}, {"goals__daily_cap": 0}])
def test_the_limits_on_model_calls_apply(world, model, setting):
    world.configure(**setting)
    loop_on(world)
    assert (len(world.escalations()), Consultation.objects.count()) == (1, 0)


def test_a_loop_that_ends_calls_its_consultation_off(world, model):
    loop_on(world).work()
    assert Consultation.objects.get().state == "cancelled"


def test_with_nudging_off_it_is_told_nothing(world):
    world.configure(agents__nudge=False)
    one = holding(world).loop()
    one.repeat(3)
    assert (one.collect(), len(world.escalations())) == ([], 1)


def test_an_attended_loop_is_left_to_its_person_for_an_hour(world):
    one = holding(world, attended=True).loop()
    one.repeat(9)
    live(world, "55m", one)
    assert not (one.collect())
    assert not (world.escalations())
    live(world, "10m", one)
    assert [each.cause for each in world.escalations()] == ["looping"]
