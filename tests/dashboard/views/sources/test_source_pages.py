from datetime import timedelta

import pytest

from tests.conftest import NOW

pytestmark = pytest.mark.usefixtures("clock")


def test_a_source_shows_its_problems_as_text(admin, project):
    problem = {"path": "issues.jsonl", "line": 7, "message": "<i>not JSON"}
    source = project.sources.create(key="beads", state="current", problems=[problem])
    assert "1 problem" in admin.get("/projects/shop/").text
    panel = admin.get(f"/sources/{source.pk}/").text
    assert "issues.jsonl:7" in panel
    assert "&lt;i&gt;not JSON" in panel


@pytest.mark.parametrize(
    ("repository", "label"),
    [
        ({"state": "unreadable"}, "On hold"),
        (
            {"period": timedelta(hours=1), "synced_at": NOW - timedelta(hours=2)},
            "Stopped reporting",
        ),
    ],
)
def test_a_source_is_not_current_while_its_repository_is_not(admin, project, repository, label):
    project.sources.create(key="repository", **{"state": "current"} | repository)
    source = project.sources.create(key="beads", state="current")
    assert admin.get(f"/sources/{source.pk}/").context["health"].label == label


def test_a_reviewer_accepts_that_a_source_is_empty(client, project, viewer, reviewer):
    source = project.sources.create(key="beads", state="empty")
    client.force_login(viewer)
    assert "It really is empty" not in client.get(f"/sources/{source.pk}/").text
    client.force_login(reviewer)
    assert "It really is empty" in client.get(f"/sources/{source.pk}/").text
    assert "loss is accepted" in client.post(f"/sources/{source.pk}/accept-loss/", follow=True).text
