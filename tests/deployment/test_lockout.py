from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.db.models import F

from tests.pages import extract_text


@pytest.fixture
def log_in(client, django_user_model):
    """Return a function that logs in a user who has just had five failed logins."""
    django_user_model.objects.create_user("editor", password="correct", is_staff=True)

    def log_in(password="correct"):
        return client.post("/admin/login/", {"username": "editor", "password": password})

    assert [log_in("wrong").status_code for _ in range(5)] == [200, 200, 200, 200, 429]
    return log_in


def advance_time(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_a_lockout_lasts_fifteen_minutes_however_often_it_is_retried(log_in):
    advance_time(minutes=14)
    assert [log_in().status_code, log_in("wrong").status_code] == [429, 429]
    advance_time(minutes=2)
    assert log_in().status_code == 302


def test_another_admin_lifts_a_lockout_as_its_page_says(log_in, admin_client):
    text = extract_text(log_in().text)
    assert "for 15 minutes" in text
    assert "another admin can delete your rows under Access attempts" in text
    assert "Access attempts" in admin_client.get("/admin/").text

    path = f"/admin/axes/accessattempt/{AccessAttempt.objects.get().pk}/delete/"
    assert admin_client.post(path, {"post": "yes"}).status_code == 302
    assert log_in().status_code == 302
