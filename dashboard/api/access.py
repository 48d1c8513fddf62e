"""Who is calling, and what their role allows."""

from dataclasses import dataclass
from typing import Any

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, NotFound, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from stalework.cli.local_caller import LOCAL_CALLER
from stalework.models import Machine, Project, Role, Token
from stalework.services.people.tokens import find_token


@dataclass(frozen=True)
class Caller:
    """A token's bearer, or a command that has the database in its own process."""

    name: str
    role: str
    token: Token | None = None

    def __str__(self) -> str:
        return self.name

    @property
    def is_loop(self) -> bool:
        """Whether what it reads goes to an agent, and not to a person who looks on."""
        return self.role == Role.AGENT or self.token is None

    @property
    def machine(self) -> Machine | None:
        """The machine whose own token this is."""
        return getattr(self.token, "machine", None)

    def find_project(self, slug: str) -> Project:
        if self.token:
            if self.token.project.slug != slug:
                ours = self.token.project.slug
                raise NotFound(f"This token is only for the project {ours}. Name that one.")
            return self.token.project
        if project := Project.objects.filter(slug=slug).first():
            return project
        raise NotFound(
            f"There is no project {slug}. Create it with `stalework project add {slug}`, "
            f"or from a repository with `stalework sync PATH --project {slug}`."
        )

    def require(self, role: str) -> None:
        if self.role not in Role.at_least(role):
            raise PermissionDenied(f"This needs the role {role}, and the token has {self.role}.")


class BearerAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Caller] | None:
        if name := request.META.get(LOCAL_CALLER):
            return None, Caller(name, Role.ADMIN)
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        token = find_token(secret.strip()) if secret.isascii() else None
        if token is None:
            raise AuthenticationFailed(
                "The token is unknown or revoked. Make one with `stalework token add`."
            )
        return None, Caller(str(token), token.role, token)

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class HasRole(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        caller: object = request.auth
        if not isinstance(caller, Caller):
            return False
        view.caller = caller
        if "slug" in view.kwargs:
            view.project = caller.find_project(view.kwargs["slug"])
        if request.method not in SAFE_METHODS and request.method in view.allowed_methods:
            caller.require(view.write_role)
        return True
