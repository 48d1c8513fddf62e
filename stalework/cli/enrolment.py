"""Gets a checkout a token of its own from a server or this machine's home, and gives it back."""

import os
import socket
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from stalework.cli.connection import (
    AwayError,
    Connection,
    TokenRefusedError,
    connect,
    connect_remotely,
    route,
    server_url,
)
from stalework.cli.database import open_database, variable
from stalework.cli.local_caller import local_caller
from stalework.cli.output import CommandError, print_notice
from stalework.connect.hook_checkouts import git_dir_of
from stalework.connect.machine import Checkout
from stalework.connect.wire import Enrolled


def enrol(path: Path, *, slug: str, write: bool | None, earlier: Checkout | None) -> Checkout:
    """`earlier` covers `path` so far. What still holds of it is kept, its token above all."""
    if url := server_url() or (earlier.url if earlier else ""):
        checkout = _enrol_remotely(url.rstrip("/").removesuffix("/api/v1"), path, slug, earlier)
    else:
        checkout = _enrol_locally(path, slug, write, earlier)
    return checkout if write is None else msgspec.structs.replace(checkout, write=write)


def revoke(checkout: Checkout) -> None:
    """A server that is away does not keep a machine from leaving."""
    try:
        if checkout.url:
            with connect_remotely(checkout.url, checkout.token) as connection:
                connection.delete(route(checkout.project, "machines", "own"))
        else:
            _revoke_locally(checkout)
    except TokenRefusedError:
        pass
    except CommandError as error:
        print_notice(
            f"Its old token was not revoked: {error.message} Revoke the one that begins "
            f"{checkout.token[:9]} on the Tokens page of {checkout.project}."
        )


def check_token(checkout: Checkout) -> None:
    """Ask the site as the watcher would. Raises AwayError or TokenRefusedError."""
    if not (url := checkout.server_url()):
        raise AwayError("The site has never been served.")
    with connect_remotely(url, checkout.token) as connection:
        connection.get(route(checkout.project))


def repository_root(path: Path) -> Path:
    """The main worktree, which outlasts the others. Outside git, `path` itself."""
    git_dir = Path(git_dir_of(str(path)))
    if git_dir.name == ".git":
        return git_dir.parent
    return next((each for each in (path, *path.parents) if (each / ".git").exists()), path)


def _enrol_remotely(url: str, path: Path, slug: str, earlier: Checkout | None) -> Checkout:
    root = Path(earlier.root) if earlier and Path(earlier.root).is_dir() else repository_root(path)
    token = variable("TOKEN")
    if token and not slug:
        with connect_remotely(url, token) as connection:
            slug = project_of_token(connection)
    same = earlier if earlier and earlier.url == url and slug in ("", earlier.project) else None
    if same and same.root == str(root):
        try:
            check_token(same)
        except AwayError:
            return same
        except TokenRefusedError as error:
            if not token:
                raise CommandError(
                    f"{url} no longer accepts this machine's token. Set STALEWORK_TOKEN to one "
                    "with the role agent, and run `stalework connect` again."
                ) from error
        else:
            return same
    with connect_remotely(url, token) as connection:
        return _enrol_anew(connection, root, slug, same, url=url)


def _enrol_locally(path: Path, slug: str, write: bool | None, earlier: Checkout | None) -> Checkout:
    if earlier and not variable("HOME") and Path(earlier.home).is_dir():
        os.environ["STALEWORK_HOME"] = earlier.home
    open_database()
    from django.conf import settings

    from stalework.models import Project
    from stalework.services.people.tokens import find_token
    from stalework.services.projects.connecting import project_for, watches
    from stalework.services.refusals import RefusedError

    home, root = str(settings.STALEWORK_HOME), repository_root(path)
    earlier = earlier if earlier and earlier.home == home else None
    known = Project.objects.filter(slug=earlier.project).first() if earlier else None
    if earlier and known and not slug and (earlier.root == str(root) or not known.path):
        slug = known.slug
    try:
        project = project_for(path, root=root, slug=slug, write=write, now=datetime.now(UTC))
    except RefusedError as refusal:
        raise CommandError(str(refusal)) from refusal
    if watches(project, path):
        root = Path(project.path)
    elif project.path:
        print_notice(f"The project {project.slug} goes on reading {project.path}, not this folder.")
    same = earlier if project == known else None
    if same and same.root == str(root) and find_token(same.token):
        return same
    with connect() as connection:
        return _enrol_anew(connection, root, project.slug, same, home=home)


def _revoke_locally(checkout: Checkout) -> None:
    if not Path(checkout.home).is_dir():
        return
    os.environ["STALEWORK_HOME"] = checkout.home
    open_database()
    from django.conf import settings

    from stalework.services.people.tokens import find_token, revoke_token

    if checkout.home != str(settings.STALEWORK_HOME):
        raise CommandError(f"It belongs to another home, {checkout.home}.")
    if token := find_token(checkout.token):
        revoke_token(token, by=local_caller(), now=datetime.now(UTC))


def project_of_token(connection: Connection) -> str:
    return str(connection.get("projects/")["results"][0]["slug"])


def _enrol_anew(
    connection: Connection,
    root: Path,
    slug: str,
    same: Checkout | None,
    *,
    url: str = "",
    home: str = "",
) -> Checkout:
    """What was allowed to one project's people is not passed on to another's."""
    machine = {"name": socket.gethostname(), "folder": str(root)}
    answer = connection.post(
        route(slug, "machines"), **machine, replaces=same.token if same else ""
    )
    enrolled = msgspec.convert(answer, Enrolled)
    checkout = Checkout(
        root=str(root),
        git_dir=git_dir_of(str(root)),
        project=slug,
        url=url,
        home=home,
        token=enrolled.token,
        allow=same.allow if same else [],
        write=bool(same and same.write),
    )
    if same and not enrolled.is_new:
        checkout.id = same.id  # Its runs are still followed, and the events that waited are sent.
    return checkout
