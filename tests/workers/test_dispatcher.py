from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from stalework import tasks
from stalework.models import Delivery, Project
from stalework.services.consultations import consult_if_allowed
from stalework.services.projects.settings import save_settings
from stalework.services.schedule import request_patrol
from stalework.workers.dispatcher import Dispatcher
from tests.support.goals import stuck_goal


@pytest.fixture
def tick(db, clock):
    """Lets time pass, and gives the names of the queued tasks. Workers would take them."""
    dispatcher = Dispatcher([tasks.PATROLS, tasks.ERRANDS])

    def tick(seconds=2, take=True):
        clock.shift(timedelta(seconds=seconds))
        dispatcher.tick(timezone.now())
        names = [row.name() for row in OrmQ.objects.order_by("pk")]
        if take:
            OrmQ.objects.all().delete()
        return names

    assert tick() == ["prune"]
    return tick


def test_nothing_is_enqueued_when_nothing_is_due_but_the_daily_pruning(tick):
    assert tick(3600) == []
    assert tick(23 * 3600) == ["prune"]


def test_a_job_does_not_pile_up_in_a_queue_that_nobody_drains(tick, project):
    for _ in range(5):
        assert tick(60, take=False) == [f"patrol-{project.pk}"]


def test_a_job_that_stays_due_is_offered_less_often_but_never_given_up(tick, project):
    offered = [second for second in range(0, 100, 2) if tick()]
    assert offered == [0, 2, 6, 14, 30, 60, 90]


def test_a_job_that_is_due_again_after_each_run_is_offered_at_once(tick, project):
    for _ in range(6):
        assert tick() == [f"patrol-{project.pk}"]
        tasks.patrol(project.pk)
        request_patrol(project.pk, now=timezone.now())


def test_mail_that_keeps_coming_is_offered_at_once_and_mail_that_is_stuck_is_not(tick, reviewer):
    Project.objects.update(next_patrol_at=timezone.now() + timedelta(minutes=5))
    for _ in range(6):
        tasks.deliver()
        Delivery.objects.create(project=Project.objects.get(), user=reviewer)
        assert tick() == ["deliver"]
    assert [second for second in range(2, 20, 2) if tick()] == [2, 6, 14]


def test_email_that_has_to_wait_does_not_slow_a_busy_channel(tick, project, reviewer, settings):
    settings.STALEWORK_EMAIL_CONFIGURED = False
    Project.objects.update(next_patrol_at=timezone.now() + timedelta(minutes=5))
    channel = project.channels.create()
    Delivery.objects.create(project=project, user=reviewer)
    for _ in range(4):
        tasks.deliver()
        Delivery.objects.create(project=project, channel=channel)
        assert tick() == ["deliver"]


def test_a_job_is_not_offered_while_it_runs(tick, project, monkeypatch):
    monkeypatch.setattr(tasks.Job, "is_running", lambda job: True)
    assert tick() == []


def test_a_retry_is_enqueued_at_its_time(tick, reviewer):
    Project.objects.update(next_patrol_at=timezone.now() + timedelta(minutes=5))
    due_at = timezone.now() + timedelta(seconds=30)
    Delivery.objects.create(project=Project.objects.get(), user=reviewer, tries=1, due_at=due_at)
    assert tick(28) == []
    assert tick(2) == ["deliver"]


@pytest.mark.parametrize("fast", [timedelta(minutes=2), timedelta(hours=1), timedelta(days=400)])
def test_patrols_go_on_when_a_fast_clock_is_corrected(tick, clock, project, fast):
    clock.shift(fast)
    tasks.patrol(project.pk)
    assert f"patrol-{project.pk}" not in tick()

    clock.shift(-fast)

    assert f"patrol-{project.pk}" in tick()
    tasks.patrol(project.pk)
    assert Project.objects.get().patrolled_at == timezone.now()
    assert tick() == []


def test_a_machine_whose_clock_is_a_little_behind_repeats_no_patrol(tick, project):
    tasks.patrol(project.pk)
    assert f"patrol-{project.pk}" not in tick(-20)


@pytest.mark.parametrize(
    ("kind", "tries", "wait", "state"),
    [
        ("alert", 0, timedelta(), "dropped"),
        ("alert", 1, timedelta(seconds=30), "dropped"),
        ("summary", 1, timedelta(seconds=30), "dropped"),
        ("summary", 0, timedelta(hours=8), "pending"),
        ("summary", 0, timedelta(hours=25), "dropped"),
    ],
)
def test_mail_goes_on_when_a_fast_clock_is_corrected(tick, reviewer, kind, tries, wait, state):
    """Each delivery is empty, so the outbox drops it when it takes it up."""
    fast = timezone.now() + timedelta(hours=1)
    times = {"at": fast, "tried_at": fast if tries else None, "due_at": fast + wait}
    project = Project.objects.get()
    Delivery.objects.create(project=project, user=reviewer, kind=kind, tries=tries, **times)

    assert ("deliver" in tick()) == (state != "pending")
    tasks.deliver()

    assert Delivery.objects.get().state == state


def test_each_project_has_one_schedule_at_its_interval(clock, project, other_project):
    tasks.schedule_patrols()
    save_settings(project, {"patrol.interval": "1h"}, by="test", now=timezone.now())
    other_project.delete()

    tasks.schedule_patrols()

    assert list(Schedule.objects.values_list("args", "minutes")) == [(str(project.pk), 60)]


def test_a_patrol_task_that_comes_twice_patrols_once(clock, project):
    def patrolled_after(**time):
        clock.shift(timedelta(**time))
        tasks.patrol(project.pk)
        return Project.objects.get().patrolled_at == timezone.now()

    assert patrolled_after(seconds=0)
    assert not patrolled_after(seconds=2)
    assert patrolled_after(minutes=4, seconds=40)


def test_what_was_queued_for_a_model_that_is_switched_off_goes_to_a_person(tick, project, settings):
    settings.STALEWORK_CONSULTANT = "openai"
    asked = consult_if_allowed(stuck_goal(project), by="loop", now=timezone.now()).consultation
    settings.STALEWORK_CONSULTANT = "person"

    assert f"consult-{asked.pk}" in tick()
    tasks.consult(asked.pk)

    asked.refresh_from_db()
    assert (asked.state, asked.alerts.count()) == ("waiting", 1)
