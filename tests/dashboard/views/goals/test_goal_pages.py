import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.views.goals import chart
from stalework.models import Iteration
from tests.support.goals import attempt, reply, stuck_goal, work

HOSTILE = "<script>alert(1)</script> ![x](//x.test/i.png) [go](javascript:alert(1))"


def keys(response):
    return [goal.key for goal in response.context["page"]]


def test_the_table_puts_stuck_goals_first_and_filters(lead, project, other_project):
    attempt(project, key="fresh")
    attempt(project, 0, "achieved", key="done")
    stuck_goal(project, key="stuck")
    stuck_goal(other_project, key="theirs")
    assert keys(lead.get("/goals/")) == ["stuck", "fresh"]
    assert keys(lead.get("/goals/?status=achieved")) == ["done"]
    assert keys(lead.get("/goals/?pattern=plateau")) == ["stuck"]
    assert keys(lead.get("/goals/?status=&sort=id")) == ["done", "fresh", "stuck"]


@pytest.mark.parametrize("url", ["/goals/", "/consultations/"])
def test_a_table_takes_as_many_queries_however_many_rows(lead, project, url):
    counts = []
    for batch in ("A", "BCD"):
        for key in batch:
            stuck_goal(project, key=key)
        work(project)
        with CaptureQueriesContext(connection) as queries:
            rows = lead.get(url).context["page"]
        counts.append(len(queries))
    assert (len(rows), counts[0]) == (4, counts[1])


def test_the_ladder_is_shown_once_it_says_more_than_the_verdict(lead, project):
    page = f"/goals/{stuck_goal(project).pk}/"
    assert "<dt>Ladder</dt>" not in lead.get(page).text
    work(project)
    assert "Consulted at iteration 4; the next step" in lead.get(page).text


def test_a_goals_page_shows_its_whole_case(lead, project):
    facts = {
        "command": "make count",
        "five_whys": [{"perspective": "security", "root_cause": "Nobody owns it"}],
        "convergence": "diverged",
        "blockers": "Legacy reports",
        "snippets": [{"path": "app.py", "code": "rows.all()"}],
    }
    goal = stuck_goal(project, approach="Added limits", why="Raw SQL", facts=facts)
    work(project)
    html = lead.get(f"/goals/{goal.pk}/").text
    for part in (
        "make count", "Nobody owns it", "Diverged", "Legacy reports", "rows.all()", "Added limits",
        "Raw SQL", "Plateau", "31 → 9 → 9 → 9, target 0. Consulted at iteration 4.",
    ):  # fmt: skip
        assert part in html


@pytest.mark.parametrize("values", [[5], [0, 0], [1e308, -1e308, 3], ["red", 2], range(500)])
def test_every_point_of_a_chart_is_inside_it(values):
    iterations = [Iteration(number=n, value=value) for n, value in enumerate(values, 1)]
    for point in chart.lay_out(iterations, 0, [1, 600]).points:
        assert chart.LEFT <= point.x <= chart.RIGHT
        assert chart.TOP <= point.y <= chart.BOTTOM


def test_text_from_loops_and_models_stays_text(lead, project, model):
    model.answers = [reply(approach=HOSTILE)]
    goal = stuck_goal(project, why=HOSTILE, facts={"summary": HOSTILE, "blockers": HOSTILE})
    work(project)
    lead.post(f"/goals/{goal.pk}/consult/", {"prompt": HOSTILE, "version": goal.version + 1})
    first, second = (f"/consultations/{each.pk}/" for each in goal.consultations.all())
    for url in ("/goals/", f"/goals/{goal.pk}/", "/consultations/", first, second):
        html = lead.get(url).text
        assert "&lt;script&gt;" in html
        assert not re.search(r'<script>alert|<img[^>]*x\.test|href="javascript', html)


def test_a_decision_on_a_changed_goal_goes_through_when_it_is_sent_again(lead, project):
    goal = stuck_goal(project)
    url, seen = f"/goals/{goal.pk}/decide/", {"version": goal.version}
    lead.post(url, {"action": "guidance", "approach": "Page it", "steps": "One\r\nTwo", **seen})
    late = lead.post(url, {"action": "defer", "note": "After the launch", **seen})
    assert "changed after you opened it" in late.text
    lead.post(url, {"action": "defer", **late.context["form"].data})
    goal.refresh_from_db()
    assert (goal.status, goal.guidance["steps"]) == ("deferred", ["One", "Two"])


def test_a_viewer_reads_but_is_offered_no_decision(client, viewer, project):
    goal = stuck_goal(project)
    work(project)
    client.force_login(viewer)
    page = f"/consultations/{goal.consultations.get().pk}/"
    assert "Request consultation" not in client.get(f"/goals/{goal.pk}/?action=defer").text
    assert "Send advice" not in client.get(page).text
    assert client.post(f"{page}answer/", {"approach": "x", "confidence": "high"}).status_code == 403


@pytest.mark.parametrize(
    ("values", "labels"),
    [([1_250_010, 1_250_400], ["1250k", "1250.4k"]), ([0.99991, 0.99992], ["0.99991", "0.99992"])],
)
def test_the_ends_of_an_axis_are_told_apart(values, labels):
    iterations = [Iteration(number=n, value=value) for n, value in enumerate(values, 1)]
    assert [level.label for level in chart.lay_out(iterations, None, []).levels] == labels
