import gc
from datetime import UTC, datetime

import pytest

from stalework.models import Membership, Project, User
from tests.support.work import World

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
PASSWORD = "correct horse battery"
SLOW = (
    "tests/access/",
    "tests/cli/test_doctor.py",
    "tests/connect/watching/",
    "tests/dashboard/test_safe_defaults.py",
    "tests/dashboard/views/runs/test_board.py",
    "tests/demo/",
    "tests/services/agents/test_listening.py",
    "tests/services/beads/test_recovery.py",
    "tests/services/beads/test_statuses.py",
    "tests/services/beads/test_work.py",
    "tests/services/consultations/test_guidance.py",
    "tests/services/consultations/test_ladder.py",
    "tests/services/consultations/test_progress_file.py",
    "tests/services/escalations/test_decisions.py",
    "tests/services/escalations/test_under_way.py",
    "tests/services/gaps/test_decisions.py",
    "tests/services/gaps/test_identity.py",
    "tests/services/gaps/test_markers.py",
    "tests/services/gaps/test_over_time.py",
    "tests/services/goals/test_loop_files.py",
    "tests/services/runs/test_escalating.py",
    "tests/services/runs/test_holding.py",
    "tests/services/runs/test_loops.py",
    "tests/services/sources/test_sync.py",
)
"""These walk the whole site, start other processes, or patrol for hours on end."""


def pytest_collection_finish():
    """The collector would walk Django and all the tests again and again, to free nothing."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_itemcollected(item):
    fixtures = {"db", "transactional_db", "live_server"} & set(item.fixturenames)
    if fixtures or item.get_closest_marker("django_db"):
        item.add_marker(pytest.mark.database)
    if "bd_repository" in item.fixturenames or item.nodeid.startswith(SLOW):
        item.add_marker(pytest.mark.slow)


@pytest.fixture
def clock(time_machine):
    """Time stands at NOW until a test calls `clock.shift(timedelta(...))`."""
    time_machine.move_to(NOW, tick=False)
    return time_machine


@pytest.fixture
def project(db):
    return Project.objects.create(slug="shop", name="shop")


@pytest.fixture
def other_project(db):
    return Project.objects.create(slug="mobile", name="mobile")


def join(project, role, email=None):
    user = User.objects.create_user(email or f"{role}@example.com", PASSWORD)
    Membership.objects.create(project=project, user=user, role=role, alerts=role != "viewer")
    return user


@pytest.fixture
def viewer(project):
    return join(project, "viewer")


@pytest.fixture
def reviewer(project):
    return join(project, "reviewer")


@pytest.fixture
def project_admin(project):
    return join(project, "admin")


@pytest.fixture
def outsider(other_project):
    """An admin, but of another project."""
    return join(other_project, "admin", "outsider@example.com")


@pytest.fixture
def superuser(db):
    return User.objects.create_superuser("root@example.com", PASSWORD)


@pytest.fixture
def world(clock, project, tmp_path):
    root = tmp_path / "shop"
    root.mkdir()
    return World(project, clock, root)
