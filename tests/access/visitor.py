"""Makes one request as one actor, notes what it wrote, and takes that back."""

import re
from dataclasses import dataclass
from http.cookies import SimpleCookie
from urllib.parse import urlsplit

from django.db import connection, transaction
from django.test import Client

from stalework.services.people.tokens import create_token, find_token
from tests.conftest import NOW

ID = 9_000_001
PRIVATE = "private-to-shop"
"""In the text of the project's rows, so that a leak can be found in any answer."""

WRITE = re.compile(r'\s*(?:INSERT.*?INTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    status: int
    location: str
    text: str
    written: frozenset

    @property
    def asks_to_sign_in(self):
        return self.status == 401 or bool(re.match(r"(/admin)?/login/\?next=", self.location))


class Visitor:
    def __init__(self, *, user=None, project=None, role=None, **options):
        self.client = Client(raise_request_exception=False, **options)
        if user:
            self.client.force_login(user)
        self.cookies = self.client.cookies
        self.bearer = {}
        if role:
            _, secret = create_token(project, name=role, role=role, by="tests", now=NOW)
            find_token(secret)  # Its first use is recorded, and the clock then stands still.
            self.bearer = {"Authorization": f"Bearer {secret}"}
        self.has_user = bool(user)

    def ask(self, method, url, *, api=False, htmx=False):
        """A person uses their token for the API alone, and an agent has nothing else to send."""
        headers = self.bearer if api or not self.has_user else {}
        headers = headers | ({"HX-Request": "true"} if htmx else {})
        body, kind = urlsplit(url).query, "application/x-www-form-urlencoded"
        if api:
            body, kind = "{}", "application/json"
        written = set()

        def note(execute, sql, *arguments):
            if found := WRITE.match(sql):
                written.add(found[1])
            return execute(sql, *arguments)

        self.client.cookies = SimpleCookie({key: each.value for key, each in self.cookies.items()})
        with transaction.atomic(), connection.execute_wrapper(note):
            data = "" if method == "GET" else body
            response = self.client.generic(method, url, data, kind, headers=headers)
            text = response.getvalue().decode()
            transaction.set_rollback(True)
        return Answer(response.status_code, response.get("Location", ""), text, frozenset(written))
