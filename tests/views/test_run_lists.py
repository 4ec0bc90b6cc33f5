"""The list on /runs/, and the run pickers of Compare and Rank."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.pages import extract_text, find_href, get_form_values, parse_html
from tests.site import Site

LIST_PATHS = ("/runs/", "/compare/", "/rank/")


@pytest.fixture
def teammate(site):
    return Site(Client())


def build_model_table(*models):
    """Model i passes i + 1 of 4 items."""
    rows = (f"{m},q{q},{int(q <= i)}\n" for i, m in enumerate(models) for q in range(4))
    return f"model,id,passed\n{''.join(rows)}".encode()


def upload_evalplus(site):
    samples = [{"base_status": "pass", "plus_status": status} for status in ("pass", "fail")]
    content = {"eval": {f"HumanEval/{index}": samples for index in range(20)}}
    return site.upload(json.dumps(content).encode())["id"]


def list_names(site, **params):
    return [run["name"] for run in site.get_json("/runs/", **params)["runs"]]


def submit_picker(site, address, **changes):
    """Return the parameters of the page to which the picker at `address` leads."""
    html = site.get_html(address, choose=1)
    checked = {each["name"]: each["value"] for each in parse_html(html).select("table [checked]")}
    fields = get_form_values(html, "#choose") | checked | changes
    response = site.get(urlsplit(address).path, **fields, go=1)
    return dict(parse_qsl(urlsplit(response.url).query))


def test_only_listed_runs_reach_a_teammate(site, teammate):
    listed = site.create_run([1], name="Shared run", listed=1)
    unlisted = site.create_run([1], name="Private run")
    for params in ({}, {"q": "run"}, {"q": unlisted}, {"mine": 1}):
        for path in LIST_PATHS:
            html = teammate.get_html(path, **params)
            assert "Private run" not in html
            assert (listed in html) == (params in ({}, {"q": "run"}))
            assert unlisted not in html or params == {"q": unlisted}  # which the search box repeats
            assert "manage" not in html
    for visitor in (site, teammate):
        [run] = visitor.get_json("/runs/")["runs"]
        assert (run["id"], run["link"]) == (listed, f"/runs/{listed}/")
        assert run["uploaded_at"] == "2027-01-04T12:00:00Z"


def test_lists_show_time_model_and_score_without_loading_blobs(site):
    site.upload(("results.csv", build_model_table("alpha", "beta", "gamma")))
    site.upload(("results.csv", b"id,n,c\nq1,4,1\n"))
    for path in LIST_PATHS:
        with CaptureQueriesContext(connection) as queries:
            text = site.get_text(path, "#run-list")
        assert "results.csv alpha, beta and 1 more · 4 items best 75.0% 2027-01-04 12:00" in text
        assert "results.csv 1 item 25.0% 2027-01-04 12:00" in text
        assert len(queries) <= 4
        assert not any('"samples"' in query["sql"] for query in queries)


@pytest.mark.parametrize(
    "query", ["gpt 5.5", "GPT5.5", "  nightly   gpt-5.5 ", "éval NIGHTLY", "nightlyéval"]
)
def test_search_ignores_case_spaces_and_word_order(site, query):
    site.upload(build_model_table("gpt-5.5", "other"), name="Nightly Éval", listed=1)
    site.upload(build_model_table("gpt-4", "other"), name="Nightly", listed=1)
    assert list_names(site, q=query) == ["Nightly Éval"]


def test_search_text_is_literal(site):
    site.create_run([1], name="Run", listed=1)
    for query in ("%", ".*", "\0", "<b>"):
        assert list_names(site, q=query) == []
    assert "No run matches “<b>”." in site.get_text("/runs/", q="<b>")


def test_lists_are_paged_newest_first(site, set_today, monkeypatch):
    monkeypatch.setattr("calculator.views.upload.PAGE_SIZE", 2)
    monkeypatch.setattr("calculator.views.upload.JSON_PAGE_SIZE", 2)
    monkeypatch.setattr("calculator.views.run_picker.MAX_ROW_COUNT", 2)
    for day, name in enumerate(["Run 1", "Other", "Run 2", "Run 3"], 1):
        set_today(f"2027-01-0{day}")
        site.create_run([1], name=name, listed=1)
    assert list_names(site) + list_names(site, page=2) == ["Run 3", "Run 2", "Other", "Run 1"]
    second_page = site.get_text(find_href(site.get_html("/runs/", q="run"), "Next").split("#")[0])
    assert "Run 1" in second_page
    assert "Other" not in second_page
    assert "the latest of 4 runs" in site.get_text("/rank/")


def test_a_search_keeps_the_chosen_runs(site):
    first, second = (site.create_run([1], name=name) for name in ("First", "Second"))
    for address in (f"/compare/?a={first}", f"/rank/?runs={first},unknown"):
        html = site.get_html(address, choose=1, q="second")
        assert [each["value"] for each in parse_html(html).select("table [checked]")] == [first]
        assert second in html


@pytest.mark.parametrize(("changed", "kept"), [("a", "b"), ("b", "a")])
def test_a_newly_chosen_run_opens_on_the_other_sides_series(site, changed, kept):
    old, new = upload_evalplus(site), upload_evalplus(site)
    address = f"/compare/?a={old}&b={old}&{kept}_series=plus&{changed}_series=base"
    for choice in ({changed: new}, {f"{changed}_link": f"http://evals/runs/{new}/"}):
        params = submit_picker(site, address, **choice)
        assert (params[changed], params["a_series"], params["b_series"]) == (new, "plus", "plus")
    assert submit_picker(site, address)[f"{changed}_series"] == "base"


def test_a_picker_keeps_only_the_options_that_still_apply(site):
    old, new = site.create_run([1, 2], n=8), site.create_run([1, 2], n=4)
    options = "k=2&b_k=8&max_drop=1&scope=fixed&group_by=subject&same_items=1&same_scorer=1"
    params = submit_picker(site, f"/compare/?a={old}&b={old}&{options}", b=new)
    assert params.items() >= {"k": "2", "max_drop": "1", "scope": "fixed"}.items()
    assert params.keys().isdisjoint({"b_k", "group_by", "same_items", "same_scorer"})
    params = submit_picker(site, f"/rank/?runs={old}&k=8&scorer=plus", runs=f"{old},{new}")
    assert (params["runs"], params["k"]) == (f"{old},{new}", "1")
    assert params.get("scorer") != "plus"


def test_pasted_links_and_ticked_runs_are_ranked_together(site):
    pasted, ticked = site.create_run([1, 0]), site.create_run([1, 1])
    address = f"/rank/?runs=http://evals/runs/{pasted}/?k=1,5&runs={ticked}&choose=1&go=1"
    assert f"runs={pasted},{ticked}&" in site.get(address).url


def test_a_picker_says_what_is_missing(site):
    run = site.create_run([1])
    assert site.get_text("/compare/", "#b-error", a=run, choose=1, go=1) == "Choose a run."
    assert "one more run" in site.get_text("/rank/", "#runs-error", runs=run, choose=1, go=1)
    assert "Choose the runs" in site.get_text("/rank/", "#runs-error", choose=1, go=1)
    assert site.get_text("/rank/", "#runs-error") == ""


def test_an_upload_on_the_rank_picker_lands_on_the_ranking(site):
    chosen = site.upload(build_model_table("alpha"), name="Chosen")["id"]
    action = parse_html(site.get_html("/rank/", runs=chosen, choose=1)).select_one(".upload")
    redirect = site.post_run(build_model_table("beta", "gamma"), address=action["action"])
    page = site.client.get(redirect.url, follow=True)
    assert len(site.get_json(page.redirect_chain[-1][0])["rows"]) == 3
    assert "gamma" in extract_text(page.text, "#results")
