"""Real processes and servers are killed. Patrols resume, nothing is lost and nothing is left."""

import json
import signal
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import psutil
import pytest

from stalework.services.batches import BATCH
from tests.end_to_end import shop
from tests.support.bd import REAL, name_a_database, record, stand_in_for_bd, write_export
from tests.support.processes import PATIENCE, is_running, wait_until
from tests.support.smtp import body

pytestmark = pytest.mark.end_to_end

HANG_ONCE = """
import os, pathlib
caller = pathlib.Path(__file__).with_name("caller")
def hang_once():
    if not caller.exists():
        caller.write_text(f"{os.getppid()} {os.getpid()}")
        time.sleep(600)
"""


def hanging(program):
    """The worker whose `bd` hangs, and that `bd`."""
    file = program.with_name("caller")
    pids = wait_until(lambda: file.exists() and file.read_text(), "bd to be called")
    return [psutil.Process(int(pid)) for pid in pids.split()]


def children(process):
    """Its Python children, oldest first."""
    found = [child for child in process.children() if child.name() != "sh"]
    return sorted(found, key=lambda child: (child.create_time(), child.pid))


def pool(cluster):
    """A cluster's sentinel starts two workers, then a monitor and a pusher."""
    (sentinel,) = wait_until(lambda: children(cluster), "the sentinel")
    wait_until(lambda: len(children(sentinel)) == 4, "the cluster to start")
    return children(sentinel)


def workers(cluster):
    return pool(cluster)[:2]


def test_patrols_resume_whichever_idle_process_is_killed(stalework, tmp_path):
    server = stalework.serve(shop.make_shop(tmp_path).root)
    shop.wait_for_patrol(stalework)
    site, patrols, _, dispatcher = children(psutil.Process(server.process.pid))
    doomed = [*site.children(), *patrols.children(recursive=True)]

    for process in (*workers(patrols), site, dispatcher):
        with suppress(psutil.NoSuchProcess):
            process.kill()

    shop.patrol_again(stalework)
    wait_until(lambda: not any(map(is_running, doomed)), "their families to end")
    wait_until(server.answers, "the site")
    assert server.get("/healthz").status_code == 200
    assert server.stop() == 0


@pytest.mark.parametrize("victim", ["sentinel", "monitor"])
def test_a_cluster_that_loses_a_part_is_replaced(stalework, tmp_path, victim):
    stalework.env["STALEWORK_WATCHDOG_SECONDS"] = "5"
    server = stalework.serve(shop.make_shop(tmp_path).root)
    shop.wait_for_patrol(stalework)
    wait_until(lambda: not stalework.sql("SELECT id FROM django_q_ormq"), "the queues to drain")
    family = pool(children(psutil.Process(server.process.pid))[1])

    {"sentinel": family[0].parent(), "monitor": family[2]}[victim].kill()

    shop.patrol_again(stalework)
    wait_until(lambda: not any(map(is_running, family)), "its family to end")
    shop.patrol_again(stalework)


def test_the_watchdog_restarts_a_cluster_that_lives_but_completes_nothing(stalework, tmp_path):
    stalework.env["STALEWORK_WATCHDOG_SECONDS"] = "5"
    server = stalework.serve(shop.make_shop(tmp_path).root)
    shop.wait_for_patrol(stalework)
    wait_until(lambda: not stalework.sql("SELECT id FROM django_q_ormq"), "the queues to drain")
    frozen = workers(children(psutil.Process(server.process.pid))[1])

    for worker in frozen:
        worker.send_signal(signal.SIGSTOP)

    shop.patrol_again(stalework)
    assert "The stalework cluster completed no work for 5s" in server.output
    assert not any(map(is_running, frozen))


def test_a_sync_holds_up_no_alert_and_survives_its_worker(stalework, smtp, tmp_path, monkeypatch):
    checkout = shop.make_shop(tmp_path)
    stalework.run("sync", checkout.root)
    stalework.add_user(shop.LEAD, "shop")
    stalework.run("patrol", check=False)
    name_a_database(checkout.root)
    code = f"{HANG_ONCE}\nhang_once()\nimport json\nprint(json.dumps({record('shop-1')!r}))"
    bd = stand_in_for_bd(monkeypatch, tmp_path, code)

    stalework.start("worker", env={"STALEWORK_EMAIL_URL": smtp.url, "STALEWORK_WORKERS": "1"})
    worker, program = hanging(bd)
    smtp.wait_for(1)
    assert is_running(program)
    worker.kill()

    # The next patrol is stored before this one ends, so nothing but time has to pass.
    ((resumes_at,),) = stalework.sql("SELECT next_patrol_at FROM stalework_project")
    assert datetime.fromisoformat(f"{resumes_at}Z") <= datetime.now(UTC) + timedelta(minutes=1)
    shop.patrol_again(stalework)
    assert not is_running(program)
    assert stalework.sql("SELECT key FROM stalework_bead") == [("shop-1",)]


def test_trackers_that_hang_hold_up_no_other_project_and_no_other_source(
    stalework, smtp, tmp_path, monkeypatch
):
    checkout = shop.make_shop(tmp_path)
    name_a_database(checkout.root)
    (healthy := tmp_path / "healthy").mkdir()
    bd = stand_in_for_bd(monkeypatch, tmp_path, f"{HANG_ONCE}\nhang_once()")
    stalework.env |= {"STALEWORK_EMAIL_URL": smtp.url, "STALEWORK_WORKERS": "1"}
    stalework.run("sync", healthy)
    stalework.serve(checkout.root)
    _, program = hanging(bd)
    stalework.add_user(shop.LEAD, "shop")

    write_export(healthy, record("healthy-1"))

    assert "G-001" in body(smtp.wait_for(1)[0])
    wait_until(lambda: stalework.sql("SELECT key FROM stalework_bead") == [("healthy-1",)])
    assert is_running(program)


def test_a_patrol_that_waits_for_its_tracker_gets_time_at_a_stop(stalework, tmp_path, monkeypatch):
    (root := tmp_path / "shop").mkdir()
    stalework.run("sync", root)
    name_a_database(root)
    export = f"import json\nprint(json.dumps({record('shop-1')!r}))"
    code = f"{HANG_ONCE.replace('600', '4')}\nhang_once()\n{export}"
    bd = stand_in_for_bd(monkeypatch, tmp_path, code)
    worker = stalework.start("worker", env={"STALEWORK_WORKERS": "1"})
    hanging(bd)
    worker.stop()
    assert stalework.sql("SELECT key FROM stalework_bead") == [("shop-1",)]


DIE_WHILE_STORING = """
import os, signal
from django.utils import timezone
from stalework.services.sources.sync import sync_local
def die(count):
    if Bead.objects.exists():
        os.kill(os.getpid(), signal.SIGKILL)
sync_local(Project.objects.get(), now=timezone.now(), progress=die)
"""


def test_a_sync_that_is_killed_between_two_batches_is_finished(stalework, smtp, tmp_path):
    checkout = shop.make_shop(tmp_path)
    stalework.run("sync", checkout.root)
    stalework.add_user(shop.LEAD, "shop")
    idle_since = (datetime.now(UTC) - timedelta(hours=2)).isoformat()
    beads = [record(f"done-{number}", status="closed") for number in range(2 * BATCH)]
    beads.insert(0, record("first-stalled", updated_at=idle_since))
    beads.append(record("last-stalled", updated_at=idle_since))
    checkout.put(".beads/issues.jsonl", "".join(f"{json.dumps(bead)}\n" for bead in beads))

    killed = stalework.run("manage", "shell", "-c", DIE_WHILE_STORING, check=False)

    assert killed.returncode == -signal.SIGKILL
    assert 0 < len(stalework.sql("SELECT id FROM stalework_bead")) < len(beads)
    stalework.start("worker", env={"STALEWORK_EMAIL_URL": smtp.url})
    text = body(smtp.wait_for(1)[0])
    assert "first-stalled" in text
    assert "last-stalled" in text
    assert len(stalework.sql("SELECT id FROM stalework_bead")) == len(beads)


@pytest.mark.parametrize("bd_repository", [REAL, "1.3-embedded"], indirect=True)
def test_a_write_back_that_is_killed_halfway_is_finished_once(
    stalework,
    bd_repository,
    tmp_path,
    monkeypatch,
):
    bead = bd_repository.add(holder="Ash")
    code = "status = real(*arguments)\nif '--assignee=Birch' in arguments: hang_once()"
    bd = stand_in_for_bd(monkeypatch, tmp_path, f"{HANG_ONCE}\n{code}\nsys.exit(status)")
    server = stalework.serve(bd_repository.root, "--write")
    token = stalework.add_token("repository")
    shop.wait_for_patrol(stalework)
    order = {"beads": [bead], "assignee": "Birch"}
    assert server.post("/api/v1/projects/repository/reassignments/", token, order).is_success
    hanging(bd)

    server.kill()

    assert shop.states(stalework, "change") == ["pending"]
    stalework.start("worker")
    wait_until(lambda: shop.states(stalework, "change") == ["applied"], "the change")
    assert bd_repository.show(bead)["assignee"] == "Birch"
    assert len(bd_repository.show(bead)["comments"]) == 1


def test_no_alert_is_lost_when_the_supervisor_is_killed_while_sending(stalework, smtp, tmp_path):
    stalework.env["STALEWORK_EMAIL_URL"] = smtp.url
    smtp.held.add(shop.LEAD)
    server = stalework.serve(shop.make_shop(tmp_path).root)
    stalework.add_user(shop.LEAD, "shop")
    assert smtp.holding.wait(PATIENCE)

    server.kill()

    assert shop.states(stalework, "delivery", "kind != 'summary'") == ["pending"]
    smtp.stop()
    smtp.held.clear()
    smtp.start()
    stalework.start("worker")
    wait_until(lambda: shop.states(stalework, "delivery", "kind != 'summary'") == ["sent"])
    assert len(smtp.to(shop.LEAD)) == 1


def test_work_resumes_when_the_servers_restart(postgres, redis, stalework, smtp, tmp_path):
    stalework.env |= {
        "STALEWORK_DATABASE_URL": postgres.new_database(),
        "STALEWORK_REDIS_URL": redis.url(),
        "STALEWORK_EMAIL_URL": smtp.url,
    }
    checkout = shop.make_shop(tmp_path)
    server = stalework.serve(checkout.root, "--write")
    token = stalework.add_token("shop")
    shop.wait_for_patrol(stalework)

    redis.stop()
    shop.accept_gap(server, token)
    stalework.add_user(shop.LEAD, "shop")
    server.wait_for_output("Work is waiting for the database or the queue")
    postgres.stop()
    down = [server.get(path, token) for path in ("/healthz", "/metrics")]
    postgres.start()
    redis.start()

    for answer in down:
        assert (answer.status_code, answer.text) == (503, "The database cannot be reached.\n")
    wait_until(lambda: shop.states(stalework, "change", "action = 'accept'") == ["applied"])
    assert shop.markers(checkout) == 1
    assert smtp.wait_for(1)[0]["To"] == shop.LEAD
    shop.patrol_again(stalework)
    assert server.get("/healthz").status_code == 200
    assert server.stop() == 0
    assert "Failed to pull task" not in server.output


PROBE = """#!/bin/sh
cd "$(dirname "$0")"
mkdir "probing-$1" || touch overlapped
sleep 1
rmdir "probing-$1"
if [ "$1" = Ash ]; then echo dead; else echo alive; fi
"""


def test_two_clusters_never_patrol_mail_or_reassign_twice(postgres, stalework, smtp, tmp_path):
    (probe := tmp_path / "probe").write_text(PROBE)
    probe.chmod(0o755)
    stalework.env |= {
        "STALEWORK_DATABASE_URL": postgres.new_database(),
        "STALEWORK_EMAIL_URL": smtp.url,
        "STALEWORK_EMAIL_INTERVAL": "0",  # Or a second mail would be held back unseen.
        "STALEWORK_PROBE_COMMAND": str(probe),
        "STALEWORK_SECRET_KEY": "the same on every machine",
    }
    checkout = shop.make_shop(tmp_path)
    checkout.put("stalework.yaml", "patrol:\n  interval: 1s\n")
    # They also race to create the tables.
    machines = [
        stalework.start("worker", env={"STALEWORK_HOME": tmp_path / name}) for name in ("a", "b")
    ]
    server = stalework.serve(checkout.root, "--no-worker")
    for machine in machines:
        machine.wait_for_output("workers are running")
    token = stalework.add_token("shop")
    stalework.add_user(shop.LEAD, "shop")
    idle_since = (datetime.now(UTC) - timedelta(minutes=40)).isoformat()
    beads = [record(name, assignee=name, updated_at=idle_since) for name in ("Ash", "Birch")]

    assert server.post(f"{shop.API}/beads/", token, beads).is_success

    wait_until(lambda: shop.states(stalework, "change", "kind = 'bead'"), "a reassignment")
    smtp.wait_for(1)
    for _ in range(3):
        shop.patrol_again(stalework)
    assert not (tmp_path / "overlapped").exists()
    assert shop.states(stalework, "change", "kind = 'bead'") == ["applied"]
    # Word of the reassignment goes with the first mail, or in one of its own if it comes later.
    subjects = [mail["Subject"] for mail in smtp.messages]
    assert sum("automatic reassignment" in subject for subject in subjects) == 1
    assert len([each for each in subjects if each != "[shop] 1 automatic reassignment"]) == 1
    assert len(stalework.sql("SELECT id FROM django_q_schedule")) == 1
    assert not stalework.sql("SELECT result FROM django_q_task WHERE NOT success")
