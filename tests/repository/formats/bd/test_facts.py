from datetime import UTC, datetime

import pytest

from stalework.repository.beads import BeadError, bead_from_mapping
from tests.support.bd import record


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "tombstone"},
        {"status": "pinned"},
        *({flag: True} for flag in ("pinned", "ephemeral", "wisp", "is_template")),
        *({"issue_type": kind} for kind in ("agent", "role", "rig", "message", "event")),
    ],
)
def test_infrastructure_is_not_work(fields):
    assert bead_from_mapping(record(wisp=False)).is_work
    assert not bead_from_mapping(record(**fields)).is_work


def test_dependencies_give_parents_and_blockers():
    links = [("epic", "parent-child"), ("external:x", "blocks"), ("b", "related")]
    dependencies = [{"issue_id": "app-1", "depends_on_id": to, "type": t} for to, t in links]
    bead = bead_from_mapping(record(dependencies=dependencies * 2))
    assert (bead.parents, bead.blockers) == (("epic",), ("external:x",))


def test_staleworks_own_comments_are_not_activity():
    comments = [
        {"author": "stalework" if day > 1 else "Ann", "created_at": f"2026-01-0{day}T00:00:00Z"}
        for day in range(9, 0, -1)
    ]
    bead = bead_from_mapping(record(comments=comments))
    assert bead.commented_at == datetime(2026, 1, 1, tzinfo=UTC)
    assert [comment.at.day for comment in bead.comments] == [5, 6, 7, 8, 9]


def test_only_unfinished_beads_keep_their_description():
    assert bead_from_mapping(record(description="Long")).description == "Long"
    assert bead_from_mapping(record(description="Long", status="closed")).description == ""


@pytest.mark.parametrize(("written", "read"), [("In-Progress", "in_progress"), ("In-QA", "In-QA")])
def test_only_known_statuses_are_respelled(written, read):
    assert bead_from_mapping(record(status=written)).status == read


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("id", ""),
        ("updated_at", 5),
        ("created_at", "soon"),
        ("priority", 9),
        ("assignee", ["Ann"]),
        ("labels", "one"),
        ("comments", [{"text": "undated"}]),
    ],
)
def test_a_sent_bead_is_refused_with_the_field_at_fault(field, value):
    with pytest.raises(BeadError) as caught:
        bead_from_mapping(record() | {field: value})
    assert caught.value.field == field
