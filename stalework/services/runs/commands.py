"""Stop, Resume, Start, Approve and Deny. A machine takes each only if its owner allowed it."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from stalework.connect import wire
from stalework.models import Bead, Claim, Command, Machine, Message, Project, Run, Step
from stalework.models.carriers import COMMAND
from stalework.queries.runs.reach import forbids
from stalework.rules.run_states import Wait
from stalework.services import history
from stalework.services.escalations.under_way import bring_back, set_under_way
from stalework.services.refusals import ConflictError, RefusedError, lock_project, lock_unchanged
from stalework.services.runs.mail import with_its_beads

Action = Command.Action
OFFERED_FOR = timedelta(minutes=2)
"""A laptop that wakes tomorrow must not act on what was decided today."""
STARTING_TAKES = timedelta(minutes=2)
"""For so long a started agent may not have claimed its bead yet."""
REMEMBERED_FOR = timedelta(minutes=15)
"""For so long after a request came, an approval that names none may be meant for it."""


@transaction.atomic
def stop_run(run: Run, *, by: object, now: datetime) -> Command:
    _lock(run, Action.STOP)
    if run.has_ended:
        raise ConflictError("This run has already ended.")
    return _give(run, Action.STOP, by=by, now=now)


@transaction.atomic
def resume_run(run: Run, *, by: object, now: datetime, text: str = "") -> Command:
    """Mail that waits for the run reaches it once it is back."""
    _lock(run, Action.RESUME)
    if not run.has_ended:
        raise ConflictError("This run has not ended, so there is nothing to resume. Reply to it.")
    for bead in run.held_beads.all():
        _refuse_if_starting(bead, now)
    return _give(run, Action.RESUME, text=text, by=by, now=now)


@transaction.atomic
def answer_request(
    run: Run,
    *,
    approve: bool,
    by: object,
    now: datetime,
    text: str = "",
    seen_question: int | None = None,
) -> Command:
    """Approve or deny. `seen_question` is the number of the request that the person saw."""
    action = Action.APPROVE if approve else Action.DENY
    _lock(run, action)
    if run.waits_for != Wait.PERMISSION:
        raise ConflictError("This run does not wait for permission now.")
    if seen_question not in (None, run.question_number):
        raise ConflictError("Nothing was sent, because it asks for something else now. Look again.")
    if not run.request:
        raise ConflictError(f"Only its terminal can answer this request. Open it: {run.attach}")
    if approve and seen_question is None and _may_mean_another(run, now):
        raise ConflictError(
            "Nothing was approved, because this request took the place of one that you may have "
            "read. Read the run again, and send its question_number."
        )
    text = "" if approve else text
    return _give(run, action, request=run.request, text=text, by=by, now=now)


@transaction.atomic
def start_agent(
    bead: Bead,
    *,
    by: object,
    now: datetime,
    text: str = "",
    program: str = "",
    seen_version: int | None = None,
) -> Command:
    """On the machine of the run that last held the bead, if that allows it."""
    bead = lock_unchanged(bead, seen_version)
    if bead.is_finished or bead.gone_at:
        raise ConflictError(f"{bead.key} is finished or gone, so there is nothing to start.")
    claims = Claim.objects.filter(run__project=bead.project_id, bead_key=bead.key)
    if busy := bead.project.runs.live().filter(claims__in=claims.standing()).first():
        raise ConflictError(f"{busy.title} still holds {bead.key}. Reply to it, or stop it first.")
    _refuse_if_starting(bead, now)
    if bead.run and (resume := bead.run.commands.pending(now).filter(action=Action.RESUME).first()):
        raise ConflictError(f"{resume.by} has just resumed the run that holds {bead.key}.")
    claim = claims.exclude(confirmed_at=None).order_by("at", "pk").last()
    last = claim.run if claim else None
    machine = _machine_for(bead.project, last, program, now)
    here = last if last and last.machine_id == machine.pk else None
    usual = last.program if last and last.program in machine.programs else machine.programs[0]
    command = machine.commands.create(
        action=Action.START,
        bead=bead,
        run=here,
        program=program or usual,
        text=_hand_over(bead, last, text),
        by=str(by),
        at=now,
        expires_at=now + OFFERED_FOR,
    )
    history.record(bead, "start requested", f"{command.program} on {machine}", by=by, now=now)
    decided: list[Bead | Run] = [bead, last] if last and last.has_ended else [bead]
    set_under_way(COMMAND, dict.fromkeys(decided, command), by=by, now=now)
    return command


def offer(machine: Machine, *, now: datetime) -> list[wire.Command]:
    queued = list(machine.commands.queued().select_related("run", "bead").order_by("pk"))
    if any(each.expires_at <= now for each in queued):
        expire_commands(machine.project, now=now)
    return [
        wire.Command(
            id=each.pk,
            action=each.action,  # type: ignore[arg-type]
            run=each.run.session if each.run else "",
            request=each.request,
            program=each.program,
            bead=each.bead.key if each.bead else "",
            text=each.text,
        )
        for each in queued
        if now < each.expires_at and not forbids(machine, each.action)
    ]


def resuming(machine: Machine, *, now: datetime) -> QuerySet[Run]:
    """Their mail goes ahead of them, since one short turn can be over before it is fetched."""
    resumes = machine.commands.filter(action=Action.RESUME)
    begun = resumes.filter(state=Command.State.DONE, settled_at__gt=now - STARTING_TAKES)
    return machine.runs.filter(pk__in=(resumes.pending(now) | begun).values("run"))


def settle(machine: Machine, number: int, error: str, *, now: datetime) -> Command | None:
    """Word of one that was taken for expired still counts, since it did happen."""
    unsettled = (Command.State.QUEUED, Command.State.EXPIRED)
    if command := machine.commands.filter(pk=number, state__in=unsettled).first():
        _end(command, Command.State.FAILED if error else Command.State.DONE, error, now)
    return command


def expire_commands(project: Project, *, now: datetime) -> None:
    late = Command.objects.queued().filter(machine__project=project, expires_at__lte=now)
    if not late.exists():
        return
    with transaction.atomic():
        lock_project(project.pk)
        for command in late:
            why = f"The machine {command.machine.name} did not pick it up in time"
            _end(command, Command.State.EXPIRED, why, now)
        bring_back(project, now=now)


def _end(command: Command, state: str, error: str, now: datetime) -> None:
    command.state, command.error, command.settled_at = state, error, now
    command.save(update_fields=["state", "error", "settled_at"])
    item = command.bead or command.run or command.machine.project
    history.record(item, f"{command.action} {state}", error, by=command.machine.name, now=now)


def _refuse_if_starting(bead: Bead, now: datetime) -> None:
    """Or two agents would work on it in one folder."""
    started = bead.commands.filter(state=Command.State.DONE, settled_at__gt=now - STARTING_TAKES)
    earlier = (bead.commands.pending(now) | started).order_by("pk").last()
    claims = Claim.objects.filter(run__project=bead.project_id, bead_key=bead.key)
    if earlier and not claims.filter(at__gte=earlier.at).exists():
        raise ConflictError(f"{earlier.by} has just started an agent on {bead.key}.")


def _may_mean_another(run: Run, now: datetime) -> bool:
    """Whether a recent request that could be approved here went by without a decision."""
    recent = run.steps.filter(kind=Step.Kind.PERMISSION, at__gt=now - REMEMBERED_FOR)
    decided = run.commands.values_list("request", flat=True)
    return recent.exclude(input_hash__in=["", run.request, *decided]).exists()


def _lock(run: Run, action: str) -> None:
    lock_project(run.project_id)
    run.refresh_from_db()
    if why := forbids(run.machine, action):
        raise RefusedError(why)


def _give(
    run: Run, action: str, *, by: object, now: datetime, request: str = "", text: str = ""
) -> Command:
    alike = {"request": request} if request else {"action": action}
    if earlier := run.commands.pending(now).filter(**alike).first():
        raise ConflictError(f"{earlier.by} has already told this run to {earlier.action}.")
    command = run.commands.create(
        machine=run.machine,
        action=action,
        request=request,
        text=text,
        by=str(by),
        at=now,
        expires_at=now + OFFERED_FOR,
    )
    run.version += 1
    run.save(update_fields=["version"])
    shown = "\n".join(filter(None, (run.question if request else "", text)))
    history.record(run, f"{action} requested", shown, by=by, now=now)
    set_under_way(COMMAND, dict.fromkeys(with_its_beads(run), command), by=by, now=now)
    return command


def _machine_for(project: Project, last: Run | None, program: str, now: datetime) -> Machine:
    machines = sorted(
        project.machines.select_related("token").order_by("-pk"),
        key=lambda each: (not each.is_in_touch(now), not (last and last.machine_id == each.pk)),
    )
    if not machines:
        raise RefusedError("No machine is connected. Run `stalework connect --allow start` on one.")
    willing = [each for each in machines if not forbids(each, Action.START)]
    if not willing:
        raise RefusedError(forbids(machines[0], Action.START))
    for machine in willing:
        if program in machine.programs or (machine.programs and not program):
            return machine
    raise RefusedError(
        f"No machine that allows a start has {program or 'an agent program'}.", field="program"
    )


def _hand_over(bead: Bead, last: Run | None, note: str) -> str:
    lines = [f"{bead.key} is yours now: {bead.title}", "Read it and claim it with `bd` first."]
    if last:
        lines.append(f"{last.title} worked on it before, in {last.folder}.")
        facts = {
            "Its branch": last.branch and last.branch + ", with unpushed work" * last.unpushed,
            "Its last message": last.last_message,
            "It kept failing with": last.loop_failure,
            "It asked": last.question,
        }
        lines += [f"{name}: {fact}" for name, fact in facts.items() if fact]
        unread = last.messages.queued().filter(kind=Message.Kind.REPLY).order_by("pk")
        lines += [f"A reply from {each.by} that it never read: {each.wording}" for each in unread]
    if bead.comments:
        lines.append(f"The latest comment: {bead.comments[-1].get('text', '')}")
    return "\n".join([*lines, note]).strip()
