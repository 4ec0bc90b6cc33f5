import csv

import pytest

from tests.pages import extract_text, find_href, parse_html

HALF_CREDIT = "model,id,score\n" + "".join(
    f"strict,q{index},{int(index < 40)}\nlenient,q{index},{1 if index < 30 else 0.5}\n"
    for index in range(100)
)
CONTINUOUS = "id,trial,score\na,1,0.7\na,2,0.9\nb,1,0.2\nb,2,0.6\n"
PASSAGES = "passage,id,subject,passed\n" + "".join(
    f"p{index // 10},q{index},{'art' if index % 2 else '=law'},{index // 10 % 2}\n"
    for index in range(120)
)


def upload_table(site, text, **fields):
    return f"/runs/{site.upload(text.encode(), **fields)['id']}/"


def read_csv(site, address, **params):
    text = site.get(address, format="csv", **params).content.decode("utf-8-sig")
    return list(csv.DictReader(text.splitlines()))


def test_half_credit_counts_in_the_verdict(site):
    link = find_href(
        site.get_html(upload_table(site, HALF_CREDIT), series="lenient"), "Compare two"
    )
    body = site.get_json(link)
    assert (body["metric"], body["gap"], body["verdict"]) == ("mean", -0.25, "a")
    assert site.get_json(link, metric="pass_at_k")["gap"] == pytest.approx(0.1)


def test_the_mean_leads_and_pass_at_k_needs_a_threshold(site):
    address = upload_table(site, CONTINUOUS)
    [series] = site.get_json(address)["series"]
    assert (series["metric"], series["passes"], series["scores"][0]["pass_at_k"]) == (
        "mean",
        None,
        None,
    )
    assert series["scores"][0]["low"] < series["mean"] == pytest.approx(0.6)
    html = site.get_html(address)
    assert extract_text(html, "#score-figure") == "60.0%"
    assert "enter a threshold" in extract_text(html)
    assert "0.21" in extract_text(html, "#histogram-table")
    assert site.get_text(address, "#pass-figure", threshold="0.7") == "50.0%"
    assert [row["mean_score"] for row in read_csv(site, address)] == ["0.8", "0.4"]


def test_a_scale_maps_scores_and_bounds_the_threshold(site):
    address = upload_table(site, "id,score\na,1\nb,4\nc,5\nd,4\n", scale="1-5")
    assert "62.5% That is 3.50 on the scale of 1 to 5" in site.get_text(address)
    assert site.get_json(address, threshold=4)["series"][0]["scores"][0]["pass_at_k"] == 0.75
    assert "from 1 to 5" in site.get_errors(address, threshold="0.5")["threshold"]
    assert not parse_html(site.get_html(address, threshold=6)).select("#score-figure")


def test_a_comparison_of_passes_asks_for_the_threshold(site):
    run_id = site.upload(CONTINUOUS.encode())["id"]
    errors = site.get_errors("/compare/", a=run_id, b=run_id, metric="pass_at_k")
    assert "the lowest score that passes" in errors["threshold"]


def test_marked_clusters_are_used_by_default_and_the_page_says_so(site):
    address = upload_table(site, PASSAGES)
    body = site.get_json(address)
    [score] = body["series"][0]["scores"]
    assert (score["low"], score["stderr"]) == pytest.approx((0.210945, 0.150756), abs=1e-6)
    assert "12 clusters, not 120 independent items" in " ".join(body["notes"])
    assert "Ignoring that would claim 40.7% to 59.3%" in site.get_text(address)
    unclustered = site.get_json(address, cluster="")
    assert unclustered["series"][0]["scores"][0]["low"] == pytest.approx(0.4073, abs=1e-4)
    assert site.get_json(unclustered["link"]) == unclustered


def test_a_run_and_a_comparison_break_down_by_group(site):
    address = upload_table(site, PASSAGES)
    groups = site.get_json(address, group_by="subject")["series"][0]["groups"]
    assert [(g["name"], g["items"], g["score"]) for g in groups] == [
        ("=law", 60, 0.5),
        ("art", 60, 0.5),
    ]
    assert groups[0]["low"] == pytest.approx(0.210945, abs=1e-6)
    assert "can stand out by chance" in site.get_text(address, group_by="subject")
    assert read_csv(site, address, group_by="subject")[0]["subject"] == "'=law"
    runs = {"a": site.create_run([0] * 120), "b": address, "group_by": "passage"}
    gaps = {group["name"]: group["gap"] for group in site.get_json("/compare/", **runs)["groups"]}
    assert (gaps["p0"], gaps["p1"], len(gaps)) == (0, 1, 12)
    assert "p1100%100%+100.0" in site.get_text("/compare/", "#group_table", **runs)
    assert read_csv(site, "/compare/", **runs)[0]["passage"] == "p1"


@pytest.mark.parametrize("name", ["group_by", "cluster"])
def test_an_unknown_grouping_lists_the_known_ones(site, name):
    assert "subject" in site.get_errors(upload_table(site, PASSAGES), **{name: "topic"})[name]


def test_the_csv_keeps_errored_samples_and_every_k_and_pairs_when_uploaded_again(site):
    rows = [("=a", 10, 1, 0), ("'=a", 10, 3, 5), ("down", 10, 0, 10)]
    table = "id,n,c,errored\n" + "".join(f"{i},{n},{c},{e}\n" for i, n, c, e in rows)
    address = upload_table(site, table.replace("'=a", "''=a"), name="运行")
    download = site.get(address, format="csv", k="1,2", errors="exclude")
    assert "utf-8''%E8%BF%90%E8%A1%8C.csv" in download["Content-Disposition"]
    items = read_csv(site, address, k="1,2", errors="exclude")
    assert [(i["errored"], i["pass@1"], i["pass@2"]) for i in items] == [
        ("0", "0.1", "0.2"),
        ("5", "0.6", "0.9"),
        ("10", "", ""),
    ]
    body = site.get_json("/compare/", a=address, b=site.upload(download.content)["id"])
    assert (body["items"], body["gap"], body["b"]["errored"]) == (3, 0, 15)


def test_links_to_other_series_do_not_carry_this_ones_default_metric(site):
    html = site.get_html(upload_table(site, HALF_CREDIT), series="strict")
    assert site.get_json(find_href(html, "Rank its series"))["rows"][0]["series"] == "lenient"
    link = find_href(html, "Compare two")
    assert site.get_json(link)["verdict"] == "b"
    assert "Partial credit counts as a fail" in site.get_json(link, metric="pass_at_k")["notes"][-1]
