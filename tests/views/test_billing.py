from decimal import Decimal
from random import Random

import pytest

from tests.pages import find_href, parse_html

SOL = "model=openai/gpt-6.1-sol"
HUMAN_EVAL = "items=164&n=200&prompt_tokens=150&output_tokens=300"
ONE = "items=1&n=1&output_tokens=1000"
FEW_SHOT = "items=100&n=10&prompt_tokens=2000&output_tokens=300&model=anthropic/claude-sonnet-5-6"
AGENT = "items=5&n=4&calls=10.6&prompt_tokens=8283&output_tokens=16&input_rate=2&output_rate=8"
EPISODES = "items=50&n=4&calls=12&prompt_tokens=20000&output_tokens=500"
LONG_EPISODES = (
    "items=500&n=1&calls=50&prompt_tokens=90000&output_tokens=500&model=anthropic/claude-haiku-5-5"
)
SHORT_EPISODES = (
    "items=100&n=1&calls=20&output_tokens=0&cache=1&cache_hit=100&model=anthropic/claude-haiku-4-5"
)
JUDGED = (
    "items=198&n=4&prompt_tokens=250&output_tokens=600&model=anthropic/claude-sonnet-5-6"
    "&judge_calls=1&judge_prompt_tokens=1400&judge_output_tokens=50"
)


@pytest.mark.parametrize(
    ("query", "total"),
    [
        (f"{HUMAN_EVAL}&input_rate=3&output_rate=15", "162.36"),
        (f"{HUMAN_EVAL}&{SOL}", "108.24"),
        (f"{HUMAN_EVAL}&{SOL}&batch=1", "54.12"),
        (f"{HUMAN_EVAL}&{SOL}&cache=1", "108.24"),
        (f"{HUMAN_EVAL}&{SOL}&reasoning_tokens=300", "206.64"),
        (f"{HUMAN_EVAL}&{SOL}&batch=1&input_rate=3", "63.96"),
        (f"{HUMAN_EVAL}&model=x-ai/grok-4.3&batch=1", "24.6"),
        (f"{ONE}&{SOL}&prompt_tokens=272000", "0.554"),
        (f"{ONE}&{SOL}&prompt_tokens=272001", "1.103004"),
        (f"{ONE}&{SOL}&prompt_tokens=272001&input_rate=2", "0.559002"),
        (FEW_SHOT, "7"),
        (f"{FEW_SHOT}&cache=1&cache_hit=100", "3.68"),
        (f"{FEW_SHOT}&cache=1&cache_hit=80", "4.544"),
        (f"{FEW_SHOT}&cache=1&cache_hit=0", "8"),
        (f"{FEW_SHOT}&cache=1&cache_hit=100&batch=1", "1.84"),
        (f"{FEW_SHOT}&cache=1&cache_hit=100&shared_tokens=1500", "3.3236"),
        (f"{FEW_SHOT}&cache=1&cache_hit=100&shared_tokens=500", "3.68"),
        (AGENT, "3.539128"),
        (f"{AGENT}&cache=1&cache_read_rate=0.5&cache_hit=100&shared_tokens=7684", "0.947178"),
        (f"{ONE}&prompt_tokens=1000&model=openai/gpt-5.6-sol&on=2026-11-30", "0.024"),
        (f"{ONE}&prompt_tokens=1000&model=openai/gpt-5.6-sol&on=2026-12-01", "0.035"),
        (f"{EPISODES}&{SOL}&input_rate=15&output_rate=75", "810"),
        (f"{EPISODES}&{SOL}&input_rate=15&output_rate=75&cache=1", "324.553846"),
        (LONG_EPISODES, "855.661765"),
        (f"{LONG_EPISODES}&first_prompt_tokens=60000", "614.443878"),
        (f"{LONG_EPISODES}&cache=1", "222.713824"),
        (f"{SHORT_EPISODES}&prompt_tokens=4200", "3.74"),
        (f"{SHORT_EPISODES}&prompt_tokens=4000", "3.561905"),
        (f"{JUDGED}&judge_{SOL}", "7.7616"),
        (f"{ONE}&prompt_tokens=1000&model=google/gemini-3.8-flash&on=2026-10-03", "0.0045"),
    ],
)
def test_the_total_matches_the_bill(site, query, total):
    assert round(Decimal(site.get_total(f"/?{query}")), 6) == Decimal(total)


@pytest.mark.parametrize(
    ("query", "note"),
    [
        (f"{SOL}&cache=1", "shorter than the 1,024 tokens"),
        (f"{AGENT}&cache=1", "no cache-read rate"),
        (f"{AGENT}&batch=1", "a typed rate is final"),
        ("model=x-ai/grok-4.7&batch=1", "No batch rates are listed"),
        (f"{FEW_SHOT}&cache=1&shared_tokens=500", "The shared prefix counts as 0"),
        (f"{FEW_SHOT}&shared_tokens=1500", "caching is off"),
        (f"{FEW_SHOT}&cache=1", "$3.68 if every repeat hits and $8.00 if none does"),
        (f"{SOL}&prompt_tokens=300000", "pays long-prompt rates"),
        (
            f"{SOL}&prompt_tokens=200000&calls=20",
            "over 272,000 tokens in the last 6 of an episode’s 20",
        ),
        (f"{SOL}&prompt_tokens=1050000", "does not fit this model’s context window"),
        (f"{SOL}&prompt_tokens=600000&calls=20", "An episode’s last call of 1,143,157 tokens"),
        (f"{EPISODES}&{SOL}&input_rate=15&cache=1", "scaled in proportion to your typed input"),
        (f"{SOL}&judge_prompt_tokens=900", "The judge is not priced"),
        (f"{SOL}&n=1&prompt_tokens=5000&output_tokens=5", "Prompt caching would add $0.41"),
        (f"{SOL}&batch=1&rpm=500", "up to 24 hours for each call of a sample"),
        (f"{SOL}&concurrency=20", "only when both are given"),
    ],
)
def test_an_option_says_what_it_did_or_why_it_did_nothing(site, query, note):
    assert note in site.get_text(f"/?{query}")


def test_a_saving_of_a_tenth_or_more_comes_with_a_link(site):
    html = site.get_html(f"/?{FEW_SHOT}")
    assert "Prompt caching would save $2.89 (41.3%)" in site.get_text(f"/?{FEW_SHOT}")
    assert site.get_total(find_href(html, "Turn cache on")) == "4.112"
    assert site.get_total(find_href(html, "Turn batch on")) == "3.5"
    assert "Turn cache on" not in site.get_text(f"/?{FEW_SHOT}&output_tokens=30000")


def test_the_lines_shown_add_up_to_the_total_shown(site):
    random = Random(3)
    for _ in range(60):
        tokens = {name: random.randint(600, 3000) for name in ("prompt_tokens", "reasoning_tokens")}
        html = site.get_html(f"/?{FEW_SHOT}&cache=1", items=random.randint(1, 999), **tokens)
        cells = parse_html(html).select(".bill td:last-child")
        *lines, total = (Decimal(cell.text.strip("$").replace(",", "")) for cell in cells)
        assert len(lines) == 5
        assert abs(sum(lines) - total) <= Decimal("0.01")


def test_batch_is_not_suggested_for_an_episode(site):
    assert "Turn batch on" not in site.get_text(f"/?{EPISODES}")
    assert "Turn batch on" not in site.get_text(f"/?{JUDGED}&judge_calls=6")


def test_the_judge_has_its_own_lines_and_is_not_part_of_input_or_output(site):
    answer = site.get_json(f"/?{JUDGED}&judge_{SOL}")
    expected = {"input": "0.396", "output": "4.752", "judge": "2.6136", "total": "7.7616"}
    assert answer["cost"] == expected
    assert "Judge: Input1,108,800 × $2.00$2.22" in site.get_text(answer["link"], ".bill")


@pytest.mark.parametrize(
    ("query", "judge_cost"),
    [
        ("model=anthropic/claude-opus-5-6", "5.2272"),
        ("input_rate=1&output_rate=1", "1.1484"),
        ("judge_output_rate=0", "2.2176"),
        ("judge_input_rate=1&judge_output_rate=1&cache=1", "1.1484"),
        (f"input_rate=1&output_rate=1&judge_{SOL}", "2.6136"),
        (f"judge_{SOL}&batch=1", "1.3068"),
        # No two of a judge's prompts are equal, so each is a write, except for the shared prefix.
        (f"judge_{SOL}&cache=1", "3.168"),
        (f"judge_{SOL}&judge_cache=1", "3.168"),
        (f"judge_{SOL}&cache=1&judge_cache=0", "2.6136"),
        (f"judge_{SOL}&cache=1&cache_hit=100&judge_shared_tokens=1250", "0.795"),
        (f"judge_{SOL}&cache=1&judge_cache_hit=100&judge_shared_tokens=1250", "0.795"),
    ],
)
def test_the_judge_follows_the_run_where_it_has_no_inputs_of_its_own(site, query, judge_cost):
    assert site.get_json(f"/?{JUDGED}&{query}")["cost"]["judge"] == judge_cost


def test_a_judge_with_no_price_makes_the_total_undefined(site):
    query = f"/?{JUDGED}&{SOL}&on=2026-11-01&judge_model=openai/gpt-6.2-sol"
    answer = site.get_json(query)
    assert answer["cost"] == {"input": "0.396", "output": "4.752", "judge": None, "total": None}
    assert answer["notes"][0].startswith("The judge has no price. GPT-6.2 Sol had no price")
    assert answer["notes"][0] in site.get_text(query)


def test_a_link_keeps_the_price_of_its_judge(site, editor):
    link = site.get_json(f"/?{JUDGED}&judge_{SOL}")["link"]
    editor.add_price("openai/gpt-6.1-sol", standard_output="20")
    assert site.get_total(link) == "7.7616"
    assert site.get_total(find_href(site.get_html(link), "Reprice")) == "8.1576"


@pytest.mark.parametrize(
    ("limits", "minutes", "limited_by"),
    [
        ("rpm=500", 65.6, "rpm"),
        ("rpm=500&tpm=200k", 73.8, "tpm"),
        ("rpm=500&tpm=200,000&concurrency=20&tokens_per_second=50", 164, "concurrency"),
        ("rpm=500&calls=2&judge_calls=5", 131.2, "rpm"),
        ("tpm=200k&reasoning_tokens=450", 147.6, "tpm"),
    ],
)
def test_run_time_follows_the_limit_that_binds(site, limits, minutes, limited_by):
    answer = site.get_json(f"/?{HUMAN_EVAL}&{limits}")
    assert answer["duration_hours"] == pytest.approx(minutes / 60)
    assert answer["limited_by"] == limited_by


@pytest.mark.parametrize("limits", ["", "concurrency=20", "tokens_per_second=50", "rpm=9&batch=1"])
def test_there_is_no_run_time_without_a_complete_limit_or_in_a_batch(site, limits):
    answer = site.get_json(f"/?{limits}")
    assert (answer["duration_hours"], answer["limited_by"]) == (None, None)
