"""The project for a repository on this machine whose agents are being connected."""

from datetime import datetime
from pathlib import Path

from django.db import transaction

from stalework.connect.hook_checkouts import covers, git_dir_of
from stalework.models import Project
from stalework.repository.formats import checkout_environment
from stalework.repository.naming import folder_slug
from stalework.services.projects.settings import COMMAND_LINE, register, set_write_back
from stalework.services.refusals import RefusedError


@transaction.atomic
def project_for(
    folder: Path, *, root: Path, slug: str, write: bool | None, now: datetime
) -> Project:
    """An existing project keeps its source. A new one watches `root`, the repository's top."""
    project = _named(slug) if slug else _watching(folder) or _unused(folder_slug(root))
    if project is None:
        environment = checkout_environment()
        return register(root, slug=slug, write=bool(write), environment=environment, now=now)
    if write is not None and watches(project, folder):
        set_write_back(project, write, by=COMMAND_LINE, now=now)
    return project


def watches(project: Project, folder: Path) -> bool:
    """Whether it reads the repository around `folder`, in this worktree or another."""
    if not (project.path and Path(project.path).is_dir()):
        return False
    return covers(project.path, git_dir_of(project.path), str(folder))


def _named(slug: str) -> Project | None:
    alike = Project.objects.filter(slug__iexact=slug)
    return alike.filter(slug=slug).first() or alike.first()


def _watching(folder: Path) -> Project | None:
    found = [each for each in Project.objects.order_by("slug") if watches(each, folder)]
    if around := [each for each in found if folder.is_relative_to(each.path)]:
        nearest = max(len(each.path) for each in around)
        found = [each for each in around if len(each.path) == nearest]
    if len(found) > 1:
        slugs = ", ".join(each.slug for each in found)
        message = f"Several projects watch this repository: {slugs}. Choose one with --project."
        raise RefusedError(message, field="project")
    return next(iter(found), None)


def _unused(slug: str) -> Project | None:
    """A name alone does not show that a project with a source is about this repository."""
    project = _named(slug)
    if project and (project.path or project.sources.pushed().exists()):
        use = f"watches {project.path}" if project.path else "is fed by a remote sync"
        raise RefusedError(
            f"The project {project.slug} {use}. If this is the same repository, give "
            f"--project {project.slug}. Otherwise give --project a new name.",
            field="project",
        )
    return project
