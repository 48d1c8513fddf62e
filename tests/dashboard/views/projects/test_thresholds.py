import sys
from datetime import timedelta
from pathlib import Path

import pytest

from stalework.models import Project
from stalework.rules.policy import SETTINGS
from tests.conftest import NOW
from tests.support.work import bead

pytestmark = pytest.mark.usefixtures("clock")
PAGE = "/projects/shop/settings/"


def as_drawn(admin):
    """What a browser would send if nothing were edited."""
    form = admin.get(PAGE).context["form"]
    return {f.name: f.value() for f in form if f.value() is not False and not f.field.disabled}


def stored():
    return Project.objects.get().settings


def another_value(setting):
    if isinstance(setting.default, bool):
        return not setting.default
    if isinstance(setting.default, tuple):
        return ["ping_agent"]
    return {timedelta: "9h", int: 9, str: "two\nlines"}[type(setting.default)]


def test_every_key_can_be_set(admin):
    values = {key: another_value(setting) for key, setting in SETTINGS.items()}
    admin.post(PAGE, as_drawn(admin) | values | {"goals.context": "two\r\nlines"})
    assert stored() == values
    admin.post(PAGE, as_drawn(admin))
    assert stored() == values


def test_defaults_are_not_stored(admin):
    Project.objects.update(settings={"patrol.interval": "1m", "gaps.stale_threshold": 5})
    admin.post(PAGE, as_drawn(admin) | {"patrol.interval": "", "gaps.stale_threshold": "3"})
    assert stored() == {}


def test_every_action_can_be_switched_off(admin):
    admin.post(PAGE, as_drawn(admin) | {"patrol.actions": []})
    assert stored() == {"patrol.actions": []}


def test_a_key_in_the_file_is_locked(admin):
    Project.objects.update(file_settings={"patrol.interval": "1m"})
    assert admin.get(PAGE).text.count("Locked by stalework.yaml") == 1
    assert admin.post(PAGE, as_drawn(admin) | {"patrol.interval": "2m"}).status_code == 302
    assert stored() == {}


def test_a_bad_value_saves_nothing_and_keeps_what_was_typed(admin):
    typed = {"patrol.interval": "30", "patrol.stale_threshold": "77m"}
    page = admin.post(PAGE, as_drawn(admin) | typed)
    assert page.status_code == 422
    assert list(page.context["form"].errors) == ["patrol.interval"]
    assert 'value="77m"' in page.text
    assert stored() == {}


def test_two_admins_who_edit_different_keys_keep_both(admin):
    drawn = as_drawn(admin)
    admin.post(PAGE, drawn | {"patrol.interval": "1m"})
    admin.post(PAGE, drawn | {"goals.skip_codex": "on"})
    assert stored() == {"patrol.interval": "1m", "goals.skip_codex": True}


@pytest.mark.parametrize(
    ("typed", "sentence"),
    [
        ("2h", "At 2h instead of 30m, 1 of today's 3 would be stale."),
        ("5m", "At 5m instead of 30m, 4 beads would be stale, up from today's 3."),
        ("", "At 30m, 3 beads are stale today."),
    ],
)
def test_the_preview_counts_beads_by_their_last_activity(admin, project, typed, sentence):
    for minutes in (10, 45, 120, 121):
        project.beads.create(key=f"b{minutes}", updated_at=NOW - timedelta(minutes=minutes))
    project.beads.create(key="discussed", updated_at=NOW - timedelta(days=1), commented_at=NOW)
    project.beads.create(key="done", updated_at=NOW - timedelta(days=1), status="closed")
    assert (
        admin.get(f"{PAGE}preview/", {"patrol.stale_threshold": typed}).context["text"] == sentence
    )
    assert stored() == {}


def test_the_preview_covers_gaps_and_goals(admin, project):
    project.goals.create(key="G1", iteration=5, last_iteration_at=NOW)
    goals = admin.get(f"{PAGE}preview/", {"goals.stuck_threshold": "6"}).context["text"]
    assert goals == "At 6 instead of 4, 0 of today's 1 would be stuck."
    gaps = admin.get(f"{PAGE}preview/", {"gaps.stale_threshold": "6"}).context["text"]
    assert gaps == "At 6 instead of 3, no gap would be stale, as today."


def test_the_preview_says_how_to_write_a_duration(admin):
    assert "such as 90s" in admin.get(f"{PAGE}preview/", {"patrol.stale_threshold": "2"}).text


def test_every_setting_has_a_preview(admin):
    page = admin.get(PAGE).text
    for key, setting in SETTINGS.items():
        assert f"preview/?key={key}" in page
        asked = {"key": key, key: another_value(setting)}
        assert " instead of " in admin.get(f"{PAGE}preview/", asked).context["text"], key


@pytest.mark.parametrize(
    ("asked", "effect"),
    [
        ({"patrol.escalation_threshold": "8h"}, "0 of today's 1 would be escalated"),
        ({"patrol.abandoned_threshold": "2 hours"}, "1 bead would be abandoned"),
        ({"alerts.remind_after": "10m"}, "1 reminder would be due"),
        ({"key": "patrol.actions"}, "At none instead of ping_agent, "),
    ],
)
def test_a_preview_tells_what_would_differ(admin, world, asked, effect):
    world.enter(bead(idle="3h"))
    world.live("30m", every="15m")

    assert effect in admin.get(f"{PAGE}preview/", asked).context["text"]


def test_a_stored_key_that_is_unknown_is_named_and_kept(admin, world):
    Project.objects.update(settings={"patrol.colour": "red", "gaps.stale_threshold": "many"})

    assert "patrol.colour is not a setting" in admin.get(PAGE).text
    assert admin.get("/").status_code == 200
    assert world.patrol().ran
    admin.post(PAGE, as_drawn(admin) | {"gaps.stale_threshold": "5"})
    assert stored() == {"patrol.colour": "red", "gaps.stale_threshold": 5}


def test_a_project_is_deleted_once_its_name_is_typed(admin, world, other_project):
    world.export(bead(idle="3h"))
    world.patrol()

    assert admin.post("/projects/shop/delete/", {"slug": "shoe"}).status_code == 422
    assert admin.post("/projects/shop/delete/", {"slug": "shop"}).url == "/projects/"

    assert list(Project.objects.all()) == [other_project]
    assert (world.root / ".beads").is_dir()


def test_a_command_to_copy_names_its_place_when_it_is_not_on_path(admin, monkeypatch, settings):
    monkeypatch.setenv("PATH", "")
    installed = Path(sys.executable).with_name("stalework")

    assert f"\n{installed} sync --project shop" in admin.get("/projects/shop/").text
    settings.STALEWORK_BASE_URL = "https://stalework.example.com"
    assert "\nstalework sync --project shop" in admin.get("/projects/shop/").text
