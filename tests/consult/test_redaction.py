import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stalework.consult.redaction import MASK, redact

SECRET = "Zq8" + "x7Lm" * 9


@pytest.mark.parametrize(
    "text",
    [
        "sk-{}", "sk-ant-api03-{}", "ghp_{}", "github_pat_{}", "xoxb-{}", "sw_{}", "hf_{}",
        "eyJhbGciOiJI.{}.c2ln", "postgres://app:{}@db/app", "redis://:{}@cache",
        "postgres://app:p@{}@db/app", "https://{}@example.com/repo.git",
        "curl -H 'Authorization: Bearer {}'", "Authorization: Basic {}", "curl -u me:{} localhost",
        "password={}", "DB_PASSWORD = '{} and more'", '{{"apiKey": "{}"}}', "x-api-key: {}",
        "AWS_SECRET_ACCESS_KEY={}", "STRIPE_KEY={}", "deploy --token {}", "--password={}",
        "?access_token={}&page=2", 'token: str = "{}"', 'env["SECRET"] = "{}"',
        "the password is {}", "mysql -u root -p{}", "Cookie: session={}", "PGPASSWORD={} psql",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
        "-----BEGIN PRIVATE KEY-----\n{}",
    ],
)  # fmt: skip
def test_a_credential_is_masked(text):
    safe = redact("Before " + text.format(SECRET))
    assert SECRET[:8] not in safe
    assert safe.startswith("Before ")
    assert MASK in safe
    assert redact(safe) == safe


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens=800", "Rotate the token after each login", "grep -rn 'password' src | wc -l",
        "sorted(rows, key=len)", "https://example.com:8080/a@b", "task-management-service-layer",
        "The bearer of bad news", "bypass: true", "ssh://git@example.com/repo",
        "Tests that pass: 47", "How long is the reset token: hours or days?",
        "Which kind of token: JWT or opaque?", "Reset token: single-use, or reusable?",
        "Lifetime of reset_token: 15m or 24 hours?", "Password: must it hold a digit?",
        "Is there an API key: yes?", "Where do we keep the secret: Vault or the environment?",
        "Authorization: which endpoints need it?", "Authorization: role-based or by owner?",
        "Is the token 256-bit?", "Credentials: who rotates them, and when?",
        "Gültigkeit des Token: für immer?", "Token: OAuth2 or SAML?", "Reset token: hours or days",
        "token: **hours** or days?", "token: (a) hours or (b) days?", "secret: e.g. a key?",
        "Password: at least 12 characters", "password: hashed with bcrypt",
        "Password: 12 characters or more",
    ],
)  # fmt: skip
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("password: {}", "swordfish"), ("password: {}  # for now", "swordfish"),
        ("user: bob password: {} host: db", "swordfish"), ("password={} or so", "swordfish"),
        ("password: '{}' or so", "swordfish"), ("Is the password: {} or not?", "hunter2"),
        ("token: {} was refused", "abc123xyz"), ("token: {} was refused", "qZxWvKpLmN"),
        ("secret: {} is old", "abcdefghijklmnopqrstuvwx"), ("password: {} for now", "123456"),
        ("Authorization: Bearer {} failed", "opaquetoken"), ("password: {} again", "p@ssword"),
        ("Sign in with password: {} and retry", "swordfish"), ("CI_TOKEN: {} is set", "changeme"),
    ],
)  # fmt: skip
def test_a_secret_is_not_mistaken_for_prose(text, secret):
    assert redact(text.format(secret)) == text.format(MASK)


PIECES = ["password", "token", "=", ": ", " ", "\n", '"', "'", "a1b2c3d4", "://", ":", "@", "-u "]


@settings(derandomize=True, max_examples=300)
@given(
    st.lists(st.sampled_from([*PIECES, "--", "Bearer ", " or", "?", MASK]), max_size=14).map(
        "".join
    )
)
def test_redacting_twice_changes_nothing(text):
    assert redact(redact(text)) == redact(text)
