import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from markdown_it import MarkdownIt

from stalework.models import Gap, KnownGap, Spec
from tests.support.gaps import accept, connect, gap


@pytest.fixture(autouse=True)
def checkout(project, tmp_path, clock, client, reviewer):
    client.force_login(reviewer)
    return connect(project, tmp_path)


def keys(client, name="gaps", **query):
    return [row.key for row in client.get(reverse(name), query).context["page"]]


def test_the_most_urgent_gaps_come_first(client, checkout):
    assert keys(client) == ["G-001", "G-002", checkout.marker().id]
    assert keys(client, sort="-level")[-1] == "G-001"


def test_the_table_is_filtered_and_searched(client):
    assert keys(client, level="warning") == ["G-002"]
    assert keys(client, priority="critical") == keys(client, q="sign-ins") == ["G-001"]
    accept()
    assert "G-001" not in keys(client)
    assert "G-001" in keys(client, level="all")


@pytest.mark.parametrize("name", ["gaps", "known-gaps", "specs"])
def test_an_outsider_sees_no_rows(client, outsider, name):
    accept()
    assert keys(client, name)
    client.force_login(outsider)
    assert keys(client, name) == []


@pytest.mark.parametrize("name", ["gaps", "known-gaps", "known-gaps-csv", "specs", "spec"])
def test_more_gaps_take_no_more_queries(client, project, name):
    accept()
    spec = Spec.objects.get()
    address = reverse(name, args=[spec.pk] if name == "spec" else [])

    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert client.get(address).status_code == 200
        return len(captured)

    queries()
    before = queries()
    for number, status in enumerate(["pending", "known_gap"] * 10):
        added = Gap.objects.create(project=project, spec=spec, key=f"N-{number}", status=status)
        KnownGap.objects.create(gap=added)
    assert queries() == before


def test_a_specs_page_shows_its_loop_and_terminates_and_resumes_it(client):
    pk = gap().spec_id
    assert "4 / 10" in client.get(reverse("spec", args=[pk])).text
    stopped = client.post(reverse("spec-stop", args=[pk]), {"version": 1}, follow=True)
    assert "The agent is told to terminate" in stopped.text
    outdated = client.post(reverse("spec-resume", args=[pk]), {"version": 1}, follow=True)
    assert "nothing was saved" in outdated.text
    resumed = client.post(reverse("spec-resume", args=[pk]), {"version": 2}, follow=True)
    assert "The agent is told to continue" in resumed.text


def test_the_register_is_searched_by_reason_and_exports_what_matches(client):
    accept("G-001", reason="Waits for the provider")
    accept("G-002", reason="Out of scope")
    assert keys(client, "known-gaps", q="provider waits", sort="review") == ["G-001"]
    exported = client.get(reverse("known-gaps-markdown"), {"q": "provider"}).text
    assert ("G-001" in exported, "G-002" in exported) == (True, False)


@pytest.mark.parametrize("typed", ["=1+1", "+1", "-1", "@SUM(A1)", "\uff1d1"])
def test_no_cell_of_the_csv_is_a_formula(client, typed):
    accept(reason=typed, decision='Say "no",\nthen;=2')
    exported = client.get(reverse("known-gaps-csv")).content.decode("utf-8-sig")
    (row,) = csv.DictReader(io.StringIO(exported))
    assert (row["Reason"], row["Decision"]) == (f"'{typed}", 'Say "no",\nthen;\'=2')
    assert row["Accepted by"] == "lead@example.com"


def test_typed_text_stays_in_its_cell_of_the_markdown(client):
    accept(reason="a | b \\| c\n\n# <script> [x](y) **z**")
    exported = client.get(reverse("known-gaps-markdown")).text
    html = MarkdownIt().enable("table").render(exported)
    assert "<td>a | b \\| c # &lt;script&gt; [x](y) **z**</td>" in html
    assert html.count("<tr>") == 2
