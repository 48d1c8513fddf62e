import re
import signal
import socket
import stat
import sys

import httpx
import psycopg
import pytest

from tests.end_to_end import shop
from tests.support.processes import PASSWORD, PATIENCE, free_port, wait_until
from tests.support.smtp import body

pytestmark = pytest.mark.end_to_end


def sign_up(link):
    """Create the first admin, and give the page that they land on."""
    with httpx.Client(trust_env=False, timeout=PATIENCE, follow_redirects=True) as browser:
        assert browser.get(link).status_code == 200
        form = {"email": shop.LEAD, "password": PASSWORD, "confirmation": PASSWORD}
        form["csrfmiddlewaretoken"] = browser.cookies["stalework_csrf"]
        return browser.post(link, data=form)


def test_the_first_admin_gets_one_email_about_what_was_found_before(install, smtp, tmp_path):
    checkout = shop.make_shop(tmp_path)
    stalework = install("new", fresh=True)
    stalework.env["STALEWORK_EMAIL_URL"] = smtp.url
    server = stalework.serve(checkout.root)
    shop.wait_for_patrol(stalework)
    assert not smtp.messages
    assert "nothing to read" not in server.output

    assert "G-001" in sign_up(server.setup_link).text
    (message,) = smtp.wait_for(1)
    assert message["To"] == shop.LEAD
    assert "G-001" in body(message)
    assert f"{server.url}/" in body(message)
    assert server.get("/healthz").text == "ok\n"
    assert stalework.sql("SELECT func, minutes FROM django_q_schedule") == [
        ("stalework.tasks.patrol", 5)
    ]
    for path in (stalework.home, *stalework.home.glob("s*")):
        assert not path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO), path
    assert server.stop(signal.SIGINT) == 0
    assert "Traceback" not in server.output

    before = shop.last_patrol(stalework)
    restarted = stalework.serve()
    shop.wait_for_patrol(stalework, after=before)
    assert restarted.setup_link is None
    assert restarted.stop() == 0
    assert shop.states(stalework, "delivery", "kind != 'summary'") == ["sent"]
    assert len(smtp.messages) == 1


def test_a_later_patrol_links_to_where_the_site_listens(stalework, smtp, tmp_path):
    server = stalework.serve(shop.make_shop(tmp_path).root, "--no-worker")
    sign_up(server.setup_link)
    assert shop.last_patrol(stalework) is None

    stalework.run("patrol", env={"STALEWORK_EMAIL_URL": smtp.url})

    assert f"{server.url}/" in body(smtp.messages[0])


def test_a_folder_with_nothing_to_read_is_registered_with_a_notice(stalework, tmp_path):
    (folder := tmp_path / "New app").mkdir()
    server = stalework.serve(folder, "--no-worker")
    assert "nothing to read" in server.output
    assert ".beads/issues.jsonl" in server.output
    assert stalework.sql("SELECT slug FROM stalework_project") == [("new-app",)]


def test_the_demo_lives_in_a_home_that_is_removed(stalework, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    env = {"STALEWORK_HOME": None, "TMPDIR": scratch, "XDG_DATA_HOME": tmp_path / "data"}
    server = stalework.serve("--demo", env=env)
    assert server.get("/login/").status_code == 200
    assert list(scratch.glob("stalework-demo-*/stalework.sqlite3"))

    assert server.stop() == 0

    assert not list(scratch.glob("stalework-demo-*"))
    assert not (tmp_path / "data").exists()


def test_the_demo_refuses_a_home_with_real_data(stalework):
    stalework.run("project", "add", "shop")
    result = stalework.run("serve", "--demo", "--port", "0", check=False)
    assert (result.returncode, "holds real data" in result.stderr) == (2, True)
    assert stalework.sql("SELECT slug FROM stalework_project") == [("shop",)]


def test_a_port_that_another_server_would_share_is_refused(stalework):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        result = stalework.run("serve", "--port", port, check=False)
    assert result.returncode == 2
    assert f"127.0.0.1:{port}: the port is in use" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["nowhere"], {}, "'nowhere' does not exist"),
        ([".", "--demo"], {}, "either PATH or --demo"),
        (["--write"], {}, "Add their PATH"),
        ([], {"STALEWORK_WORKERS": "many"}, "STALEWORK_WORKERS must be a whole number"),
        ([], {"STALEWORK_REDIS_URL": "localhost"}, "STALEWORK_REDIS_URL must be an address"),
        ([], {"STALEWORK_DATABASE_URL": "postgres://127.0.0.1"}, "must name a database"),
        ([], {"STALEWORK_BASE_URL": "https://example.com/stalework"}, "must have no path"),
        ([], {"STALEWORK_CONSULTANT": "gpt"}, "must be one of person, openai, codex"),
    ],
)
def test_a_wrong_call_is_explained(stalework, arguments, env, message):
    result = stalework.run("serve", "--port", "0", *arguments, env=env, check=False)
    assert result.returncode == 2
    assert message in result.stderr


@pytest.mark.parametrize(("name", "scheme"), [("DATABASE_URL", "postgres"), ("REDIS_URL", "redis")])
def test_a_server_that_is_away_is_named_without_its_password(stalework, name, scheme):
    env = {f"STALEWORK_{name}": f"{scheme}://me:hunter2@127.0.0.1:{free_port()}/0"}
    result = stalework.run("worker", env=env, check=False)
    assert result.returncode == 2
    assert f"STALEWORK_{name}" in result.stderr
    assert "hunter2" not in result.stderr


def test_a_database_that_cannot_hold_every_script_is_refused(postgres, stalework):
    with psycopg.connect(postgres.url(), autocommit=True) as connection:
        connection.execute("CREATE DATABASE narrow ENCODING 'LATIN1' TEMPLATE template0")
    env = {"STALEWORK_DATABASE_URL": postgres.url("narrow")}
    result = stalework.run("project", "add", "shop", env=env, check=False)
    assert (result.returncode, "has the encoding LATIN1" in result.stderr) == (2, True)


def test_a_damaged_database_is_named_and_left_alone(stalework):
    (file := stalework.home / "stalework.sqlite3").write_text("not a database" * 100)
    result = stalework.run("worker", check=False)
    assert result.returncode == 2
    assert re.search(r"Cannot open the database (\S+):", result.stderr)[1] == str(file.resolve())
    assert file.read_text() == "not a database" * 100


def test_manage_ignores_the_settings_of_another_django_project(stalework):
    env = {"DJANGO_SETTINGS_MODULE": "blog.settings", "DATABASE_URL": "mysql://blog"}
    assert "[X] 0001_initial" in stalework.run("manage", "showmigrations", env=env).stdout


SCHEDULER = """
import os
from stalework.cli.worker import open_database_for_workers
open_database_for_workers()
from django_q.conf import Conf
print(Conf.SCHEDULER, os.environ.get("Q_CLUSTER_NAME"))
"""


def test_no_second_scheduler_runs_beside_the_dispatcher(install):
    python = install("python", program=[sys.executable])
    assert python.run("-c", SCHEDULER).stdout == "False None\n"


def test_a_decision_reaches_its_file_without_waiting_for_a_patrol(stalework, tmp_path):
    checkout = shop.make_shop(tmp_path)
    checkout.put("stalework.yaml", "patrol:\n  interval: 1h\n")
    server = stalework.serve(checkout.root, "--write")
    token = stalework.add_token("shop")
    shop.wait_for_patrol(stalework)

    shop.accept_gap(server, token)

    wait_until(lambda: shop.states(stalework, "change", "action = 'accept'") == ["applied"])
    assert shop.markers(checkout) == 1


def test_a_project_whose_alerts_reach_nobody_is_named(stalework, tmp_path):
    (folder := tmp_path / "app").mkdir()
    assert "no alerts yet" in stalework.run("user", "add", shop.LEAD, "--superuser").stderr
    server = stalework.serve(folder, "--no-worker")
    assert "Nobody is mailed the alerts of app" in server.output
