"""A client of the REST API that holds a real token."""

import json

from django.test import Client
from django.utils import timezone

from stalework.repository.times import format_time
from stalework.rules.durations import parse_duration
from stalework.services.people.tokens import create_token


class ProjectClient:
    """Paths are relative to the project's address, and bodies are sent as JSON."""

    def __init__(self, slug, secret):
        self.root = f"/api/v1/projects/{slug}/"
        self.secret = secret
        self.client = Client(headers={"Authorization": f"Bearer {secret}"})

    def get(self, path, **query):
        return self.client.get(self.root + path, query)

    def post(self, path, body=None, **options):
        return self.send("POST", path, body, **options)

    def put(self, path, body=None, **options):
        return self.send("PUT", path, body, **options)

    def send(self, method, path, body, **options):
        """Bytes are sent as they are."""
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body)
        options.setdefault("content_type", "application/json")
        return self.client.generic(method, self.root + path, body, **options)


def api_client(project, role="reviewer"):
    """Its actions are recorded as by `token ROLE`."""
    _, secret = create_token(project, name=role, role=role, by="tests", now=timezone.now())
    return ProjectClient(project.slug, secret)


def bead_record(id="app-1", *, idle="45m", assignee="PinkHill", **fields):
    """A bead in `bd`'s shape, in progress unless `status` says otherwise."""
    updated_at = format_time(timezone.now() - parse_duration(idle))
    record = {"id": id, "title": f"Work on {id}", "status": "in_progress", "assignee": assignee}
    return record | {"updated_at": updated_at} | fields


def ids(response):
    return [row["id"] for row in response.json()["results"]]
