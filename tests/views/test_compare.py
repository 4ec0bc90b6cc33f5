import json
import os
from pathlib import Path

import pytest

from calculator.models import Run
from tests.pages import extract_text, find_href, get_form_values

REAL_RESULTS = os.environ.get("EVALCALC_REAL_RESULTS")


def make_run_pair(site, items, win_count, loss_count):
    ties = [0] * (items - win_count - loss_count)
    a, b = ([*[side] * win_count, *[1 - side] * loss_count, *ties] for side in (0, 1))
    return f"/compare/?a={site.create_run(a)}&b={site.create_run(b)}"


def list_figures(body, *names):
    return [body[name] for name in ("gap", "low", "high", "p", *names)]


@pytest.mark.parametrize(
    ("design", "expected", "verdict", "headline"),
    [
        ((30, 0, 0), [0, -0.086619, 0.086619, 1], None, "This data cannot tell"),
        ((30, 4, 0), [0.133333, -0.018641, 0.268641, 0.088082], None, "This data cannot tell"),
        ((164, 15, 5), [0.060976, 0.005625, 0.114857, 0.030633], "b", "B is ahead"),
        ((164, 5, 15), [-0.060976, -0.114857, -0.005625, 0.030633], "a", "A is ahead"),
    ],
)
def test_the_comparison_has_its_known_values(site, design, expected, verdict, headline):
    address = make_run_pair(site, *design)
    body = site.get_json(address)
    assert list_figures(body) == pytest.approx(expected, abs=1e-6)
    assert (body["verdict"], site.get_text(address, "#verdict").partition(":")[0]) == (
        verdict,
        headline,
    )
    assert site.get_json(body["link"]) == body
    swapped = site.get_json(find_href(site.get_html(address), "Swap A and B"))
    assert list_figures(swapped) == [-body["gap"], -body["high"], -body["low"], body["p"]]


@pytest.mark.skipif(not REAL_RESULTS, reason="EVALCALC_REAL_RESULTS names no directory")
def test_two_real_runs_have_their_known_values(site):
    b, a = (
        site.upload(path.read_bytes())["id"]
        for path in sorted(Path(REAL_RESULTS, "human-eval").glob("bia_*"))
    )
    for k, expected in [
        (1, [0.103509, 0.009267, 0.190733, 0.030762, 0.029379]),
        (5, [0.034600, -0.067559, 0.134414, 0.516491, 0.051709]),
    ]:
        body = site.get_json("/compare/", a=a, b=b, k=k)
        assert list_figures(body, "rerun_margin") == pytest.approx(expected, abs=1e-6)
    uneven = site.get_json("/compare/", a=b, b=a, b_k=5)
    assert list_figures(uneven) == pytest.approx(
        [0.053495, -0.044713, 0.148076, 0.293337], abs=1e-6
    )
    assert "correlation=0.766842" in find_href(site.get_html("/compare/", a=a, b=b), "Plan a run")


def test_a_claim_about_these_exact_items_uses_the_rerun_margin(site):
    a, b = site.create_run([0, 10, 4] * 6, n=10), site.create_run([0, 10, 8] * 6, n=10)
    assert site.get_json("/compare/", a=a, b=b)["verdict"] is None
    fixed = site.get_json("/compare/", a=a, b=b, scope="fixed")
    assert fixed["verdict"] == "b"
    assert fixed["high"] == pytest.approx(fixed["gap"] + fixed["rerun_margin"])
    assert "scope=fixed" in find_href(site.get_html(fixed["link"]), "Plan a run")


def test_an_outage_does_not_pick_the_winner(site):
    def upload_run(error_count):
        rewards = [None if item < error_count else {"reward": 1} for item in range(40)]
        rows = [{"task_id": f"q{item}", "reward_info": each} for item, each in enumerate(rewards)]
        return site.upload(json.dumps({"simulations": rows}).encode())["id"]

    body = site.get_json("/compare/", a=upload_run(error_count=15), b=upload_run(error_count=0))
    assert (body["low"] > 0, body["verdict"], body["a"]["errored"]) == (True, None, 15)
    html = site.get_html(body["link"])
    assert extract_text(html, "#verdict") == "Verdict withheld"
    assert "Plan " not in extract_text(html, "#results")
    assert site.get_json(find_href(html, "Leave them out"))["gap"] == 0


def test_differing_item_sets_are_compared_where_they_overlap(site):
    address = f"/compare/?a={site.create_run([1] * 20)}&b={site.create_run([1] * 25)}"
    assert site.get_json(address)["items"] == 20
    assert "leaves out 0 of A’s and 5 of B’s" in site.get_text(address)


def test_runs_with_nothing_in_common_say_so(site):
    address = f"/compare/?a={site.create_run([1])}&b={site.upload(text='1/1')['id']}"
    assert list_figures(site.get_json(address), "verdict") == [None] * 5
    assert "no item ids in common" in site.get_text(address)
    assert "ids are only positions" in site.get_text(address)


def test_two_tasks_that_share_only_positions_get_no_verdict_until_someone_vouches(site):
    def upload_run(task, value):
        samples = [{"id": i, "epoch": 1, "scores": {"s": {"value": value}}} for i in range(1, 21)]
        return site.upload(json.dumps({"eval": {"task": task}, "samples": samples}).encode())["id"]

    address = f"/compare/?a={upload_run('algebra', 'I')}&b={upload_run('trivia', 'C')}"
    assert "The tasks differ: “algebra”, “trivia”" in site.get_text(address)
    assert site.get_json(address)["verdict"] is None
    assert site.get_json(address, same_items=1)["verdict"] == "b"


def test_too_few_items_give_no_verdict(site):
    assert "needs 15 shared items" in site.get_json(make_run_pair(site, 14, 14, 0))["reason"]


def test_when_it_cannot_tell_the_planner_opens_on_these_runs(site):
    a, b = site.create_run([0, 2, 6, 8] * 5, n=8), site.create_run([3, 1, 8, 6] * 5, n=8)
    plan = find_href(site.get_html("/compare/", a=a, b=b), "Plan the run that would settle it")
    values = get_form_values(site.get_html(plan), "#inputs")
    assert (values["pilot"], values["items"], values["gap"]) == (a, "20", "6.25")
    measured = site.get_json("/compare/", a=a, b=b)["correlation"]
    assert float(values["correlation"]) == pytest.approx(measured, abs=1e-6)


def test_a_run_is_chosen_by_link_or_uploaded_on_the_spot(site):
    a = site.create_run([0] * 20)
    chosen = site.get("/compare/", a="", a_link=f"http://evals:8000/runs/{a}/?k=1", go=1).url
    assert "Choose a run." not in site.get_text(chosen)
    address = chosen.replace("/compare/?", "/runs/?into=b&")
    table = "id,passed\n" + "".join(f"q{item},yes\n" for item in range(20))
    assert (
        site.get_json(site.get(site.post_run(table.encode(), address=address).url).url)["verdict"]
        == "b"
    )


def test_a_deleted_run_is_a_wrong_parameter(site):
    address = make_run_pair(site, 20, 1, 1)
    Run.objects.all().delete()
    assert list(site.get_errors(address)) == ["a", "b"]
    assert "may have been deleted" in site.get_text(address, "#a-error")


def upload_three_models(site):
    rows = "".join(f"{model},q1,{int(model == 'z')}\n" for model in "xyz")
    return site.upload(f"model,id,passed\n{rows}".encode())["id"]


def test_a_pasted_link_brings_its_series(site):
    link = f"http://evals/runs/{upload_three_models(site)}/?series={{}}&k=1#paged"
    chosen = site.get("/compare/", a_link=link.format("z"), b_link=link.format("y"), go=1).url
    assert site.get_json(chosen)["gap"] == -1


def test_choosing_other_runs_keeps_the_options_and_finds_two_series(site):
    start = site.get_html(
        f"{make_run_pair(site, 20, 1, 1)}&k=5&scope=fixed&errors=exclude&choose=1"
    )
    run = upload_three_models(site)
    chosen = site.get("/compare/", **get_form_values(start, "#choose"), a=run, b=run, go=1).url
    expected = {"a_series": "x", "b_series": "y", "k": "1", "scope": "fixed", "errors": "exclude"}
    assert get_form_values(site.get_html(chosen), "#inputs").items() >= expected.items()


def test_the_plan_takes_its_pilot_from_a_run_that_can_size_one(site):
    a, b = site.create_run([0] * 30, n=4), site.create_run([1] + [0] * 29, n=4)
    assert f"pilot={b}" in find_href(site.get_html("/compare/", a=a, b=b), "Plan the run")
    assert site.get_json(find_href(site.get_html("/compare/", a=a, b=a), "Plan a run"))["best"]


def upload_evalplus(site):
    items = {
        f"Task/{item}": [{"base_status": "pass", "plus_status": "pass" if item % 2 else "fail"}]
        for item in range(40)
    }
    return site.upload(json.dumps({"eval": items}).encode())["id"]


def test_a_side_opens_on_the_other_sides_scorer_and_two_scorers_need_confirming(site):
    runs = {"a": upload_evalplus(site), "b": upload_evalplus(site)}
    assert site.get_json("/compare/", **runs, a_series="plus")["gap"] == 0
    assert site.get_json("/compare/", **runs, b_series="plus")["gap"] == 0
    body = site.get_json("/compare/", **runs, a_series="plus", b_series="base")
    assert (body["verdict"], body["outcome"]) == (None, "different_scorers")
    confirmed = find_href(site.get_html(body["link"]), "They grade alike")
    assert site.get_json(confirmed)["verdict"] == "b"


def test_the_json_notes_say_what_the_page_warns_of(site):
    b = site.upload(b"id,passed\nq0,error\n" + b"".join(b"q%d,1\n" % i for i in range(1, 100)))
    notes = " ".join(site.get_json("/compare/", a=site.create_run([0] * 800), b=b["id"])["notes"])
    assert "leaves out 700 of A’s" in notes
    assert "Counted as fails: 1 errored sample." in notes


def test_the_gate_leads_the_page_and_changes_come_worst_first(site):
    address = f"{make_run_pair(site, 200, 3, 30)}&max_drop=5"
    body = site.get_json(address)
    assert (body["gate"], body["worse"], body["pages"]) == ("fail", 30, 2)
    assert body["changes"][0] == {"id": "q3", "a": 1, "b": 0}
    assert site.get_json(address, page=2)["changes"][-1] == {"id": "q2", "a": 0, "b": 1}
    assert len(site.get(address, format="csv").text.splitlines()) == 34
    assert site.get_text(address, ".figure") == "Fail"
    assert "It would pass if a drop of 18.9 points" in site.get_text(address)


def test_a_plan_is_offered_only_for_a_gap_that_the_planner_can_size(site):
    a, b = (
        site.create_run([0, 2, 6, 8] * 500, n=8),
        site.create_run([0, 2, 6, 8] * 499 + [8] * 4, n=8),
    )
    assert "gap=0.1&" in find_href(site.get_html("/compare/", a=a, b=b), "Plan the run")
    text = site.get_text("/compare/", a=a, b=b, k=2, metric="pass_all_k")
    assert "Plan the run" not in text
    assert "sizes runs for pass@k, not pass^k" in text


def test_a_submitted_form_can_ask_for_json(site):
    a, b = site.create_run([0] * 20), site.create_run([1] * 20)
    assert site.get_json("/compare/", a=a, b=b, go=1)["verdict"] == "b"
    assert site.get_json("/rank/", runs=f"{a},{b}", go=1)["rows"][0]["run"] == b


def test_a_gate_says_when_it_covers_one_series_of_several(site):
    answer = site.get_json(
        "/compare/", a=site.create_run([1, 1]), b=upload_three_models(site), max_drop=5
    )
    assert "The gate covers only “x”, of B’s 3 series." in answer["notes"]
