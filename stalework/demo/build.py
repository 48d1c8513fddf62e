"""Sets the stages, and plays every story on them."""

import shutil
from datetime import datetime
from pathlib import Path

from django.db import transaction
from django.test.utils import override_settings

from stalework.demo import bead_stories, gap_stories, goal_stories, loop_stories, run_stories
from stalework.demo.stage import ApiStage, LocalStage, PushedStage, days, play
from stalework.models import Project

FOLDER = "demo-repositories"


@transaction.atomic
@override_settings(
    STALEWORK_PROBE_COMMAND="", STALEWORK_PING_COMMAND="", STALEWORK_CONSULTANT="person"
)
def build_demo(home: Path, *, now: datetime) -> list[Project]:
    """The demo's projects, as of `now`. A demo that is already there is left as it is."""
    demo = Project.objects.filter(is_demo=True)
    if not demo.exists():
        # A build that was interrupted leaves files, but no rows.
        shutil.rmtree(home / FOLDER, ignore_errors=True)
        start = now - days(30)
        shop = LocalStage(home / FOLDER / "shop", start)
        infra = ApiStage(home / FOLDER / "infra", start)
        mobile = PushedStage(home / FOLDER / "mobile", start)
        for stage, stories in (
            (shop, (*gap_stories.SHOP, *goal_stories.SHOP, *loop_stories.SHOP, *bead_stories.SHOP)),
            (infra, (*bead_stories.INFRA, *run_stories.INFRA)),
            (mobile, (*gap_stories.MOBILE, *bead_stories.MOBILE)),
        ):
            play(stage, stories, end=now)
    return list(demo)
