"""What the workers run. Each task looks again at what is due, so all are safe to repeat."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Min
from django.utils import timezone
from django_q.models import Schedule

from stalework import aside
from stalework.alerts import outbox
from stalework.consult.consultants import PERSON
from stalework.locks import exclusive
from stalework.models import Change, Project, Run
from stalework.services import consultations, pruning, schedule
from stalework.services import patrol as patrols
from stalework.services.projects import replays
from stalework.services.runs import verdicts as runs
from stalework.services.sources import sync

PATROLS, ERRANDS, CONSULTATIONS = "stalework", "errands", "consultations"
"""The clusters of Q_CLUSTER."""

SCHEDULER_DRIFT = timedelta(seconds=30)
"""A `qcluster` looks at its schedules this often, so two runs can be this much too close."""


@dataclass(frozen=True)
class Job:
    """A task with its arguments, and the cluster that runs it."""

    cluster: str
    task: Callable[..., None]
    arguments: tuple[int, ...] = ()

    @property
    def name(self) -> str:
        return "-".join([self.task.__name__, *map(str, self.arguments)])

    def run(self) -> None:
        with exclusive(f"job-{self.name}") as held:
            if held:
                self.task(*self.arguments)

    def start(self) -> None:
        """How a worker runs it. One that runs other programs may hang."""
        if self.task in (write_back, replay) or (
            self.task is patrol and _runs_programs(*self.arguments)
        ):
            aside.run(self.run)
        else:
            self.run()

    def progress(self) -> object:
        """What a run that gets somewhere changes. It tells a busy job from one that fails."""
        return _PROGRESS[self.task](*self.arguments) if self.task in _PROGRESS else None

    def is_running(self) -> bool:
        with exclusive(f"job-{self.name}") as held:
            return not held


def clusters() -> list[str]:
    """Those that this installation needs."""
    has_model = settings.STALEWORK_CONSULTANT != PERSON
    return [PATROLS, ERRANDS, CONSULTATIONS] if has_model else [PATROLS, ERRANDS]


def due_jobs(now: datetime) -> Iterator[Job]:
    for project in schedule.due_projects(now):
        yield Job(PATROLS, patrol, (project.pk,))
    for pk in runs.projects_with_runs_due(now):
        yield Job(ERRANDS, review_runs, (pk,))
    if outbox.has_due(now):
        yield Job(ERRANDS, deliver)
    for project in sync.projects_awaiting_write_back():
        yield Job(ERRANDS, write_back, (project.pk,))
    # With no model there is no cluster for it, and what was queued earlier goes to a person.
    cluster = CONSULTATIONS if CONSULTATIONS in clusters() else ERRANDS
    for pk in consultations.due_consultations(now):
        yield Job(cluster, consult, (pk,))
    # One job for all projects, so that replays never take more than one worker from the patrols.
    if replays.due_replays(now).exists():
        yield Job(PATROLS, replay)


def patrol(project_id: int) -> None:
    project = Project.objects.filter(pk=project_id).first()
    if project is None:
        return
    now = timezone.now()
    early = min(SCHEDULER_DRIFT, project.policy.patrol.interval / 2)
    if project.next_patrol_at <= now + early or schedule.due_projects(now, only=project_id):
        patrols.patrol(project, now=now)
        deliver()


def review_runs(project_id: int) -> None:
    if project := Project.objects.filter(pk=project_id).first():
        runs.review_due_runs(project, now=timezone.now())
        deliver()


def deliver() -> None:
    outbox.deliver(now=timezone.now())


def write_back(project_id: int) -> None:
    if project := sync.projects_awaiting_write_back().filter(pk=project_id).first():
        with aside.waiting():
            sync.write_back(project, now=timezone.now())


def consult(consultation_id: int) -> None:
    consultations.run_consultation(consultation_id)


def replay() -> None:
    if project := replays.due_replays(timezone.now()).first():
        replays.run_replay(project, now=timezone.now())


def prune() -> None:
    pruning.prune(now=timezone.now())


def _runs_programs(project_id: int) -> bool:
    has_commands = settings.STALEWORK_PROBE_COMMAND or settings.STALEWORK_PING_COMMAND
    return bool(has_commands) or Project.objects.filter(pk=project_id).exclude(path="").exists()


_PROGRESS: dict[Callable[..., None], Callable[..., object]] = {
    patrol: lambda pk: Project.objects.filter(pk=pk).values("patrolled_at").first(),
    review_runs: lambda pk: Run.objects.filter(project=pk).aggregate(Min("due_at")),
    deliver: lambda: outbox.ready(timezone.now()).order_by("pk").values("pk", "due_at").first(),
    write_back: lambda pk: Change.objects.pending().filter(project=pk, offered_at=None).first(),
    replay: lambda: replays.due_replays(timezone.now()).first(),
}


def schedule_patrols() -> None:
    """Keep one django-q2 schedule for each project, at the project's interval.

    Only a `qcluster` that is run by hand, and so has no dispatcher, acts on them.
    """
    task = f"{__name__}.{patrol.__name__}"
    schedules = Schedule.objects.filter(func=task)
    wanted = {
        (str(project.pk), max(1, project.policy.patrol.interval // timedelta(minutes=1)))
        for project in Project.objects.all()
    }
    if sorted(schedules.values_list("args", "minutes")) == sorted(wanted):
        return
    with exclusive("schedules", wait=True), transaction.atomic():
        for each in schedules.all():
            if (each.args, each.minutes) in wanted:
                wanted.remove((each.args, each.minutes))
            else:
                each.delete()
        for pk, minutes in wanted:
            Schedule.objects.create(
                name=f"patrol-{pk}",
                func=task,
                args=pk,
                schedule_type=Schedule.MINUTES,
                minutes=minutes,
                next_run=timezone.now() + timedelta(minutes=minutes),
            )
