"""Creating projects, and changing what they watch and how."""

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

from django.core.exceptions import ValidationError
from django.db import transaction

from stalework.models import Project, Source
from stalework.repository.naming import folder_slug
from stalework.rules.policy import find_faults
from stalework.services import history
from stalework.services.batches import assign
from stalework.services.refusals import RefusedError, lock_project
from stalework.services.schedule import reconsider, request_patrol, turn_at

COMMAND_LINE = "command line"


@transaction.atomic
def create_project(*, slug: str, name: str = "", by: object, now: datetime) -> Project:
    project = Project(slug=slug, name=name or slug, created_at=now, next_patrol_at=now)
    try:
        project.full_clean()
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        message = f"The {field} {getattr(project, field)!r} cannot be used. {messages[0]}"
        raise RefusedError(message, field=field) from error
    project.save()
    history.record(project, "created", by=by, now=now)
    return project


@transaction.atomic
def register(
    path: Path,
    *,
    slug: str = "",
    write: bool,
    environment: Mapping[str, str] | None = None,
    now: datetime,
) -> Project:
    """The project that watches `path`. Without a slug, a new one is named after the folder."""
    path = path.expanduser().resolve()
    project = None if slug else Project.objects.filter(path=str(path)).first()
    if project is None:
        wanted = slug or folder_slug(path)
        alike = Project.objects.filter(slug__iexact=wanted)
        project = alike.filter(slug=wanted).first() or alike.first()
        if project is None:
            project = create_project(slug=wanted, by=COMMAND_LINE, now=now)
        elif not slug and (use := _present_use(project)):
            raise RefusedError(
                f"The project {project.slug} {use}. Give this folder a name of its own with "
                f"`stalework sync {path} --project SLUG`, or name that project there to move it.",
                field="project",
            )
    set_path(project, path=str(path), write=write, by=COMMAND_LINE, now=now)
    if environment is not None and assign(project, environment=dict(environment)):
        project.save(update_fields=["environment"])
    return project


def _present_use(project: Project) -> str:
    """What a folder would displace, though all that it shares with the project is a name."""
    if project.sources.pushed().exists():
        return "is fed by a remote sync"
    return f"already watches {project.path}" if project.path and Path(project.path).is_dir() else ""


def delete_project(project: Project) -> None:
    """With its items, decisions and history. Its repository is not touched."""
    with turn_at(project, wait=True), transaction.atomic():
        lock_project(project.pk)
        project.delete()


@transaction.atomic
def set_path(project: Project, *, path: str, write: bool, by: object, now: datetime) -> None:
    """Watch a folder on this machine, or none if `path` is empty."""
    if path:
        folder = Path(path).expanduser()
        if not folder.is_absolute() or not folder.is_dir():
            raise RefusedError(f"{path} is not the full path of a folder here.", field="path")
        path = str(folder.resolve())
    lock_project(project.pk)
    sources = project.sources.all()
    if assign(project, path=path):
        project.environment, project.replay, project.next_replay_at = {}, {}, now
        project.save(update_fields=["path", "environment", "replay", "next_replay_at"])
        sources.update(fingerprint="", digest="")
        history.record(project, "path changed", path or "None", by=by, now=now)
    # Sources that nothing reads any more have to turn late, like those that are pushed.
    if path:
        sources.pushed().update(period=None, fingerprint="", digest="")
    else:
        sources.filter(period=None).update(period=project.policy.alerts.sync_period)
    set_write_back(project, write, by=by, now=now)
    request_patrol(project.pk, now=now)


def set_write_back(project: Project, write: bool, *, by: object, now: datetime) -> None:
    if assign(project, write_back=write):
        project.save(update_fields=["write_back"])
        history.record(project, "write-back", "On" if write else "Off", by=by, now=now)
        reconsider(project, now=now)


@transaction.atomic
def set_branch(project: Project, *, branch: str, by: object, now: datetime) -> None:
    """Choose the branch whose clones may mark items gone."""
    values = {"branch": branch.strip(), "committed_at": None}
    project.sources.update_or_create(key=Source.Part.REPOSITORY, defaults=values)
    project.sources.update(fingerprint="", newest_at=None)
    history.record(project, "branch changed", branch, by=by, now=now)


@transaction.atomic
def save_settings(
    project: Project, overrides: Mapping[str, object], *, by: object, now: datetime
) -> None:
    """Replace the page's settings. A key that is left out goes back to its default."""
    for key, fault in new_faults(project, overrides).items():
        raise RefusedError(fault, field=key)
    lock_project(project.pk)
    if replace_settings(project, "settings", overrides, by=by, now=now):
        request_patrol(project.pk, now=now)


def new_faults(project: Project, overrides: Mapping[str, object]) -> dict[str, str]:
    """A stored key that this version cannot use is kept, and keeps no other from being saved."""
    return find_faults(
        {k: v for k, v in overrides.items() if (k, v) not in project.settings.items()}
    )


@transaction.atomic
def replace_settings(
    project: Project,
    layer: Literal["settings", "file_settings"],
    overrides: Mapping[str, object],
    *,
    by: object,
    now: datetime,
) -> bool:
    """Store the page's or the file's settings, and apply them to what is already open."""
    before, changes = project.policy, _describe_changes(getattr(project, layer), overrides)
    if not assign(project, **{str(layer): dict(overrides)}):
        return False
    project.save(update_fields=[layer])
    history.record(project, "settings changed", changes, by=by, now=now)
    # A watcher's period stays, since it learns of a new interval only when it next syncs.
    unwatched = project.sources.filter(period=before.alerts.sync_period)
    unwatched.update(period=project.policy.alerts.sync_period)
    reconsider(project, now=now)
    return True


def _describe_changes(old: Mapping[str, object], new: Mapping[str, object]) -> str:
    keys = sorted(key for key in {*old, *new} if old.get(key) != new.get(key))
    return "; ".join(f"{key}: {new.get(key, 'default')}" for key in keys)
