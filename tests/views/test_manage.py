import pytest
from django.test import Client

from calculator.models import Run, Series
from calculator.views import manage
from tests.pages import extract_text, get_form_values, parse_html
from tests.site import Site


@pytest.fixture
def run(site):
    return site.upload(text="1/2", name="First try")


@pytest.fixture
def non_owner(site):
    return Site(Client(enforce_csrf_checks=True))


def test_a_browser_sees_only_its_own_runs_logged_in_or_not(site, run, non_owner, admin_user):
    site.client.force_login(admin_user)
    site.client.post("/admin/logout/")
    for address in ("/runs/", "/compare/", "/rank/", "/plan/"):
        assert "First try" in site.get_text(address)
        assert "First try" not in non_owner.get_text(address)
    assert site.client.cookies["evalcalc_browser"]["max-age"] >= 365 * 24 * 3600


def test_the_uploading_browser_can_rename_and_delete(site, run):
    address = f"/runs/{run['id']}/manage/"
    site.client.post(address, {"name": "Second try"})
    assert site.get_json(run["link"])["name"] == "Second try"
    site.client.post(address, {"delete": 1})
    assert site.get(run["link"]).status_code == 404
    assert not Series.objects.exists()


def test_deleting_asks_first_and_a_double_click_is_confirmed_too(site, run):
    question = site.client.post(run["manage_link"], {"ask_to_delete": 1}).text
    assert "Delete “First try”?" in extract_text(question)
    assert Run.objects.exists()
    button = parse_html(question).select_one("main button")
    assert button.text.startswith("Yes")
    for expected in ("Deleted “First try”.", "The run is deleted."):
        page = site.client.post(run["manage_link"], {button["name"]: 1}, follow=True)
        assert extract_text(page.text, ".notice") == expected
    assert site.get(run["manage_link"]).status_code == 404


def test_each_action_says_what_it_did(site, run):
    def submit(**fields):
        page = site.client.post(run["manage_link"], fields, follow=True)
        return extract_text(page.text, ".notice"), len(site.get_json("/runs/")["runs"])

    for _ in range(2):
        assert submit(listed=1) == (manage.LISTED_MESSAGE, 1)
    assert submit(name="Renamed") == ("The run is now named “Renamed”.", 1)
    assert submit(listed=0) == (manage.UNLISTED_MESSAGE, 0)


def test_a_blank_name_is_refused(site, run):
    page = site.client.post(run["manage_link"], {"name": " "})
    assert extract_text(page.text, "#name-error")
    assert Run.objects.get().name == "First try"


def test_a_shared_link_gives_no_way_to_change_the_run(run, non_owner):
    key = run["manage_link"].partition("key=")[2]
    assert key not in non_owner.get_html(run["link"]) + str(non_owner.get_json(run["link"]))
    for query in ("", "?key=", "?key=wrong"):
        for fields in ({"delete": 1}, {"listed": 1}, {"name": "Theirs"}):
            assert Client().post(f"/runs/{run['id']}/manage/{query}", fields).status_code == 403
    assert Run.objects.filter(name="First try", is_listed=False).exists()


def test_the_manage_link_works_from_any_browser(run, non_owner):
    values = get_form_values(non_owner.get_html(run["manage_link"]))
    assert non_owner.client.post(run["manage_link"], {"delete": 1}).status_code == 403  # no token
    non_owner.client.post(run["manage_link"], values | {"delete": 1})
    assert not Run.objects.exists()


def test_an_admin_finds_a_run_by_its_link_and_deletes_it(site, run, admin_client):
    site.upload(text="1/2", name="Another")
    found = admin_client.get("/admin/calculator/run/", {"q": f"http://evals{run['link']}"}).text
    assert "First try" in found
    assert "Another" not in found
    admin_client.post(f"/admin/calculator/run/{run['id']}/delete/", {"post": "yes"})
    assert [run.name for run in Run.objects.all()] == ["Another"]
