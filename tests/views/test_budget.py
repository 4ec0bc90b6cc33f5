import csv
from decimal import Decimal

import pytest

from calculator.models import Benchmark
from tests.editor import get_model
from tests.pages import extract_text, find_href, parse_html

SOL, HAIKU = "openai/gpt-6.1-sol", "anthropic/claude-haiku-5-5"
CODE = "r1_name=Code&r1_items=164&r1_n=200&r1_prompt_tokens=150&r1_output_tokens=300"
AGENT = "r2_name=Agent&r2_items=500&r2_calls=50&r2_prompt_tokens=90000&r2_output_tokens=500"
BUDGET = f"/budget/?models={SOL},{HAIKU}&{CODE}&{AGENT}"


def list_cells(answer):
    return [cell for row in answer["rows"] for cell in row["cells"]]


def test_cells_add_up_to_models_subtotal_and_total(site):
    answer = site.get_json(BUDGET, repeat_count=3, contingency=10, rpm=500)
    totals = [round(Decimal(cell["total"]), 6) for cell in list_cells(answer)]
    assert totals == [Decimal(total) for total in ("108.24", "5.412", "4625", "855.661765")]
    assert [row["name"] for row in answer["rows"]] == ["Code", "Agent"]
    assert answer["rows"][0]["limited_by"] == "rpm"
    hours = pytest.approx((32_800 + 25_000) / 500 / 60)
    assert answer["models"][0] == {"model": SOL, "total": "4733.24", "duration_hours": hours}
    assert float(answer["subtotal"]) == pytest.approx(3 * float(sum(totals)))
    assert float(answer["total"]) == pytest.approx(3.3 * float(sum(totals)))
    text = site.get_text(answer["link"])
    assert "$18,461.24 For 2 benchmarks on 2 models, run 3 times, with 10% contingency" in text


@pytest.mark.parametrize(
    "options",
    ["", "batch=1&on=2027-02-01", "cache=1&cache_hit=70&tpm=1M&judge_model=openai/gpt-5.5"],
)
def test_every_cell_is_what_its_link_to_the_calculator_gives(site, options):
    slugs = Benchmark.objects.values_list("slug", flat=True)
    rows = "&".join(f"r{number}_benchmark={slug}" for number, slug in enumerate(slugs, 1))
    answer = site.get_json(f"/budget/?models={SOL},{HAIKU}&{rows}&{options}")
    anchors = parse_html(site.get_html(answer["link"])).select("#budget td a")
    assert len(anchors) == 40
    for cell, anchor in zip(list_cells(answer), anchors, strict=True):
        calculation = site.get_json(anchor["href"])
        assert calculation["cost"]["total"] == cell["total"]
        assert calculation["duration_hours"] == cell["duration_hours"]


def test_a_cell_with_no_price_makes_the_total_undefined(site):
    answer = site.get_json(BUDGET, on="2026-11-01")
    assert [each["total"] for each in answer["models"]] == ["4733.24", None]
    assert (answer["subtotal"], answer["total"]) == (None, None)
    [note] = [note for note in answer["notes"] if "Claude Haiku 5.5 had no price" in note]
    html = site.get_html(answer["link"])
    assert extract_text(html, "#total-figure") == "n/a"
    assert note in extract_text(html)
    assert site.get(answer["link"], format="csv").text.splitlines()[-1].endswith('"n/a",')


def test_a_link_keeps_its_total_whatever_admins_change(site, editor):
    answer = site.get_json(BUDGET, r3_benchmark="simpleqa", judge_model="openai/gpt-5.5")
    for slug in (SOL, "openai/gpt-5.5"):
        editor.add_price(slug, standard_output="20")
    editor.run_action("hide", get_model(HAIKU))
    Benchmark.objects.update(reasoning_tokens=999, items=7, name="Renamed")
    later = site.get_json(answer["link"])
    assert (later["rows"], later["total"]) == (answer["rows"], answer["total"])
    assert any("Claude Haiku 5.5 is retired" in note for note in later["notes"])
    repriced = site.get_json(find_href(site.get_html(answer["link"]), "Reprice"))
    assert repriced["total"] == later["repriced_total"] != answer["total"]
    Benchmark.objects.all().delete()
    assert site.get_json(answer["link"])["total"] == answer["total"]
    assert site.get_json(answer["link"], models=f"{HAIKU},{SOL}")["total"] == answer["total"]


def test_an_unknown_pin_gets_a_message_and_never_other_prices(site):
    link = site.get_json(BUDGET)["link"][:-1]
    assert "does not know" in site.get_errors(link)["pins"]
    html = site.get_html(link)
    assert extract_text(html, "#total-figure") == "n/a"
    assert site.get_json(find_href(html, "this server’s list")) == site.get_json(BUDGET)


def test_it_takes_20_rows_and_12_models_and_says_so_beyond_that(site):
    slugs = [each["model"] for each in site.get_json("/models/")["models"]]
    rows = {f"r{number}_n": 1 for number in range(1, 21)}
    largest = site.get_json("/budget/", models=",".join(slugs[:12]), **rows)
    assert len(list_cells(largest)) == 240
    errors = site.get_errors(largest["link"], models=",".join(slugs[:13]), r21_n=1)
    assert errors == {
        "__all__": "A budget takes at most 20 rows, and this has 21.",
        "models": "A budget takes at most 12 models, and this has 13.",
    }
    assert "at most 20 rows" in site.get_text(largest["link"], "#results", r21_n=1)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("r2_items", "lots", "Enter a number in digits."),
        ("r2_first_prompt_tokens", "90001", "at most the prompt tokens, 90000."),
        ("r2_judge_calls", "0.5", "Enter 1 or more."),
        ("r2_benchmark", "nothing", "No benchmark preset has that name"),
        ("models", "nobody/none", "No model is named “nobody/none”"),
        ("models", "", "Choose at least one model."),
        ("judge_model", "none", "No model has that name"),
        ("contingency", "-5", "Enter 0 or more."),
    ],
)
def test_an_invalid_input_is_named_and_leaves_no_total(site, name, value, message):
    assert message in site.get_errors(BUDGET, **{name: value})[name]
    html = site.get_html(BUDGET, **{name: value})
    assert extract_text(html, "#total-figure") == "n/a"
    assert message in extract_text(html, "#results")


@pytest.mark.parametrize(
    ("query", "note"),
    [
        ("r3_benchmark=hle", "needs a judge, which is not priced"),
        ("r1_judge_prompt_tokens=900", "Code: The judge is not priced"),
        ("models=groq/gpt-oss-120b", "Agent on GPT OSS 120B: An episode’s last call"),
        ("models=x-ai/grok-4.7&batch=1", "Grok 4.7: No batch rates are listed"),
        ("batch=1", "Agent: each call of an episode would wait for its own batch"),
    ],
)
def test_what_makes_a_total_misleading_is_on_the_page_and_in_the_notes(site, query, note):
    assert note in site.get_text(f"{BUDGET}&{query}")
    assert note in " ".join(site.get_json(f"{BUDGET}&{query}")["notes"])


def test_the_csv_holds_the_table_and_keeps_names_as_text(site):
    response = site.get(BUDGET, models=SOL, r1_name="=1+1", contingency=50, format="csv")
    assert list(csv.reader(response.content.decode("utf-8-sig").splitlines())) == [
        ["benchmark", "items", "n", SOL, "total", "hours per model"],
        ["'=1+1", "164", "200", "108.24", "108.24", ""],
        ["Agent", "500", "1", "4625", "4625", ""],
        ["All benchmarks", "", "", "4733.24", "4733.24", ""],
        ["Contingency of 50%", "", "", "", "2366.62", ""],
        ["Total", "", "", "", "7099.86", ""],
    ]


def test_it_opens_on_a_worked_example_even_with_no_presets(site):
    example = site.get_json("/budget/")
    assert len(list_cells(example)) == 9
    assert site.get_json(example["link"]) == example
    Benchmark.objects.all().delete()
    assert len(list_cells(site.get_json("/budget/"))) == 3


def test_the_figures_of_the_worked_example_add_up_as_shown(site):
    rows = [
        [Decimal(cell.text.strip("$").replace(",", "")) for cell in row.select("td")]
        for row in parse_html(site.get_html("/budget/")).select("#budget tr:has(td)")
    ]
    for *amounts, total in [*rows, *zip(*rows, strict=True)]:
        assert sum(amounts) == total


def test_the_reason_for_a_missing_total_comes_before_the_offer_to_reprice(site):
    text = site.get_text(BUDGET, on="2020-01-01")
    assert text.index("had no price listed") < text.index("Today’s list gives")
