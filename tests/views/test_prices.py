import pytest

from tests.editor import Editor, get_current_price, get_model
from tests.pages import extract_text, parse_html

SOL = "openai/gpt-5.6-sol"


def get_listed_model(site, slug, **params):
    return next(
        each for each in site.get_json("/prices/", **params)["models"] if each["slug"] == slug
    )


def test_the_list_on_a_date_has_that_days_prices_and_all_history(site):
    past, current = get_listed_model(site, SOL, on="2026-10-03"), get_listed_model(site, SOL)
    assert [each["price"]["standard"]["input"] for each in (past, current)] == ["4", "5"]
    assert [price["from"] for price in current["history"]] == [
        "2026-12-01",
        "2026-10-14",
        "2026-08-21",
    ]
    assert get_listed_model(site, SOL, on="2026-01-01")["price"] is None
    text = site.get_text("/prices/", q="5.6 sol", on="2026-10-03")
    assert "2026-08-21 to 2026-10-13 (past)" in text
    assert "Checked on 2026-12-28. Source: genai-prices" in text


def test_a_price_unchecked_for_sixty_days_is_marked_until_someone_checks_it(site, set_today):
    def get_stale_marks():
        return [
            get_listed_model(site, SOL)["stale"],
            "stale" in site.get_text("/prices/", q=SOL),
            "Price not checked" in site.get_text("/", model=SOL),
            "Price not checked" in site.get_text("/plan/", model=SOL),
        ]

    set_today("2027-02-25")
    assert not any(get_stale_marks())
    set_today("2027-02-26")
    assert all(get_stale_marks())
    Editor("later").run_action("still_correct", get_model(SOL))
    assert not any(get_stale_marks())
    assert str(get_current_price(SOL).checked_on) == "2027-02-26"


def test_a_hidden_model_leaves_the_lists(site, editor):
    editor.run_action("hide", get_model(SOL))
    for url in ("/", "/models/", "/prices/"):
        assert SOL not in site.get_html(url)


def test_the_json_has_exactly_its_documented_members(site):
    model = get_listed_model(site, "together/glm-5.3")
    assert model.pop("history")[0] == model["price"]
    assert model == {
        "slug": "together/glm-5.3",
        "name": "GLM-5.3",
        "provider": "together",
        "pricing_page": get_model("together/glm-5.3").pricing_page,
        "stale": False,
        "price": {
            "from": "2026-12-10",
            "standard": {
                "input": "1.26",
                "output": "3.96",
                "cache_read": "0.234",
                "cache_write": None,
            },
            "batch": None,
            "long_standard": None,
            "long_batch": None,
            "long_above": None,
            "min_cacheable_tokens": None,
            "context_window": 1048575,
            "source": "genai-prices 0.4.2 and LiteLLM 1.116.0 (public compilations)",
            "checked_on": "2026-12-28",
            "withdrawn": False,
        },
    }


def test_the_json_gives_extreme_rates_exactly(site, editor):
    editor.add_price(SOL, standard_input="0.00000001", standard_output="99999.99999999")
    rates = get_listed_model(site, SOL)["price"]["standard"]
    assert (rates["input"], rates["output"]) == ("0.00000001", "99999.99999999")


def test_the_json_follows_a_withdrawal(site, editor):
    assert get_listed_model(site, SOL)["price"]["from"] == "2026-12-01"
    editor.run_action("withdraw", get_current_price(SOL))
    model = get_listed_model(site, SOL)
    assert (model["price"]["from"], model["history"][0]["withdrawn"]) == ("2026-10-14", True)


def test_rates_are_a_table_with_a_row_for_each_tier(site):
    page = parse_html(site.get_html("/prices/", q=SOL))
    rows = page.select(".rates tbody:has([aria-current]) tr")[1:]
    assert [[cell.get_text() for cell in row] for row in rows] == [
        ["Standard", "$5.00", "$30.00", "$0.50", "$6.25"],
        ["Batch", "$2.50", "$15.00", "$0.25", "$3.125"],
        ["Long", "$10.00", "$45.00", "$1.00", "$12.50"],
        ["Long batch", "$5.00", "$22.50", "$0.50", "$6.25"],
    ]


def test_a_scheduled_change_shows_on_its_row(site, editor):
    editor.add_price(SOL, starts_on="2027-02-01", standard_input="6", source="<b>memo</b>")
    html = site.get_html("/prices/", q=SOL)
    assert extract_text(html, ".change") == "from 2027-02-01: $6.00 / $30.00"
    assert "2027-02-01 onwards (scheduled)" in extract_text(html)
    assert "Source: <b>memo</b>." in extract_text(html)


@pytest.mark.parametrize("params", [{"on": "2026-10-03"}, {"q": "5.6 sol"}])
def test_a_retired_model_is_found_on_a_past_date_or_by_a_search(site, editor, params):
    editor.run_action("hide", get_model(SOL))
    assert get_listed_model(site, SOL, **params)["price"]
    assert site.get_json("/prices/", **params)["notes"] == [f"{SOL} is retired."]
    assert "GPT-5.6 Sol openai retired" in site.get_text("/prices/", **params)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("gpt 5.5", ["GPT-5.5"]),
        ("GPT5.5", ["GPT-5.5"]),
        ("5.5  openai", ["GPT-5.5"]),
        ("gemini flash", ["Gemini 3.5 Flash Lite", "Gemini 3.8 Flash"]),
        ("flash-lite gemini", ["Gemini 3.5 Flash Lite"]),
        ("anthropic/claude-opus-5-5", ["Claude Opus 5.5"]),
        ("gemini opus", []),
    ],
)
def test_a_search_ignores_case_separators_and_word_order(site, query, expected):
    assert [model["name"] for model in site.get_json("/prices/", q=query)["models"]] == expected


@pytest.mark.parametrize(
    "text", ["October 3 2026", "Oct 3rd, 2026", "3 october 2026", "2026/10/3", "2026.10.03"]
)
def test_any_unambiguous_date_is_accepted(site, text):
    assert site.get_text("/prices/", "h1", on=text) == "Prices on 2026-10-03"


def test_a_rejected_date_is_not_shown_under_todays_date(site):
    assert site.get_text("/prices/", "h1", on="3/10/2026") == "Prices"
    assert "year first" in site.get_errors("/prices/", on="3/10/2026")["on"]
