import os
import signal
import time

import pytest

from stalework import aside
from tests.support.processes import wait_until

# Other tests leave threads behind, which these forks do not need.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(aside, "PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(aside, "MEANWHILE_SECONDS", 0.01)
    monkeypatch.setattr(aside, "LONGEST_STAY_SECONDS", 60)
    monkeypatch.setattr(aside.connections, "close_all", lambda: None)


def test_a_worker_stays_with_a_job_that_works(tmp_path):
    aside.run(lambda: (time.sleep(0.05), (tmp_path / "done").touch()))
    assert (tmp_path / "done").exists()


@pytest.mark.parametrize("job", [lambda: 1 / 0, lambda: os.kill(os.getpid(), signal.SIGKILL)])
def test_a_job_that_fails_or_dies_is_a_failed_task(job):
    with pytest.raises(aside.JobError, match="ended with status"):
        aside.run(job)


def test_a_worker_leaves_a_job_that_waits_but_only_so_many(tmp_path, monkeypatch):
    monkeypatch.setattr(aside, "MOST_ASIDE", 1)

    def hang():
        with aside.waiting((tmp_path / "meanwhile").touch):
            wait_until((tmp_path / "answer").exists)
        (tmp_path / "first").touch()

    aside.run(hang)
    wait_until((tmp_path / "meanwhile").exists)
    assert not (tmp_path / "first").exists()

    (tmp_path / "answer").touch()
    aside.run(lambda: (tmp_path / "first").rename(tmp_path / "second"))
    assert (tmp_path / "second").exists()
