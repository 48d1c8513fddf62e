from datetime import timedelta

import pytest

from stalework.models import Token
from stalework.services.people.tokens import create_token, find_token, revoke_token
from stalework.services.refusals import RefusedError
from tests.conftest import NOW


@pytest.fixture
def secret(project, clock):
    return create_token(project, name="ci", role="agent", by="test", now=NOW)[1]


def test_the_secret_is_stored_nowhere(project, secret):
    assert secret not in str([*Token.objects.values(), *project.events.values()])
    assert find_token(secret).name == "ci"


@pytest.mark.parametrize("wrong", ["", "sw_", "\ud800", "a\0b"])
def test_another_secret_finds_nothing(secret, wrong):
    assert find_token(wrong) is None


def test_a_revoked_token_is_not_found(secret):
    revoke_token(find_token(secret), by="test", now=NOW)
    assert find_token(secret) is None


def test_use_is_written_at_most_once_a_minute(project, secret, clock, django_assert_num_queries):
    find_token(secret)
    clock.shift(timedelta(seconds=59))
    with django_assert_num_queries(1):
        assert find_token(secret).project == project
    clock.shift(timedelta(seconds=1))
    find_token(secret)
    assert Token.objects.get().last_used_at == NOW + timedelta(minutes=1)


@pytest.mark.parametrize(
    ("name", "role", "field"),
    [
        (" ", "agent", "name"),
        ("x" * 101, "agent", "name"),
        ("\x1b[2J", "agent", "name"),
        ("ci", "owner", "role"),
    ],
)
def test_a_bad_name_or_role_is_refused(project, name, role, field):
    with pytest.raises(RefusedError) as refusal:
        create_token(project, name=name, role=role, by="test", now=NOW)
    assert refusal.value.field == field
