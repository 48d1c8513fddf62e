"""Gaps for tests: in a real checkout, or reported by a loop that has no files."""

from datetime import timedelta

from django.utils import timezone

from stalework.models import Gap
from stalework.services.gaps import decisions
from stalework.services.patrol import patrol
from tests.support.checkout import INDEX, SPEC, Checkout


def connect(project, root, *, write=True, index=INDEX):
    """A patrolled checkout in which G-001 is stale and G-002 is a warning."""
    recent = (timezone.now() - timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%SZ")
    checkout = Checkout(
        root, spec=SPEC, index=index and index.replace("2026-01-15T10:30:00Z", recent)
    )
    project.path, project.write_back = str(root), write
    project.save(update_fields=["path", "write_back"])
    run_patrol(project)
    return checkout


def run_patrol(project, times=1):
    for _ in range(times):
        project.refresh_from_db()
        assert patrol(project, now=timezone.now()).ran


def gap(key="G-001"):
    return Gap.objects.current().get(key=key)


def signed(by="lead@example.com"):
    return {"by": by, "now": timezone.now()}


def accept(*keys, **given):
    said = {"reason": "Needs a trial", "decision": "Decide while building"} | signed() | given
    return decisions.accept_as_known([gap(key) for key in keys or ["G-001"]], **said)


def answer(key="G-001", text="Lock after five tries", **given):
    return decisions.answer_again([gap(key)], answer=text, **signed() | given)
