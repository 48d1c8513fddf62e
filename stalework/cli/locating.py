"""The repository that a command's PATH stands for."""

from pathlib import Path

from stalework.cli.output import print_notice


def repository_at(path: Path) -> Path:
    from stalework.repository.read import find_root

    if not path.is_dir() or (root := find_root(path.resolve())) == path.resolve():
        return path
    print_notice(f"Reading {root}, the repository that {path.resolve()} is in.")
    return root


def watched_at(path: Path) -> Path:
    """As `repository_at`, but a folder that a project already watches stands for itself."""
    from stalework.models import Project

    return path if Project.objects.filter(path=str(path)).exists() else repository_at(path)
