from math import comb

import pytest

from pricing.models import PricedModel
from tests.editor import get_model
from tests.pages import extract_text, find_href, get_form_values, parse_html

EXAMPLE = "/?n=200&c=37&k=10&items=164&prompt_tokens=150&output_tokens=300"
TYPED = f"{EXAMPLE}&input_rate=3&output_rate=15"
PARTIAL = {"HX-Request": "true"}


def extract_figures(html):
    return [extract_text(html, f"#{name}-figure") for name in ("pass", "cost", "margin")]


def test_the_worked_example_shows_its_figures(site):
    html = site.get_html(TYPED)
    assert extract_figures(html) == ["87.7%", "$162.36", "±7.7 points"]
    assert "32,800 generations" in extract_text(html)
    assert "4,920,000 × $3.00" in extract_text(html)
    assert "±5 points needs 385 items, ±2 needs 2,401, and ±1 needs 9,604" in extract_text(html)
    assert extract_text(html, "title") == "pass@10 87.7% · $162.36 · ±7.7 points · evalcalc"


def test_json_gives_the_same_figures_unrounded(site):
    answer = site.get_json(TYPED)
    assert answer["pass_at_k"] == pytest.approx(0.8773745674, abs=1e-10)
    assert answer["pass_all_k"] == pytest.approx(comb(37, 10) / comb(200, 10))
    assert answer["generations"] == 32_800
    assert answer["margin"] == pytest.approx(0.076524, abs=1e-6)
    assert answer["cost"] == {"input": "14.76", "output": "147.6", "judge": "0", "total": "162.36"}


def test_htmx_gets_only_the_results_and_caches_are_told(site):
    page, partial = site.get(TYPED), site.get(TYPED, headers=PARTIAL)
    assert extract_figures(partial.text) == extract_figures(page.text)
    assert not parse_html(partial.text).select("html, input")
    assert "HX-Request" in page["Vary"]
    assert "HX-Request" in partial["Vary"]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "n=5",
        "n=20&c=",
        "k=300",
        "input_rate=3&output_rate=15",
        "input_rate=3",
        "model=",
        "prompt_tokens=16.1250&calls=1.125&output_rate=0,125",
        "prompt_tokens=2k&cache=on&batch=true&on=2026-10-03",
    ],
)
def test_the_link_and_the_form_both_bring_back_the_same_answer(site, query):
    answer = site.get_json(f"/?{query}")
    assert site.get_json(answer["link"]) == answer
    assert site.get_json("/", **get_form_values(site.get_html(f"/?{query}"), "#inputs")) == answer


def test_without_javascript_the_button_leads_to_the_lasting_link(site):
    assert site.get("/", n=20, c=5, go=1).url == site.get_json("/", n=20, c=5)["link"]


def test_a_default_never_causes_an_error(site):
    answer = site.get_json("/", n=5)
    assert answer["pass_at_k"] is None
    assert "k=5&" in answer["link"]
    assert answer["cost"]["total"] == "2.706"
    assert site.get_json("/", c=400)["pass_at_k"] == 1
    assert "prompt_tokens=2000&" in site.get_json("/", shared_tokens=2000)["link"]


@pytest.mark.parametrize(
    ("name", "typed", "plain"),
    [
        ("items", "1,000", "1000"),
        ("items", "1 000", "1000"),
        ("items", " 164 ", "164"),
        ("items", "164.0", "164"),
        ("input_rate", "$3.00", "3"),
        ("input_rate", "$3 / MTok", "3"),
        ("input_rate", "2,5", "2.5"),
        ("cache_hit", "90 %", "90"),
        ("prompt_tokens", "1,500 tokens", "1500"),
        ("batch", "0", ""),
    ],
)
def test_numbers_as_people_type_them_give_the_same_answer(site, name, typed, plain):
    assert site.get_json("/", **{name: typed}) == site.get_json("/", **{name: plain})


@pytest.mark.parametrize(
    ("name", "typed", "message", "blank"),
    [
        ("k", "201", "k can be at most n, which is 200.", [0]),
        ("k", "0", "Enter 1 or more.", [0]),
        ("c", "201", "c can be at most n, which is 200.", [0]),
        ("n", "501", "Enter at most 500.", [0, 1]),
        ("n", "", "Enter a number.", [0, 1]),
        ("items", "1.000", "1.000 could mean two things. Type 1000 or 1.", [1, 2]),
        ("items", "10,00", "Enter a whole number.", [1, 2]),
        ("items", "1.0000", "Enter a whole number.", [1, 2]),
        (
            "output_tokens",
            "1,0000",
            "Check the digits after the comma, or type it without one.",
            [1],
        ),
        (
            "prompt_tokens",
            "10,00",
            "Check the digits after the comma, or type it without one.",
            [1],
        ),
        ("items", "2,5", "Enter a whole number.", [1, 2]),
        ("input_rate", "1,250", "1,250 could mean two things. Type 1250 or 1.25.", [1]),
        ("input_rate", "€3", "Enter a number in digits.", [1]),
        ("model", "nobody/none", "No model has that name here. Choose one from the list.", [1]),
        ("on", "2026-02-30", "Enter a real date, year first, such as 2026-10-03.", [1]),
        ("on", "01/02/2027", "Enter a real date, year first, such as 2026-10-03.", [1]),
        ("shared_tokens", "151", "Shared tokens can be at most the prompt tokens, 150.", []),
        ("cache_hit", "101", "Enter at most 100.", []),
    ],
)
def test_a_wrong_field_has_its_message_and_blanks_only_its_figures(
    site, name, typed, message, blank
):
    html = site.get_html(EXAMPLE, **{name: typed})
    assert extract_text(html, f"#{name}-error") == message
    assert get_form_values(html, "#inputs")[name] == typed
    assert [index for index, figure in enumerate(extract_figures(html)) if figure == "n/a"] == blank
    assert site.get_errors(EXAMPLE, **{name: typed}) == {name: message}


@pytest.mark.parametrize(
    ("query", "index", "shown"),
    [
        ("n=500&c=250&k=15", 0, ">99.99%"),
        ("n=10&c=10&k=1", 0, "100%"),
        ("n=10&c=0&k=10", 0, "0%"),
        ("n=1&items=1&prompt_tokens=400&output_tokens=0&input_rate=1", 1, "$0.0004"),
        ("input_rate=0&output_rate=0", 1, "$0.00"),
        ("items=10M", 2, "±0.03 points"),
    ],
)
def test_rounding_never_lies(site, query, index, shown):
    assert extract_figures(site.get_html(f"/?{query}"))[index] == shown


def test_a_model_with_no_price_on_the_date_has_no_cost(site):
    cost = site.get_json("/", on="2020-01-01")["cost"]
    assert cost == {"input": None, "output": None, "judge": "0", "total": None}
    assert "had no price listed for 2020-01-01" in site.get_text("/", on="2020-01-01")


def test_every_model_is_listed_cheapest_first_and_a_click_selects_it(site):
    address = find_href(site.get_html(TYPED), "Show the table")
    totals = [float(each["total"]) for each in site.get_json(address)["models"]]
    assert len(totals) == 32
    assert totals == sorted(totals)
    assert site.get_total(find_href(site.get_html(address), "Claude Sonnet 5.6")) == "108.24"


def test_the_planner_opens_with_the_same_cost_inputs(site):
    plan = find_href(site.get_html(TYPED, batch=1), "Plan a paired run")
    values = get_form_values(site.get_html(plan), "#inputs")
    assert values.items() >= {"items": "164", "k": "10", "input_rate": "3", "batch": "1"}.items()


def test_typed_rates_say_that_they_override_the_model(site):
    assert (
        site.get_total(find_href(site.get_html(TYPED, model="x-ai/grok-4.7"), "Use its list price"))
        == "68.88"
    )


def test_a_model_whose_context_window_is_too_small_comes_last(site):
    models = site.get_json("/models/", prompt_tokens=150_000)["models"]
    assert [each["model"] for each in models if not each["fits_context"]] == [models[-1]["model"]]
    text = site.get_text("/models/", prompt_tokens=150_000)
    assert "164 items × 200 samples, each 1 call of 150,000 prompt and 300 output tokens" in text
    assert "does not fit" in text


def test_the_table_of_models_includes_the_judge(site):
    judged = "/?judge_calls=1&judge_model=openai/gpt-5.5"
    for each in site.get_json(judged.replace("/?", "/models/?"))["models"][:3]:
        assert each["total"] == site.get_total(judged, model=each["model"])


def test_a_scheduled_price_and_a_retired_model_are_announced(site, editor):
    editor.add_price("openai/gpt-6.1-sol", starts_on="2027-02-01", standard_output="20")
    link = site.get_json("/")["link"]
    notice = "A new price is scheduled for GPT-6.1 Sol from 2027-02-01. It gives $206.64"
    assert notice in site.get_text(link)
    assert site.get_total(find_href(site.get_html(link), "Use that date")) == "206.64"
    editor.run_action("hide", get_model("openai/gpt-6.1-sol"))
    assert any("GPT-6.1 Sol is retired" in note for note in site.get_json(link)["notes"])
    assert site.get_text(link, "#model [selected]") == "GPT-6.1 Sol (openai), retired"


def test_namesakes_show_their_provider(site):
    PricedModel.objects.create(slug="other/sol", name="GPT-6.1 Sol", provider="other")
    assert site.get_text("/", "#model [selected]") == "GPT-6.1 Sol (openai)"


def test_two_scores_on_one_item_never_differ_by_more_than_100_points(site):
    assert "differ by any amount by chance" in site.get_text("/", items=1)


def test_a_percentage_that_looks_like_a_fraction_is_pointed_out(site):
    assert "0.9 means 0.9%" in site.get_text("/", cache=1, cache_hit="0.9")
    assert "means" not in site.get_text("/", "#results", cache=1, cache_hit="90")


@pytest.mark.parametrize("query", ["on=2020-01-01", "batch=1&judge_calls=1&judge_model=none"])
def test_every_note_is_on_the_page_even_without_a_total(site, query):
    address = f"/?concurrency=1&{query}"
    notes, text = site.get_json(address)["notes"], site.get_text(address)
    assert len(notes) > 1
    assert [note for note in notes if note not in text] == []


def test_a_run_of_one_sample_an_item_has_no_empty_pass_at_k_card(site):
    assert "n/a" not in site.get_text("/?benchmark=simpleqa", "#results")
    assert site.get_text("/?n=1&c=1", "#pass-figure") == "100%"


def test_without_javascript_a_small_n_raises_no_error_in_the_example_c_and_k(site):
    link = site.get("/?n=5&c=37&k=10&go=1").url
    assert link.startswith("/?n=5&c=&k=5&")
    assert site.get_total(link) == "2.706"
    assert list(site.get_errors(site.get("/?n=5&c=36&k=10&go=1").url)) == ["c"]
