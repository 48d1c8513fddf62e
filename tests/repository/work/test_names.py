import pytest

from stalework.repository.work.forges import link, merged_pull, named_pulls, web_address
from stalework.repository.work.names import Names

NAMES = Names(["app-1", "app-1.2", "app-3", "app-3-b", "UI-7"], project="shop")


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("Add CSV export (app-1)", "app-1"),
        ("app-1: export, and app-3.", "app-1 app-3"),
        ("[ui-7] Wider rows", "UI-7"),
        ("Add app-12, app-1x, app-1.3, my-app-1, app-1-b and xapp-1", ""),
        ("Finish app-1.2", "app-1.2"),
        ("Merge pull request #8 from acme/fix/app-1-csv", "app-1"),
        ("Merge branch 'app-1-csv' into main", "app-1"),
        ("Merge branch 'main' into fix/app-1", ""),
        ("Add export\n\nThe rest of the work on\napp-1.", "app-1"),
        ("Add export (app-9)\n\nCloses app-1, app-3\nRefs: UI-7", "app-1 app-3 UI-7"),
        ("Exports (#4)\n\n* Add CSV (app-1)\n\n* Add PDF (app-3)", "app-1 app-3"),
        ("Add export\n\nPaging will come with\napp-1.", ""),
        ("Add export\n\nFixes app-3. Follow-up: app-1", "app-3"),
        ("Add export (app-9)\n\nIt works as app-1 does.", ""),
    ],
)
def test_a_message_names_exact_ids_and_not_those_that_it_only_points_to(message, named):
    subject, _, body = message.partition("\n\n")
    assert NAMES.in_message(subject, body) == set(named.split())


@pytest.mark.parametrize(
    ("name", "named"),
    [
        *((each, "app-1") for each in ("app-1", "fix/app-1-csv", "fix-app-1", "amber/app-1_2fa")),
        *((each, "app-1") for each in ("feat/csv-export-app-1", "shop-app-1")),
        *((each, "") for each in ("app-12", "fix/my-app-1", "app-1.3-csv", "app-1-2", "webapp-1")),
        ("app-1.2-csv", "app-1.2"),
        ("fix/app-3-b", "app-3-b"),
    ],
)
def test_a_branch_may_join_words_to_an_id(name, named):
    assert NAMES.in_name(name) == set(named.split())


def test_only_a_marked_subject_is_another_beads():
    subjects = (
        "Fix an app-wide crash",
        "Tidy (app-9)",
        "app-9: tidy",
        "For app-3",
        "(app-1, app-9)",
    )
    found = [NAMES.is_about_another(subject, "app-1") for subject in subjects]
    assert found == [False, True, True, True, False]


@pytest.mark.parametrize(
    ("remote", "address"),
    [
        ("git@github.com:acme/shop.git", "https://github.com/acme/shop"),
        ("https://amber:s3cr@t@github.com/acme/shop.git/", "https://github.com/acme/shop"),
        ("https://git.example:8443/a/b/shop?token=s3", "https://git.example:8443/a/b/shop"),
        ("ssh://git@gitlab.com:2222/a/shop.git", "https://gitlab.com/a/shop"),
        *((each, "") for each in ("/srv/shop.git", "../shop", "file:///a/b", "javascript:a/b", "")),
    ],
)
def test_a_web_address_has_no_credentials(remote, address):
    assert web_address(remote) == address


def test_links_follow_the_forge():
    assert link("https://gitlab.com/a/b", "pull", 4) == "https://gitlab.com/a/b/-/merge_requests/4"
    assert link("https://x.example/a/b", "branch", "a/#1") == "https://x.example/a/b/tree/a/%231"
    assert link("javascript:alert(1)", "commit", "abc") == ""


def test_pull_requests_are_read_from_merges_and_from_beads():
    merges = (
        ("Merge pull request #7 from a/b", ""),
        ("Fix #3 (#7)", ""),
        ("Merged in b (pull request #7)", ""),
        ("Merge branch 'b' into 'main'", "Text\n\nSee merge request a/shop!7\n"),
    )
    assert {merged_pull(*each) for each in merges} == {7}
    assert merged_pull("Prepare for #7", "") == 0
    text = "PR 1, gh-2, #3, acme/shop#4, other/shop#5, x.example/acme/shop/pull/6, other/b/pull/7"
    assert named_pulls(f"{text}, expr 8", "https://x.example/acme/shop") == [1, 2, 3, 4, 6]
