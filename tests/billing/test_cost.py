"""The closed form agrees with pricing every call of every sample one at a time."""

from collections import Counter
from copy import replace
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from itertools import product
from random import Random

import pytest
from genai_prices import Usage
from genai_prices.data_snapshot import get_snapshot

from calculator.billing.cost import price_workload
from calculator.billing.workload import Workload
from pricing.lookup import get_price_list
from pricing.tariff import Rates, Tariff


def list_prompts(workload, shared):
    calls, mean = int(workload.calls), Fraction(workload.prompt_tokens)
    if calls == 1:
        return [mean]
    first = shared + 2 * (mean - shared) / (calls + 1)
    if workload.first_prompt_tokens is not None:
        first = Fraction(workload.first_prompt_tokens)
    return [first + index * 2 * (mean - first) / (calls - 1) for index in range(calls)]


def simulate_requests(workload, tariff, item_count, n, can_cache=lambda prompt: True):
    """Yield each request's prompt, and the part of it that is cached (None if it bypasses)."""
    minimum = tariff.min_cacheable_tokens or 0
    shared = Fraction(workload.shared_tokens) if workload.shared_tokens >= minimum else 0
    prompts = list_prompts(workload, shared)
    for item, sample in product(range(item_count), range(n)):
        cached_length = prompts[0] if sample else shared if item else 0
        for prompt in prompts:
            is_cached = workload.cache and prompt >= minimum and can_cache(prompt)
            yield prompt, cached_length if is_cached else None
            cached_length = prompt if is_cached else 0


def get_call_rates(workload, tariff, typed, prompt):
    is_long = tariff.long_above is not None and prompt > tariff.long_above
    tier = tariff.long_standard if is_long else tariff.standard
    if workload.batch:
        tier = (tariff.long_batch if is_long else tariff.batch) or tier
    scale = 1 if typed.input is None else Fraction(typed.input) / Fraction(tier.input)
    rates = {}
    for kind in ("input", "output", "cache_read", "cache_write"):
        if getattr(typed, kind) is not None:
            rates[kind] = Fraction(getattr(typed, kind))
        elif getattr(tier, kind) is not None:
            rates[kind] = Fraction(getattr(tier, kind)) * (1 if kind == "output" else scale)
    return rates


def sum_calls(workload, tariff, typed, item_count, n):
    def can_cache(prompt):
        return "cache_read" in get_call_rates(workload, tariff, typed, prompt)

    total, hit_rate = 0, Fraction(workload.cache_hit)
    for prompt, cached in simulate_requests(workload, tariff, item_count, n, can_cache):
        rates = get_call_rates(workload, tariff, typed, prompt)
        total += Fraction(workload.output_tokens + workload.reasoning_tokens) * rates["output"]
        if cached is None:
            total += prompt * rates["input"]
        else:
            hits = cached * hit_rate
            total += hits * rates["cache_read"]
            total += (prompt - hits) * rates.get("cache_write", rates["input"])
    return total / 10**6


def draw_rates(random, chances):
    return Rates(
        *(Decimal(random.randint(1, 900)) / 100 if random.random() < p else None for p in chances)
    )


def draw_case(random):
    """Token counts are small multiples of 100, so that calls often land on a threshold."""
    shared, first, mean = sorted(Decimal(100 * random.randint(0, 30)) for _ in range(3))
    workload = Workload(
        prompt_tokens=mean,
        output_tokens=Decimal(random.randint(0, 500)),
        reasoning_tokens=Decimal(random.choice([0, 70])),
        calls=Decimal(random.choice([1, 2, 3, 5, 6, 11])),
        first_prompt_tokens=random.choice([None, first]),
        shared_tokens=random.choice([Decimal(0), shared]),
        batch=random.random() < 0.3,
        cache=random.random() < 0.8,
        cache_hit=Decimal(random.choice(["0", "0.9", "1"])),
    )
    standard, batch, long, long_batch = (draw_rates(random, (1, 1, 0.8, 0.6)) for _ in range(4))
    tariff = Tariff(standard, random.choice([None, batch]))
    if random.random() < 0.7:
        tariff = replace(tariff, long_standard=long, long_above=100 * random.randint(1, 40))
        tariff = replace(tariff, long_batch=random.choice([None, tariff.batch and long_batch]))
    tariff = replace(
        tariff, min_cacheable_tokens=random.choice([None, 100 * random.randint(1, 30)])
    )
    return workload, tariff, draw_rates(random, (0.25, 0.2, 0.1, 0.1))


def test_the_closed_form_equals_the_sum_over_calls():
    random = Random(1)
    for _ in range(1500):
        case, size = draw_case(random), (random.randint(1, 3), random.randint(1, 3))
        total = price_workload(*case).compute_bill(*size).total
        assert abs(Fraction(total) - sum_calls(*case, *size)) < 1e-20, (case, size)


def test_fractional_episodes_bill_every_token_once():
    random = Random(2)
    for _ in range(1500):
        workload, tariff, typed = draw_case(random)
        workload = replace(workload, calls=Decimal(random.randint(100, 400)) / 100)
        lines = price_workload(workload, tariff, typed).compute_bill(3, 2).lines
        tokens = 6 * workload.calls * (workload.prompt_tokens + workload.generated_tokens)
        assert abs(sum(line.tokens for line in lines) - tokens) < 1e-18
        assert min(line.tokens for line in lines) >= 0, (workload, tariff)


def test_three_totals_determine_all_others():
    random = Random(3)
    for _ in range(200):
        priced = price_workload(*draw_case(random))
        fixed, one, two = (priced.compute_bill(*size).total for size in [(0, 1), (1, 1), (1, 2)])
        expected = fixed + 700 * (one - fixed + 19 * (two - one))
        assert abs(priced.compute_bill(700, 20).total - expected) < 1e-18


@pytest.mark.usefixtures("site")
def test_episodes_cost_what_genai_prices_charges_for_their_calls():
    random, prices = Random(4), get_price_list()
    now = datetime(2027, 1, 4, 12, tzinfo=UTC)
    providers = {provider.id: provider for provider in get_snapshot().providers}
    band_counts = Counter()
    for slug in ("openai/gpt-6.1-sol", "anthropic/claude-haiku-5-5", "anthropic/claude-haiku-4-5"):
        model = prices.models[slug]
        tariff = prices.get_quote(model).price.tariff
        [reference] = (m for m in providers[model.provider].models if m.id == model.genai_prices_id)
        for _ in range(40):
            # An odd number of calls and a whole step keep every prompt a whole number of tokens.
            first, step = (random.randint(0, random.choice([3000, 90_000])) for _ in range(2))
            calls, batch, cache = (
                random.choice([1, 3, 9]),
                *(random.random() < p for p in (0.3, 0.7)),
            )
            workload = Workload(
                Decimal(first + step * (calls // 2)),
                Decimal(400),
                calls=Decimal(calls),
                first_prompt_tokens=Decimal(first),
                shared_tokens=Decimal(random.randint(0, first)),
                batch=batch,
                cache=cache,
                cache_hit=Decimal(1),
            )
            reference_price = reference.get_prices(now, {"processing": "batch"} if batch else None)
            expected = 0
            for prompt, cached in simulate_requests(workload, tariff, 2, 2):
                usage = Usage(
                    input_tokens=int(prompt),
                    output_tokens=400,
                    cache_read_tokens=int(cached or 0),
                    cache_write_tokens=0 if cached is None else int(prompt - cached),
                )
                expected += reference_price.calc_price(usage)["total_price"]
            priced = price_workload(workload, tariff, Rates())
            assert priced.compute_bill(2, 2).total == expected, (slug, workload)
            band_counts[len(priced.bands)] += 1
    assert band_counts[2] >= 10
