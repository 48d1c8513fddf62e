"""A project with one row of every kind, and everyone who might ask for it."""

import socket
from datetime import timedelta

import pytest
from django.contrib.contenttypes.models import ContentType

from stalework.alerts.links import unsubscribe_link
from stalework.models import Bead, Project, User
from stalework.models.watched import about
from stalework.services.beads.decisions import reassign
from stalework.services.escalations.review import review
from stalework.services.kinds import kind_of
from stalework.services.people import accounts, invitations
from tests.access.visitor import ID, PRIVATE
from tests.conftest import NOW


@pytest.fixture
def project(db, clock):
    return Project.objects.create(
        pk=ID, slug="shop", name=f"{PRIVATE} shop", patrolled_at=NOW, write_back=True
    )


@pytest.fixture
def closed_port():
    """Ours, and not listening, so a channel's test message goes nowhere."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield reserved.getsockname()[1]


@pytest.fixture
def setup_key(db, clock):
    return accounts.first_admin_link().split("/")[-2]


@pytest.fixture
def places(setup_key, project, superuser, closed_port):
    """What fills the table's gaps."""
    add_items(project)
    member = User.objects.create_user(f"{PRIVATE}@example.com", pk=ID)
    project.memberships.create(pk=ID, user=member, role="reviewer")
    project.tokens.create(pk=ID, name=PRIVATE, role="agent", digest="unused")
    project.invitations.create(pk=ID, email=f"{PRIVATE}2@example.com", role="admin", expires_at=NOW)
    address = f"http://127.0.0.1:{closed_port}/"
    project.channels.create(pk=ID, kind="webhook", name=PRIVATE, address=address)
    project.deliveries.create(pk=ID, user=member, state="refused", error=PRIVATE)
    _, link = invitations.invite(project, email="new@example.com", role="viewer", by="", now=NOW)
    return {
        "id": ID,
        "setup": setup_key,
        "invitation": link.split("/")[-2],
        "unsubscribe": unsubscribe_link(member).split("/")[-2],
        "password": "/".join(accounts.password_link(member).split("/")[-3:-1]),
        "bead_type": ContentType.objects.get_for_model(Bead).pk,
    }


def add_items(project):
    long_ago = NOW - timedelta(days=9)
    project.sources.create(pk=ID, key="goals", state="empty", origin=PRIVATE)
    spec = project.specs.create(pk=ID, key="checkout", last_activity_at=long_ago)
    gap = project.gaps.create(pk=ID, key="G-001", spec=spec, question=PRIVATE)
    known = project.gaps.create(key="G-002", spec=spec, question=PRIVATE, status="known_gap")
    known.acceptances.create(reason=PRIVATE)
    goal = project.goals.create(pk=ID, key="G1", summary=PRIVATE, iteration=5)
    project.consultations.create(
        pk=ID, goal=goal, consultant="person", state="waiting", prompt=PRIVATE
    )
    agent = project.agents.create(pk=ID, name="PinkHill", note=PRIVATE)
    agent.messages.create(pk=ID, kind="ping", text=PRIVATE)
    machine = project.machines.create(
        pk=ID, name=PRIVATE, folder=PRIVATE, allow=["stop", "start"], programs=["codex"]
    )
    run = machine.runs.create(pk=ID, project=project, key="s1", session="s1", agent=agent)
    run.sessions.create(project=project, key=run.key)
    held = {"title": PRIVATE, "assignee": agent.name, "updated_at": long_ago}
    bead = project.beads.create(pk=ID, key="shop-1", **held)
    project.escalations.create(pk=ID, **about(bead), severity=1, stalled_since=long_ago)
    for item in (gap, goal, bead):
        review(kind_of(item.kind).judge, [item], now=NOW)
    project.events.create(pk=ID, action="noted", text=PRIVATE, by="tests")

    tracker = project.sources.create(key="beads", state="current")
    moving = project.beads.create(key="shop-2", source=tracker, **held)
    [result] = reassign([moving], assignee="TealOtter", by="tests", now=NOW)
    project.changes.filter(pk=result.change.pk).update(id=ID)
