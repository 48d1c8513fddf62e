"""Whatever people decide and whatever then goes wrong, stalled work stays in someone's sight.

What is hidden is checked against the changes, messages and consultations themselves, and not
through the table of carriers, which is what this tests.
"""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.core import mail
from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from stalework.consult.advice import Advice
from stalework.models import Change, Escalation, Project
from stalework.repository.edits import Outcome
from stalework.services.beads.decisions import close, defer
from stalework.services.beads.ignoring import ignore, watch_again
from stalework.services.changes.decisions import cancel_change, retry_change
from stalework.services.changes.outcomes import record_outcomes
from stalework.services.consultations import answers, guidance
from stalework.services.escalations import decisions
from stalework.services.gaps import loops
from stalework.services.gaps.decisions import accept_as_known, edit_by_hand
from stalework.services.refusals import RefusedError
from stalework.services.schedule import due_projects
from tests.conftest import NOW
from tests.support.gaps import connect, gap
from tests.support.goals import attempt, stuck_goal
from tests.support.under_way import ask, give, reply, signed
from tests.support.work import World, bead

pytestmark = pytest.mark.slow
LONGEST = timedelta(hours=2)
ADVICE = Advice(approach="Try the other way", confidence="high")
DECISIONS = ["reassign", "reply", "edit", "accept", "ask gap", "ask goal", "guide"]
OF_BEADS = ["close", "defer", "ignore", "watch"]


class Team(RuleBasedStateMachine):
    """Each run starts from the same stalled gap, goal, bead and agent, and is rolled back."""

    def __init__(self, start, reviewer, seen):
        super().__init__()
        self.reviewer, self.seen, self.savepoint = reviewer, seen, transaction.savepoint()
        start.clock.move_to(NOW, tick=False)
        self.world = World(Project.objects.get(), start.clock, start.root)
        self.put_off, self.hidden, self.unmailed = {}, set(), set()
        self.is_ignored = False

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint)

    @property
    def project(self):
        return self.world.project

    @property
    def goal(self):
        return self.project.goals.get()

    @rule(what=st.sampled_from(DECISIONS), mishap=st.none() | st.integers(0, 11))
    def decide(self, what, mishap):
        """Often with what befalls it next, which steps drawn at random would seldom hit."""
        by = self.reviewer
        with suppress(RefusedError):
            {
                "reassign": lambda: give(self.world, by),
                "reply": lambda: reply(self.world, by),
                "edit": lambda: edit_by_hand([gap()], **signed(by)),
                "accept": lambda: accept_as_known([gap()], reason="R", decision="D", **signed(by)),
                "ask gap": lambda: ask(gap(), by),
                "ask goal": lambda: ask(self.goal, by),
                "guide": lambda: guidance.edit_guidance(self.goal, approach="Page", **signed(by)),
            }[what]()
        if mishap is not None:
            self.nothing_is_out_of_sight()
            self.befall(mishap)

    @rule(what=st.sampled_from(OF_BEADS), mishap=st.none() | st.integers(0, 5))
    def decide_bead(self, what, mishap):
        """In place of any earlier decision, which would otherwise hold most of these off."""
        beads, by = [self.world.bead()], signed(self.reviewer)
        for earlier in beads[0].change_set.pending():
            cancel_change(earlier, **by)
            self.nothing_is_out_of_sight()
        [result] = {
            "close": lambda: close(beads, reason="Done", **by),
            "defer": lambda: defer(beads, until=timezone.now() + timedelta(days=1), **by),
            "ignore": lambda: ignore(beads, **by),
            "watch": lambda: watch_again(beads, **by),
        }[what]()
        if result.state == "applied":
            self.is_ignored = what == "ignore"
            self.seen.add(what)
        if mishap is not None:
            self.nothing_is_out_of_sight()
            self.befall(mishap)

    @rule(choice=st.integers(0, 99))
    def befall(self, choice):
        """Something that can happen now to a decision."""
        if events := list(self.possible_events()):
            with suppress(RefusedError):
                events[choice % len(events)]()

    def possible_events(self):
        by = signed("someone else")
        for each in self.project.changes.pending().order_by("pk"):
            yield lambda each=each: cancel_change(each, **by)
            yield lambda each=each: self.report(each, "refused")
            yield lambda each=each: self.report(each, "waiting")
        for each in self.project.changes.filter(state="refused").order_by("pk"):
            yield lambda each=each: retry_change(each, **by)
        for each in self.project.consultations.filter(state="waiting").order_by("pk"):
            yield lambda each=each: answers.cancel_consultation(each, **by)
            yield lambda each=each: answers.answer_consultation(each, advice=ADVICE, **by)
        if gap().spec.stopped_at:
            yield lambda: loops.resume_loop(gap().spec, **by)
        if self.goal.guidance:
            yield lambda: guidance.withdraw_guidance(self.goal, **by)
            yield lambda: attempt(self.project)

    def report(self, change, result):
        """As a checkout that writes would."""
        self.project.write_back = True
        outcome = Outcome(change=change.pk, result=result, reason="It went wrong")
        record_outcomes(self.project, [outcome], now=timezone.now(), lasting=True)
        self.project.refresh_from_db()

    @rule(note=st.sampled_from(["May I?", "Shall I?"]), keep_mail=st.booleans())
    def agent_reports(self, note, keep_mail):
        self.world.beat(state="waiting", note=note, keep_mail=keep_mail)

    @rule(choice=st.integers(0, 3), hours=st.sampled_from([None, 1]))
    def put_one_off(self, choice, hours):
        rows = self.world.escalations()
        chosen = rows[choice % len(rows)]
        if hours:
            decisions.snooze([chosen], duration=timedelta(hours=hours), **signed(self.reviewer))
        else:
            decisions.acknowledge([chosen], **signed(self.reviewer))
        self.put_off[chosen.pk] = timezone.now() + timedelta(hours=hours or 24)

    @rule(time=st.sampled_from(["5m", "16m", "3h", "25h"]), restarts=st.booleans())
    def time_passes(self, time, restarts):
        """The workers come back, knowing only the database, and patrol if they see a need."""
        self.world.skip(time)
        if restarts:
            self.world.project = Project.objects.get()
        self.nothing_is_out_of_sight()
        assert not self.unmailed or due_projects(timezone.now()).exists()
        mail.outbox.clear()
        self.world.patrol()
        self.nothing_is_out_of_sight()
        sent = "".join(each.body for each in mail.outbox)
        for each in Escalation.objects.open().filter(pk__in=self.unmailed):
            assert f"/escalations/{each.pk}/" in sent
            self.seen.add("mailed")
        self.unmailed.clear()
        assert all(
            each.due_at > timezone.now()
            for each in self.world.escalations()
            if each.state != "open"
        )

    @invariant()
    def nothing_is_out_of_sight(self):
        found = Escalation.objects.unresolved().with_standing().with_carrier()
        rows = {each.subject: each for each in found}
        assert self.stalled() <= rows.keys()
        inbox = set(Escalation.objects.open().values_list("pk", flat=True))
        for each in rows.values():
            if each.pk in inbox:
                continue
            if each.state == "open":
                going = each.under_way
                assert timezone.now() < going.until <= timezone.now() + LONGEST
                assert self.is_moving(each)
                self.seen.add(going.carrier)
            else:
                assert each.due_at <= self.put_off[each.pk]
        self.unmailed = (self.unmailed | self.hidden) & inbox
        self.hidden = {each.pk for each in rows.values()} - inbox

    def stalled(self):
        """Nothing here settles work, save an acceptance that has not failed, and Not stalled."""
        accepted = gap().change_set.filter(action="accept", state="pending").exists()
        settled = {"G-001": accepted, "app-1": self.is_ignored}
        return {"Amber", "G1", *(name for name in settled if not settled[name])}

    def is_moving(self, escalation):
        item = escalation.item
        going = Change.objects.filter(state="pending", failing=False)
        if item.kind == "bead":
            return going.filter(bead=item).exists()
        if item.kind == "agent":
            return item.messages.filter(kind="reply", question=item.question).exists()
        if item.consultations.filter(state="waiting").exists():
            return True
        if item.kind == "goal":
            return bool(item.guidance)
        return going.filter(pk=item.spec.change_set.latest("pk").pk, action="stop").exists()


def test_stalled_work_is_in_the_inbox_or_under_way_or_put_off(world, reviewer):
    world.configure(goals__max_consultations=0, patrol__interval="1d")
    connect(world.project, world.root, write=False)
    world.export(bead(idle="2h", assignee="Elm"))
    world.beat(state="waiting", note="May I?")
    stuck_goal(world.project)
    world.patrol()
    seen = set()
    run_state_machine_as_test(
        lambda: Team(world, reviewer, seen),
        settings=settings(
            derandomize=True,
            max_examples=10,
            stateful_step_count=15,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert seen >= {"reassignment", "reply", "hand_edit", "consultation", "guidance", "mailed"}
    assert seen >= {"closing", "deferral", "ignore", "watch"}
