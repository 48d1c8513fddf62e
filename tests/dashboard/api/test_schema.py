import pytest
from django.core.management import call_command
from django.urls import reverse


def test_the_schema_is_valid_and_leaves_nothing_undescribed(tmp_path):
    file = tmp_path / "schema.yaml"
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(file))
    assert "/api/v1/projects/{slug}/heartbeats/" in file.read_text()


@pytest.mark.django_db
def test_the_schema_and_its_page_need_no_token(client):
    assert client.get("/api/v1/schema/").json()["openapi"] == "3.1.0"
    assert reverse("api-schema") in client.get("/api/v1/docs/").content.decode()
