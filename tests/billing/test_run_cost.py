"""A run's link gives what the run cost."""

from dataclasses import replace
from decimal import Decimal
from random import Random
from urllib.parse import parse_qsl, urlsplit

import pytest

from calculator.analysis.run_cost import estimate_sample_cost
from calculator.presentation.links.usage import build_price_link
from calculator.series import SeriesMetadata, Usage

SONNET, SOL = "anthropic/claude-sonnet-5-6", "openai/gpt-6.1-sol"
ONE_CALL = Usage(samples=20, calls=20, prompt_tokens=5000, output_tokens=12_000)
# 20 episodes that record their cost, and not how many tokens were cached.
AGENT = Usage(
    samples=20,
    calls=212,
    prompt_tokens=1_755_996,
    output_tokens=3392,
    cost=Decimal("0.943"),
    first_prompt_tokens=153_710,
    min_first_prompt_tokens=7684,
)
AGENT_RATES = {"input_rate": 2, "output_rate": 8, "cache_read_rate": "0.5"}


def build_link(model, usage, **metadata):
    return build_price_link(SeriesMetadata("test", model=model, usage=usage, **metadata), 5, 20, 1)


def get_params(link):
    return dict(parse_qsl(urlsplit(link).query, keep_blank_values=True))


def test_caching_is_inferred_from_the_cost_of_an_unlisted_model(site):
    link = build_link("gpt-4.1-2025-04-14", AGENT)
    expected = {"model": "", "calls": "10.6", "cache": "1"}
    assert get_params(link).items() >= expected.items()
    assert float(get_params(link)["shared_tokens"]) == pytest.approx(7684, rel=0.03)
    assert site.get_total(link) is None
    assert float(site.get_total(link, **AGENT_RATES)) == pytest.approx(0.943, rel=0.01)
    assert "20 episodes (212 requests)" in site.get_text(link)


@pytest.mark.parametrize("cost", ["1.5", "3.539", "0.915"])
def test_any_recorded_cost_that_caching_explains_is_reproduced(site, cost):
    link = build_link("gpt-4.1", replace(AGENT, cost=Decimal(cost)))
    assert float(site.get_total(link, **AGENT_RATES)) == pytest.approx(float(cost), rel=0.01)
    assert ("cache" in get_params(link)) == (cost != "3.539")


def test_a_cost_at_a_former_price_is_not_taken_for_caching(site):
    link = build_link("gpt-5.6-sol", replace(AGENT, cost=Decimal("7.0918")))
    assert "cache" not in get_params(link)
    assert float(site.get_total(link, on="2026-11-30")) == pytest.approx(7.0918, rel=0.01)


def test_recorded_cache_reads_and_writes_are_reproduced(site):
    random = Random(1)
    for _ in range(60):
        calls = random.choice([20, 90, 800])
        prompt = calls * random.randint(2000, 60_000)
        read = int(prompt * random.uniform(0, 0.94))
        written = int((prompt - read) * random.choice([0, 0.5, 1]))
        usage = Usage(20, calls, prompt, 9000, 0, None, read, written, 20 * 1900, 1800)
        cost = (2 * (prompt - read - written) + 0.1 * read + 2.5 * written + 90_000) / 1e6
        if read or written:
            total = site.get_total(build_link("claude-sonnet-5-6", usage))
            assert float(total) == pytest.approx(cost, rel=0.01), usage


@pytest.mark.parametrize(
    ("name", "slug"),
    [
        ("gpt-5.5", "openai/gpt-5.5"),
        ("OpenAI/azure/GPT-5.5-2026-04-23", "openai/gpt-5.5"),
        ("claude-haiku-4-5-20251001", "anthropic/claude-haiku-4-5"),
        ("openrouter/anthropic/claude-haiku-4.5", "anthropic/claude-haiku-4-5"),
        ("gpt-5.5-mini", ""),
        ("", ""),
    ],
)
def test_a_model_is_matched_without_prefix_date_or_case(site, name, slug):
    assert get_params(build_link(name, ONE_CALL))["model"] == slug


def test_the_judge_is_carried_at_its_own_model(site):
    judge_usage = Usage(samples=20, calls=20, prompt_tokens=28_000, output_tokens=1000)
    for judge_model, cost in [("gpt-5.5", "0.17"), ("", "0.066"), ("unlisted", None)]:
        link = build_link(SONNET, ONE_CALL, judge_model=judge_model, judge_usage=judge_usage)
        assert site.get_json(link)["cost"]["judge"] == cost
    assert site.get_json(link, judge_input_rate=1, judge_output_rate=2)["cost"]["judge"] == "0.03"


def test_a_role_that_did_not_cache_pays_no_cache_writes(site):
    cached = replace(AGENT, cost=None, cache_read_tokens=1_500_000)
    uncached = Usage(samples=20, calls=120, prompt_tokens=360_000, output_tokens=0)
    link = build_link(SOL, cached, judge_model=SONNET, judge_usage=uncached)
    assert site.get_json(link)["cost"]["judge"] == "0.72"
    swapped = site.get_json(build_link(SONNET, uncached, judge_model=SOL, judge_usage=cached))
    assert swapped["cost"]["input"] == "0.72"
    assert float(swapped["cost"]["judge"]) == pytest.approx(0.8239, rel=0.01)


def test_a_run_without_tokens_has_no_link(site):
    assert build_link(SOL, None) is None
    assert build_link(SOL, Usage(20, None, 0, 0, cost=Decimal(1))) is None


@pytest.mark.parametrize(
    ("model", "usage", "expected"),
    [
        (SOL, AGENT, Decimal("0.04715")),
        (SOL, ONE_CALL, Decimal("0.0065")),
        (SOL, replace(ONE_CALL, cost=Decimal(0)), Decimal("0.0065")),
        ("unlisted", ONE_CALL, None),
        (SOL, None, None),
    ],
)
def test_a_samples_cost_is_recorded_or_priced_from_usage(site, model, usage, expected):
    assert estimate_sample_cost(SeriesMetadata("test", model=model, usage=usage), 5) == expected


@pytest.mark.parametrize(
    "usage", [AGENT, replace(AGENT, first_prompt_tokens=None, min_first_prompt_tokens=None)]
)
def test_the_prefix_grows_whenever_a_full_hit_rate_costs_too_much(site, usage):
    total = site.get_total(build_link("gpt-4.1", usage), **AGENT_RATES)
    assert float(total) == pytest.approx(0.943, rel=0.0005)


@pytest.mark.parametrize("count", [1, 3])
def test_a_pilot_that_found_the_cache_filled_keeps_its_cached_share(site, count):
    usage = Usage(count, count, count * 10_000, count * 100, cache_read_tokens=count * 9000)
    link = build_price_link(SeriesMetadata("test", usage=usage), count, count, 1)
    assert get_params(link).items() >= {"shared_tokens": "9000", "cache_hit": "100"}.items()
