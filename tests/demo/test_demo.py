from datetime import timedelta

from stalework.alerts import outbox
from stalework.demo import build_demo
from stalework.models import (
    Agent,
    Change,
    Consultation,
    Delivery,
    Escalation,
    Event,
    Gap,
    Goal,
    Run,
    Tally,
    User,
)
from stalework.queries import insights
from stalework.queries.beads.explanations import agent_liveness
from stalework.rules import run_states
from stalework.services.patrol import patrol
from tests.conftest import NOW, join


def values(rows, *names):
    return set(rows.values_list(*names, flat=len(names) == 1))


def test_the_demo_shows_every_state_and_touches_nothing_outside(db, tmp_path, settings, mailoutbox):
    """One test, since a build takes seconds."""
    trace = tmp_path / "command-ran"
    settings.STALEWORK_PROBE_COMMAND = settings.STALEWORK_PING_COMMAND = f"sh -c 'touch {trace}'"
    settings.STALEWORK_CONSULTANT = "openai"

    projects = build_demo(tmp_path, now=NOW)

    assert [each.slug for each in projects if each.is_demo] == ["infra", "mobile", "shop"]
    assert not trace.exists()
    assert not User.objects.exists()
    assert not Delivery.objects.exists()
    assert values(Consultation.objects, "consultant", "state") == {
        ("person", "answered"),
        ("person", "waiting"),
    }
    assert values(Gap.objects, "status", "level") >= {
        *(("escalated", "stale"), ("clarifying", "warning"), ("deferred", "warning")),
        *(("known_gap", "ok"), ("resolved", "ok")),
    }
    assert values(Goal.objects, "pattern") >= {"plateau", "oscillating", "regression", "converging"}
    assert values(Goal.objects.exclude(gauge=""), "gauge", "cause") == {
        *(("changes", "stuck"), ("items", "quiet"), ("experiments", "")),
    }
    presences = {agent_liveness(agent, NOW).presence for agent in Agent.objects.all()}
    assert presences >= {"alive", "waiting", "paused", "silent", "dead", "person", "unknown"}
    known = Run.objects.known(NOW + timedelta(days=1))
    assert values(known, "state") == set(run_states.State)
    assert values(known, "waits_for") == set(run_states.Wait)
    assert known.count() == Run.objects.count() - 1
    assert values(Escalation.objects, "state") == set(Escalation.State.values)
    assert values(Escalation.objects, "cause") >= {"late", "held", "idle", "rediscovery", "age"}
    assert values(Change.objects, "state") == set(Change.State.values)
    decisions = insights.decision_times(projects, insights.last_days(NOW, 7), most=100)
    assert len(set(filter(None, decisions.by_day))) >= 4
    assert values(Event.objects.filter(action="reassigned"), "by") == {"patrol", "demo reviewer"}
    assert len(values(Tally.objects, "day")) >= 29
    assert not Event.objects.exclude(at__range=(NOW - timedelta(days=30), NOW)).exists()
    spec = tmp_path / "demo-repositories/shop/specs/009-search/spec.md"
    assert "[KNOWN GAP: G-002]" in spec.read_text()

    events = Event.objects.count()
    assert build_demo(tmp_path, now=NOW + timedelta(days=1)) == projects
    assert Event.objects.count() == events

    settings.STALEWORK_PROBE_COMMAND = settings.STALEWORK_PING_COMMAND = ""
    join(projects[-1], "admin")
    assert patrol(projects[-1], now=NOW).problems == []
    outbox.deliver(now=NOW)
    assert [message.subject for message in mailoutbox] == [
        "[shop] 2 stale gaps, 4 stuck goals, 1 stale bead, 3 consultation requests"
    ]
