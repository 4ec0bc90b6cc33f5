"""The bill of a workload, with each request priced by its own length. Money is never rounded."""

from decimal import Decimal

from msgspec import Struct  # a budget builds thousands of these, and a dataclass is far slower

from calculator.billing.rates import EffectiveRates, resolve_rates
from calculator.billing.workload import ONE, ZERO, Episode, Workload
from pricing.tariff import Rates, Tariff

MILLION = Decimal(1_000_000)


class Line(Struct, frozen=True):
    label: str
    tokens: Decimal
    rate: Decimal

    @property
    def amount(self) -> Decimal:
        return self.tokens * self.rate / MILLION


class Bill(Struct, frozen=True):
    lines: list[Line]
    input: Decimal
    output: Decimal
    total: Decimal


class Band(Struct, frozen=True):
    """The calls of an episode from index `start` to `end`, which pay the same rates."""

    start: Decimal
    cache_start: Decimal  # the calls from here to `end` are cached
    end: Decimal
    rates: EffectiveRates

    @property
    def is_cached(self) -> bool:
        return self.cache_start < self.end


class PricedWorkload(Struct, frozen=True):
    workload: Workload
    tariff: Tariff
    typed_rates: Rates
    episode: Episode
    shared_tokens: Decimal  # 0 if the prefix is too short to cache
    bands: list[Band]  # one, or two if the episode crosses the long-prompt threshold

    @property
    def is_cached(self) -> bool:
        return any(band.is_cached for band in self.bands)

    def compute_bill(self, item_count: int, n: int) -> Bill:
        inputs: list[Line] = []
        outputs: list[Line] = []
        for band in self.bands:
            suffix = ", long prompts" if band.start else ""
            inputs += self._list_input_lines(band, suffix, item_count, n)
            request_count = item_count * n * (band.end - band.start)
            output_tokens = request_count * self.workload.output_tokens
            outputs.append(Line(f"Output{suffix}", output_tokens, band.rates.output))
            if reasoning_tokens := request_count * self.workload.reasoning_tokens:
                outputs.append(Line(f"Reasoning{suffix}", reasoning_tokens, band.rates.output))
        input_cost = sum([line.amount for line in inputs], ZERO)
        output_cost = sum([line.amount for line in outputs], ZERO)
        return Bill(inputs + outputs, input_cost, output_cost, input_cost + output_cost)

    def count_cached_tokens(self, band: Band, item_count: int, n: int) -> tuple[Decimal, Decimal]:
        """Return the tokens that `band` writes to the cache first, and those that it repeats."""
        episode, sample_count = self.episode, item_count * n
        written = repeated = ZERO
        start = band.cache_start
        if start == 0:
            # The shared prefix is written once, and the rest of a first prompt once per item.
            item_tokens = episode.first_prompt - self.shared_tokens
            written = self.shared_tokens + item_count * item_tokens
            repeated = (sample_count - 1) * self.shared_tokens + item_count * (n - 1) * item_tokens
            start = ONE
        elif start > band.start or not self.bands[0].is_cached:
            # The first call that is long enough to cache writes its whole prompt.
            start = min(start + 1, band.end)
            written = sample_count * self._sum_prompts(band.cache_start, start)
        later_tokens = self._sum_prompts(start, band.end)
        # A fraction of a call can hold fewer tokens than that fraction of a step.
        new_tokens = min(later_tokens, (band.end - start) * episode.step)
        return (
            written + sample_count * new_tokens,
            repeated + sample_count * (later_tokens - new_tokens),
        )

    def _list_input_lines(self, band: Band, suffix: str, item_count: int, n: int) -> list[Line]:
        rates, label = band.rates, f"Input{suffix}"
        uncached = item_count * n * self._sum_prompts(band.start, band.cache_start)
        if rates.cache_read is None or not band.is_cached:
            return [Line(label, uncached, rates.input)]
        written, repeated = self.count_cached_tokens(band, item_count, n)
        hit_rate = self.workload.cache_hit
        return [
            *([Line(f"{label}, too short to cache", uncached, rates.input)] if uncached else []),
            Line(f"{label}, first cache writes", written, rates.cache_write),
            Line(f"{label}, cache hits", repeated * hit_rate, rates.cache_read),
            Line(f"{label}, cache misses", repeated * (1 - hit_rate), rates.cache_write),
        ]

    def _sum_prompts(self, start: Decimal, end: Decimal) -> Decimal:
        return self.episode.sum_prompts(end) - self.episode.sum_prompts(start)


def price_workload(workload: Workload, tariff: Tariff, typed_rates: Rates) -> PricedWorkload | None:
    """Split an episode's calls into bands. Return None if an input or output rate is unknown."""
    minimum = tariff.min_cacheable_tokens or 0
    shared_tokens = workload.shared_tokens if workload.shared_tokens >= minimum else ZERO
    episode = workload.build_episode(shared_tokens)
    short_rates = long_rates = resolve_rates(tariff, typed_rates, workload.batch, is_long=False)
    if tariff.long_standard:
        long_rates = resolve_rates(tariff, typed_rates, workload.batch, is_long=True)
    if not short_rates or not long_rates:
        return None
    long_start = workload.calls
    if tariff.long_above is not None and long_rates != short_rates:
        long_start = episode.count_calls_up_to(tariff.long_above)
    cache_start = episode.count_calls_below(minimum) if workload.cache else workload.calls
    spans = (ZERO, long_start, short_rates), (long_start, workload.calls, long_rates)
    bands = [
        Band(
            start,
            end if rates.cache_read is None else min(max(start, cache_start), end),
            end,
            rates,
        )
        for start, end, rates in spans
        if start < end
    ]
    return PricedWorkload(workload, tariff, typed_rates, episode, shared_tokens, bands)
