"""Each does what the ORM would have done."""

from datetime import timedelta, timezone

import pytest
from django.utils.safestring import SafeString

from stalework.models import Bead, Change, Event
from stalework.rows import draft, insert_rows, read_rows, save_rows
from stalework.rules.verdict import Level, Severity
from tests.conftest import NOW

pytestmark = pytest.mark.usefixtures("clock")
ODD = {
    "title": 'Größe 100% "%s" \\ \' \U0001f600\n',
    "notes": SafeString("<b>"),
    "level": Level.STALE,
    "priority": Severity.LOW,
    "is_work": False,
    "closed_at": (NOW + timedelta(microseconds=7)).astimezone(timezone(timedelta(hours=5))),
    "labels": ["é", {"a": None, "b": 1.5}],
    "pending_assignee": "",
}


def cells(row):
    return {k: v for k, v in vars(row).items() if k not in ("_state", "id", "key")}


def test_rows_are_inserted_and_read_as_by_the_orm(project):
    Bead.objects.bulk_create(Bead(project=project, key=k, **v) for k, v in (("a", ODD), ("b", {})))
    expected = [cells(each) for each in Bead.objects.order_by("pk")]
    Bead.objects.all().delete()
    rows = [draft(Bead, project=project, key=str(n), **({} if n % 2 else ODD)) for n in range(80)]
    insert_rows(rows)
    stored = Bead.objects.order_by("pk")
    assert [(each.pk, each.key) for each in rows] == list(stored.values_list("pk", "key"))
    assert [*map(cells, stored)] == [*map(cells, read_rows(stored))] == expected * 40
    assert Bead.objects.filter(closed_at=ODD["closed_at"]).count() == 40
    assert rows[1].labels is not rows[3].labels


def test_only_the_named_fields_of_the_given_rows_are_saved(project):
    ours, theirs, other = (Bead.objects.create(project=project, key=key) for key in "abc")
    for row in (ours, theirs):
        vars(row).update(ODD, due_at=None, status="closed")
    save_rows([ours], [*ODD, "due_at"])
    theirs.save(update_fields=[*ODD, "due_at"])
    assert cells(Bead.objects.get(key="a")) == cells(Bead.objects.get(key="b"))
    assert cells(Bead.objects.get(key="c")) == cells(other)


def test_a_row_may_point_at_one_that_is_saved_before_it(project):
    bead = draft(Bead, project=project, key="a")
    event = draft(Event, project=project, bead=bead, action="seen")
    with pytest.raises(ValueError, match="The bead of this event has not been saved"):
        insert_rows([event])
    insert_rows([bead])
    insert_rows([event])
    assert Event.objects.get(action="seen").bead == bead


def test_an_unknown_field_is_an_error():
    with pytest.raises(TypeError, match="Change has no field colour"):
        draft(Change, colour="red")
