import json
import os
import subprocess
import sys

import pytest

PROBE = """
import json
from django.test import Client
client = Client(headers={"host": "stalework.example.com"})
plain = client.get("/password/reset/")
proxied = client.get("/password/reset/", headers={"x-forwarded-proto": "https"})
print(json.dumps({
    "redirect": plain["Location"],
    "status": proxied.status_code,
    "hsts": proxied["Strict-Transport-Security"],
    "secure_cookie": proxied.cookies["stalework_csrf"]["secure"],
}))
"""


@pytest.fixture
def manage_behind_https(tmp_path):
    environment = os.environ | {
        "STALEWORK_HOME": str(tmp_path),
        "STALEWORK_BASE_URL": "https://stalework.example.com",
        "STALEWORK_EMAIL_URL": "smtp://127.0.0.1:2525",
    }

    def manage(*arguments):
        command = [sys.executable, "-m", "stalework", "manage", *arguments]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return manage


def test_the_deployment_check_is_clean_behind_https(manage_behind_https):
    report = manage_behind_https("check", "--deploy", "--fail-level", "DEBUG")
    assert "no issues (0 silenced)" in report


def test_behind_https_nothing_travels_in_the_clear(manage_behind_https):
    assert json.loads(manage_behind_https("shell", "--no-imports", "-c", PROBE)) == {
        "redirect": "https://stalework.example.com/password/reset/",
        "status": 200,
        "hsts": "max-age=31536000; includeSubDomains; preload",
        "secure_cookie": True,
    }


@pytest.mark.parametrize("url", ["/login/", "/", "/admin/", "/api/v1/docs/", "/nowhere/"])
def test_pages_allow_only_the_sites_own_scripts(client, superuser, url):
    client.force_login(superuser)
    response = client.get(url)
    policy = response["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    assert response["X-Content-Type-Options"] == "nosniff"
