"""Several sites and workers share one database and one queue, and any of them can go."""

import pytest

from benchmarks.company.spread import PROJECTS, Drill

pytestmark = pytest.mark.end_to_end


def test_nothing_is_lost_or_taken_as_each_site_and_worker_is_killed(postgres, redis, tmp_path):
    drill = Drill(tmp_path, postgres.new_database(), redis.url())

    assert drill.run(PROJECTS, machines=1, runs=2) == []
