import json

import pytest
from django.db.models import F
from django.utils import timezone

from stalework.models import Escalation, Spec
from tests.support.bead_pages import add_beads, add_source, submit


@pytest.fixture
def add(client, project):
    def add(name, /, **typed):
        form = client.get(f"/admin/stalework/{name}/add/")
        return submit(client, form, **{"project": project.pk} | typed)

    return add


def edit_page(client, item):
    return client.get(f"/admin/stalework/{item.kind}/{item.pk}/change/")


def errors(response):
    return response.context["adminform"].form.errors


def iterations(*values):
    rows = {"iterations-TOTAL_FORMS": len(values)}
    for index, value in enumerate(values):
        row = {"number": index + 1, "result": "not_achieved", "value": value, "files": "a.py, b.py"}
        rows |= {f"iterations-{index}-{name}": typed for name, typed in row.items()}
    return rows


def test_a_bead_entered_by_hand_is_judged_at_once(add, project, project_admin):
    add("bead", key="app-1", assignee="PinkHill", updated_at_1="09:00", blockers="app-0, app-9")
    bead = project.beads.get()
    project.refresh_from_db()
    assert (bead.level, bead.blockers) == ("stale", ["app-0", "app-9"])
    assert bead.escalation_set.get().state == "open"
    assert bead.event_set.filter(action="entered", by=str(project_admin)).exists()
    assert project.agents.get().name == "PinkHill"
    assert project.relations_outdated
    assert project.next_patrol_at <= timezone.now()


def test_an_id_is_used_once_and_only_in_the_admins_own_project(add, project, other_project):
    add_beads(project, "app-1")
    assert "already exists" in add("bead", key="app-1").text
    assert "project" in errors(add("bead", key="app-2", project=other_project.pk))


def test_closing_a_bead_resolves_its_escalation(client, project):
    (bead,) = add_beads(project, "app-1", labels=["ui"])
    submit(client, edit_page(client, bead), status="closed", level="warning", assignee="Other")
    bead.refresh_from_db()
    assert (bead.level, bead.assignee, bead.version) == ("ok", "PinkHill", 2)
    assert bead.escalation_set.get().state == "resolved"
    assert bead.event_set.get(action="edited").text == "Changed status"


def test_the_second_of_two_editors_is_told_and_keeps_what_they_typed(client, project):
    (bead,) = add_beads(project, "app-1")
    page = edit_page(client, bead)
    project.beads.update(version=F("version") + 1)
    refused = submit(client, page, title="Typed with care")
    assert "This changed after you opened it" in refused.text
    assert "Typed with care" in refused.text
    assert project.beads.get().title == "Work on app-1"


def test_what_a_source_owns_is_read_only(client, project):
    (bead,) = add_beads(project, "app-1", source=add_source(project))
    assert submit(client, edit_page(client, bead), title="Mine").status_code == 403
    assert client.post(f"/admin/stalework/bead/{bead.pk}/delete/").status_code == 403


def test_deleting_an_entry_resolves_its_escalation_and_keeps_its_history(client, project):
    (bead,) = add_beads(project, "app-1")
    client.post(f"/admin/stalework/bead/{bead.pk}/delete/", {"post": "yes"})
    project.refresh_from_db()
    assert not project.beads.exists()
    assert Escalation.objects.get().state == "resolved"
    assert project.events.filter(subject="app-1", action="deleted").exists()
    assert not project.counts.get("stale_beads")


def test_a_gap_turns_stale_as_its_specs_loop_goes_on(client, add, project):
    add("spec", key="012-checkout", iteration=1)
    spec = project.specs.get()
    add("gap", spec=spec.pk, key="G-1", question="How long?", **{"attempts-0-answer": "A while"})
    gap = spec.gaps.get()
    assert (gap.project, gap.level, gap.attempts.get().answer) == (project, "ok", "A while")
    submit(client, edit_page(client, spec), iteration=4)
    gap.refresh_from_db()
    assert (gap.status, gap.stale_count) == ("escalated", 3)
    client.post(f"/admin/stalework/spec/{spec.pk}/delete/", {"post": "yes"})
    assert Escalation.objects.get().state == "resolved"


def test_a_gap_cannot_join_a_spec_that_is_read_from_a_repository(add, project):
    spec = Spec.objects.create(project=project, key="read", source=add_source(project))
    assert "spec" in errors(add("gap", spec=spec.pk, key="G-1", question="How long?"))


def test_a_goal_takes_its_whole_history(client, add, project):
    whys = [{"perspective": "security", "root_cause": "No limit"}]
    snippets = [{"path": "a.py", "code": "rows = all()"}]
    facts = {"five_whys": json.dumps(whys), "snippets": json.dumps(snippets), "blockers": "No ORM"}
    add("goal", key="G1", target="0", **facts, **iterations("31", "9", "9", "9"))
    goal = project.goals.get()
    assert (goal.iteration, goal.current, goal.target) == (4, 9, 0)
    assert (goal.level, goal.pattern) == ("stale", "plateau")
    assert (goal.five_whys, goal.snippets, goal.blockers) == (whys, snippets, "No ORM")
    assert goal.iterations.last().files == ["a.py", "b.py"]

    assert submit(client, edit_page(client, goal)).status_code == 302
    assert not goal.event_set.filter(action="edited").exists()
    submit(client, edit_page(client, goal), source_status="Achieved")
    assert goal.escalation_set.get().state == "resolved"


def test_a_goal_takes_units_and_a_direction(client, add, project):
    add("goal", key="G1", target="90%", **iterations("60%", "70%", "80%", "85%"))
    goal = project.goals.get()
    assert (goal.current, goal.target, goal.cause) == (85, 90, "converging")
    submit(client, edit_page(client, goal), target="", direction="lower")
    assert project.goals.get().cause == "stuck"


def test_an_edit_keeps_what_the_loop_reported_meanwhile(client, add, project):
    add("goal", key="G1", **iterations("31"))
    goal = project.goals.get()
    page = edit_page(client, goal)
    goal.iterations.create(number=2, value=9)
    project.goals.update(iteration=2, current=9)
    assert "already recorded" in submit(client, page, **{"iterations-1-number": 2}).text
    submit(client, page, summary="Bound the queries")
    goal.refresh_from_db()
    assert (goal.summary, goal.iteration, goal.current) == ("Bound the queries", 2, 9)


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("five_whys", "[{", "valid JSON"),
        ("five_whys", '{"problem": "x"}', "Enter a list"),
        ("five_whys", '["x"]', "Entry 1 is not an object"),
        ("five_whys", '[{}, {"rootcause": "x"}]', "Entry 2: 'rootcause' is not one of"),
        ("five_whys", '[{"iteration": "two"}]', "iteration"),
        pytest.param("five_whys", "[" * 100_000, "nested too deeply", id="deep"),
        ("snippets", '[{"path": "a.py"}]', "missing required field `code`"),
        ("target", "nan", "finite number"),
    ],
)
def test_a_goals_bad_field_is_named_and_nothing_is_saved(add, project, field, typed, message):
    refused = add("goal", key="G1", **{field: typed})
    assert message in errors(refused)[field][0]
    assert not project.goals.exists()


def test_an_agent_can_be_added_as_a_backup_and_switched(client, add, project):
    add("agent", name="Spare", is_backup="on")
    agent = project.agents.get(is_backup=True)
    submit(client, edit_page(client, agent), is_orchestrator="on", state="exited")
    agent.refresh_from_db()
    assert (agent.is_backup, agent.is_orchestrator, agent.state) == (True, True, "")
    assert [event.text for event in agent.event_set.order_by("pk")] == [
        "Backup on",
        "Orchestrator on",
    ]


def test_a_gap_entered_before_the_first_iteration_escalates(client, add, project):
    add("spec", key="001-login")
    spec = Spec.objects.get()
    add("gap", spec=spec.pk, key="G-001", question="Who can unlock an account?")
    for iteration in (1, 4):
        submit(client, edit_page(client, spec), iteration=iteration)
    assert project.escalations.open().get().reason == "Unresolved after 3 iterations"


def test_a_gaps_id_and_its_decision_are_not_handed_to_another_question(client, add, project):
    add("spec", key="001-login")
    gap = {"spec": Spec.objects.get().pk, "key": "G-001", "question": "Who can unlock an account?"}
    add("gap", **gap, source_status="resolved")
    assert "key" in errors(add("gap", **gap))
    page = edit_page(client, project.gaps.get())
    assert "question" in errors(submit(client, page, question="Are card numbers stored?"))
