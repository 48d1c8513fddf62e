"""Statuses, names and times as people type them."""

import pytest
from django import forms

from stalework.admin.site import site
from tests.support.bead_pages import report, submit

ADD = "/admin/stalework/{}/add/"


def add(client, project, model, **typed):
    return submit(client, client.get(ADD.format(model)), project=project.pk, **typed)


def test_a_status_is_watched_or_refused(client, project):
    assert "does not watch" in add(client, project, "bead", key="a", status="Doing").text
    add(client, project, "bead", key="a", status="In progress", updated_at_1="09:00")
    assert project.beads.get().level == "stale"


@pytest.mark.parametrize("day", ["9999-12-31", "0001-01-01"])
def test_a_time_at_the_calendars_end_is_refused(client, project, day):
    assert "out of range" in add(client, project, "bead", key="a", updated_at_0=day).text
    request, checked = client.get("/admin/").wsgi_request, 0
    for model_admin in site._registry.values():
        inlines = model_admin.get_inline_instances(request)
        parts = [inline.get_formset(request).form for inline in inlines]
        for form in [model_admin.get_form(request), *parts]:
            for field in form.base_fields.values():
                if isinstance(field, forms.SplitDateTimeField):
                    with pytest.raises(forms.ValidationError):
                        field.clean([day, "23:59"])
                    checked += 1
    assert checked >= 5


@pytest.mark.parametrize(("model", "field"), [("agent", "name"), ("bead", "assignee")])
def test_a_name_in_another_case_makes_no_second_agent(client, project, model, field):
    report(project, "Backup1")
    assert "named Backup1" in add(client, project, model, key="a", **{field: "backup1"}).text
    assert project.agents.count() == 1


def test_an_agent_made_by_mistake_is_deleted(client, project):
    agent = report(project, "Typo")
    submit(client, client.get(f"/admin/stalework/agent/{agent.pk}/delete/"))
    assert not project.agents.exists()
