"""The workloads that reproduce a finished run's usage and cost."""

import re
from copy import replace
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from calculator.analysis.costing import Costing, CostInputs
from calculator.billing.calibration import CostTarget, fit_caching, fit_hit_rate
from calculator.billing.cost import MILLION
from calculator.billing.workload import ONE, Workload
from calculator.series import SeriesMetadata, Usage
from pricing.lookup import PriceList, Quote, get_price_list
from pricing.models import PricedModel
from pricing.tariff import Rates, Tariff
lazy from pricing import genai

TOKEN_PLACES, CALL_PLACES = 2, 4
DATE_SUFFIX = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8})$")
# Matching cached tokens needs only the proportions of the rates, and these are the usual ones.
NOMINAL_RATES = Rates(ONE, ONE, Decimal("0.1"), Decimal("1.25"))


@dataclass(frozen=True)
class RecordedRole:
    """The usage of the evaluated model or of its judge, for a run of `item_count` × `n`."""

    model_name: str
    quote: Quote | None  # None if the price list lacks the model
    usage: Usage
    sample_count: int  # the samples that `usage` covers
    item_count: int
    n: int

    @property
    def listed_tariff(self) -> Tariff | None:
        return self.quote.price.tariff if self.quote and self.quote.price else None


def count_samples_per_item(item_count: int, sample_count: int) -> int:
    return max(1, round(sample_count / item_count))


def fit_run(metadata: SeriesMetadata, item_count: int, sample_count: int) -> Costing | None:
    """Return None if the file recorded no tokens."""
    usage, judge_usage, prices = metadata.usage, metadata.judge_usage, get_price_list()
    if not usage or not _has_tokens(usage):
        return None
    n, name = count_samples_per_item(item_count, sample_count), metadata.model
    role = RecordedRole(name, _find_quote(prices, name), usage, usage.samples, item_count, n)
    evaluated = CostInputs(_fit_workload(role), role.quote)
    if not judge_usage or not _has_tokens(judge_usage):
        return Costing(evaluated)
    judge_name, covered = metadata.judge_model or name, max(judge_usage.samples, usage.samples)
    quote = _find_quote(prices, judge_name)
    judge = _fit_workload(RecordedRole(judge_name, quote, judge_usage, covered, item_count * n, 1))
    if judge_name == name:
        return Costing(evaluated, CostInputs(judge))
    return Costing(evaluated, CostInputs(judge, quote, is_unlisted=not quote))


def estimate_sample_cost(metadata: SeriesMetadata, item_count: int) -> Decimal | None:
    """The evaluated model's mean cost of a sample: as recorded, or else at today's list price."""
    if not (usage := metadata.usage):
        return None
    if usage.cost:  # harnesses record 0 for a model whose price they lack
        return usage.cost / usage.samples
    quote = _find_quote(get_price_list(), metadata.model)
    if not quote or not _has_tokens(usage):
        return None
    n = count_samples_per_item(item_count, usage.samples)
    role = RecordedRole(metadata.model, quote, usage, usage.samples, item_count, n)
    bill = CostInputs(_fit_workload(role), quote).compute_bill(item_count, n)
    return bill.total / (item_count * n) if bill else None


def _find_quote(prices: PriceList, name: str) -> Quote | None:
    """Match `name` without its provider prefix, date suffix or letter case."""
    name = name.lower()
    namesakes = _index_models(prices).get(_normalize_model_name(name), [])
    model = prices.models.get(name) or min(
        namesakes,
        key=lambda model: (not name.startswith(f"{model.provider}/"), model.hidden, model.pk),
        default=None,
    )
    return prices.get_quote(model) if model else None


@lru_cache(maxsize=1)
def _index_models(prices: PriceList) -> dict[str, list[PricedModel]]:
    index: dict[str, list[PricedModel]] = {}
    for model in prices.models.values():
        index.setdefault(_normalize_model_name(model.slug), []).append(model)
    return index


def _normalize_model_name(name: str) -> str:
    return DATE_SUFFIX.sub("", name.rpartition("/")[2]).replace(".", "-")


def _has_tokens(usage: Usage) -> bool:
    return bool(usage.prompt_tokens or usage.output_tokens or usage.reasoning_tokens)


def _fit_workload(role: RecordedRole) -> Workload:
    usage = role.usage
    if usage.cache_read_tokens or usage.cache_write_tokens:
        return _fit_cached_tokens(role)
    if usage.cache_read_tokens is None and usage.cost:
        return _fit_recorded_cost(role, usage.cost)
    return _average_usage(role)


def _average_usage(role: RecordedRole) -> Workload:
    usage = role.usage
    call_count = Decimal(max(usage.calls or 0, role.sample_count))
    prompt, output, reasoning = (
        round(tokens / call_count, TOKEN_PLACES)
        for tokens in (usage.prompt_tokens, usage.output_tokens, usage.reasoning_tokens)
    )
    calls = round(call_count / role.sample_count, CALL_PLACES)
    first = None
    if usage.first_prompt_tokens is not None and calls > 1:
        first = min(prompt, round(Decimal(usage.first_prompt_tokens) / usage.samples, TOKEN_PLACES))
    return Workload(prompt, output, reasoning, calls, first)


def _build_target(role: RecordedRole, tariff: Tariff, recorded_cost: Decimal) -> CostTarget:
    total = recorded_cost * role.item_count * role.n / role.sample_count
    return CostTarget(tariff, role.item_count, role.n, total)


def _fit_cached_tokens(role: RecordedRole) -> Workload:
    """Match the cost of the recorded reads and writes, which does not depend on the rates paid."""
    usage, listed = role.usage, role.listed_tariff
    read_tokens, write_tokens = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    rates = NOMINAL_RATES if write_tokens else replace(NOMINAL_RATES, cache_write=None)
    if listed and listed.standard.cache_read is not None:
        rates = listed.standard
    if usage.cache_write_tokens is None and read_tokens:  # whatever was not read was written
        write_tokens = usage.prompt_tokens - read_tokens
    tokens_and_rates = [
        (usage.prompt_tokens - read_tokens - write_tokens, rates.input),
        (read_tokens, rates.cache_read),
        (write_tokens, rates.cache_write or rates.input),
        (usage.output_tokens + usage.reasoning_tokens, rates.output),
    ]
    cost = sum(tokens * (rate or 0) for tokens, rate in tokens_and_rates) / MILLION
    minimum = listed.min_cacheable_tokens if listed else None
    target = _build_target(role, Tariff(rates, min_cacheable_tokens=minimum), cost)
    workload = replace(_average_usage(role), cache=True)
    # A small run can read more than it repeats, from a cache that an earlier run filled.
    return fit_caching(workload, target, read_tokens // int(workload.calls * role.sample_count))


def _fit_recorded_cost(role: RecordedRole, cost: Decimal) -> Workload:
    """Infer caching from a cost below that of the tokens, under the price that fits it best."""
    uncached = _average_usage(role)
    longest_prefix = uncached.first_prompt_tokens or uncached.prompt_tokens
    shared = min(Decimal(role.usage.min_first_prompt_tokens or 0), longest_prefix)
    cached = replace(uncached, cache=True, shared_tokens=shared)
    candidates = []
    for tariff in _list_possible_tariffs(role):
        target = _build_target(role, tariff, cost)
        workload = uncached
        if not target.is_reached_by(uncached) and tariff.standard.cache_read is not None:
            # Single calls with no recorded first prompt give no evidence of a shared prefix.
            fit = fit_caching if shared or uncached.calls > 1 else fit_hit_rate
            workload = fit(cached, target)
        error = abs(target.compute_excess(workload)) / target.total
        candidates.append(((round(error, 2), workload.cache), workload))
    return min(candidates, key=lambda candidate: candidate[0])[1] if candidates else uncached


def _list_possible_tariffs(role: RecordedRole) -> list[Tariff]:
    """A file does not say which day's price it paid. The newest comes first."""
    listed = role.listed_tariff
    minimum = listed.min_cacheable_tokens if listed else None
    past_rates = genai.find_past_rates(role.model_name.rpartition("/")[2])
    past_tariffs = [Tariff(rates, min_cacheable_tokens=minimum) for rates in past_rates]
    return [listed, *past_tariffs] if listed else past_tariffs
