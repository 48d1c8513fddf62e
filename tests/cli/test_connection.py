import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stalework.models import Agent
from tests.support.commands import either, local, remote, run  # noqa: F401
from tests.support.processes import free_port

BEAT = "heartbeat PinkHill --project shop"


def failure(command=BEAT):
    result = run(command)
    assert (result.exit_code, result.stdout) == (2, "")
    return result.stderr


@pytest.mark.usefixtures("local")
@pytest.mark.parametrize("command", [BEAT, "attempt G1 --project shop --result failed"])
def test_a_missing_local_project_says_how_to_create_it(command):
    assert "stalework project add shop" in failure(command)


@pytest.mark.usefixtures("local")
def test_the_local_database_works_when_the_site_insists_on_https(project, settings):
    settings.SECURE_SSL_REDIRECT = True
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    assert run(BEAT).exit_code == 0
    assert Agent.objects.get().name == "PinkHill"


@pytest.mark.usefixtures("remote")
class TestAgainstAServer:
    def test_a_wrong_token_is_named_but_not_shown(self, monkeypatch):
        monkeypatch.setenv("STALEWORK_TOKEN", "sw_mistyped")
        assert "refused STALEWORK_TOKEN" in failure()
        assert "sw_mistyped" not in failure()

    def test_another_project_names_the_tokens_own(self):
        assert "only for the project shop" in failure("heartbeat PinkHill --project mobile")

    @pytest.mark.parametrize("ending", ["/", "/api/v1/", "\n"])
    def test_the_address_may_be_pasted_with_an_ending(self, live_server, monkeypatch, ending):
        monkeypatch.setenv("STALEWORK_URL", live_server.url + ending)
        assert run(BEAT).exit_code == 0


@pytest.mark.parametrize(
    ("url", "token", "said"),
    [
        ("stalework.example", "sw_x", "STALEWORK_URL must be"),
        ("http://127.0.0.1:port", "sw_x", "STALEWORK_URL must be"),
        ("http://127.0.0.1:99999", "sw_x", "STALEWORK_URL must be"),
        ("http://127.0.0.1:{port}", "", "STALEWORK_TOKEN has to hold"),
        ("http://127.0.0.1:{port}", "sw_x", "Cannot reach http://127.0.0.1:"),
    ],
)
def test_a_wrong_setting_is_named(monkeypatch, url, token, said):
    monkeypatch.setenv("STALEWORK_URL", url.format(port=free_port()))
    monkeypatch.setenv("STALEWORK_TOKEN", token)
    assert said in failure()


@pytest.mark.parametrize(
    ("status", "said"),
    [(200, "not Stalework's API"), (301, "final address"), (413, "proxy"), (502, "Bad Gateway")],
)
def test_a_page_in_place_of_the_api_is_explained(monkeypatch, status, said):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.send_header("Location", "/elsewhere/")
            self.end_headers()
            self.wfile.write(b"<html>")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        monkeypatch.setenv("STALEWORK_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("STALEWORK_TOKEN", "sw_x")
        assert said in failure()


@pytest.mark.usefixtures("remote")
def test_against_a_server_no_command_loads_django(tmp_path):
    script = """
import sys
from stalework.cli.main import cli
import stalework.cli.mcp
for command in ("sync", "heartbeat A", "attempt G --result failed", "consult G"):
    cli([*command.split(), "--project", "shop"], standalone_mode=False)
assert "django" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert Agent.objects.filter(name="A").exists()
