import json

import pytest

from tests.support.bd import record, write_export

pytestmark = pytest.mark.end_to_end


def test_patrol_rehearses_then_acts_once_and_reports_bad_lines(stalework, tmp_path):
    write_export(tmp_path / "app", record())
    stalework.run("sync", tmp_path / "app")
    assert "escalated" in stalework.run("patrol", "--dry-run").stdout
    (report,) = json.loads(stalework.run("patrol", "--project", "app", "--json").stdout)
    assert [(a["subject"], a["action"]) for a in report["actions"]] == [("app-1", "escalated")]
    write_export(tmp_path / "app", b"{oops", record())
    again = stalework.run("patrol", check=False)
    assert (again.returncode, again.stdout) == (2, "app: nothing new to do.\n")
    assert "issues.jsonl:1" in again.stderr
