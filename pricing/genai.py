"""The only module that touches genai-prices. It is slow to load, so import it when needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, Provider, TieredPrices

from pricing.models import RATE_DECIMAL_PLACES
from pricing.tariff import RATE_KINDS, TIERS, Rates

# The package does not date its data. Change both with the pin in pyproject.toml.
VERSION = "0.4.2"
DATA_DATE = date(2026, 12, 28)

BATCH_CONTEXT = {"processing": "batch"}


class UnsupportedPricingError(Exception):
    """Billed in a way that a price here cannot express."""


@dataclass(frozen=True)
class Entry:
    provider: Provider
    model: ModelInfo

    @property
    def key(self) -> str:
        return f"{self.provider.id}/{self.model.id}"

    @property
    def name(self) -> str:
        """Includes the id where the provider has several models of one name."""
        name = self.model.name or self.model.id
        is_ambiguous = sum(model.name == name for model in self.provider.models) > 1
        return f"{name} ({self.model.id})" if is_ambiguous else name

    def has_hourly_rates(self, day: date) -> bool:
        return self._select_hour(day, off_peak=True) != self._select_hour(day, off_peak=False)

    def get_tariff_values(self, day: date, off_peak: bool) -> dict[str, Any]:
        """The day's rates and threshold, named as the fields of a Price."""
        moment = self._select_hour(day, off_peak)
        tiers = {"standard": self.model.get_prices(moment)}
        if self._has_batch(moment):
            tiers["batch"] = self.model.get_prices(moment, BATCH_CONTEXT)
        _reject_unsupported_charges(tiers["standard"])
        rates = {
            f"{tier}_{kind}": rate
            for tier, prices in tiers.items()
            for kind in RATE_KINDS
            if (rate := getattr(prices, f"{kind}_mtok")) is not None
        }
        tiered = [rate for rate in rates.values() if isinstance(rate, TieredPrices)]
        thresholds = {tier.start for rate in tiered for tier in rate.tiers}
        if len(thresholds) > 1:
            raise UnsupportedPricingError("it has more than one long-prompt threshold")
        fields: dict[str, Any] = {
            name: _resolve_rate(rate, is_long=False) for name, rate in rates.items()
        }
        if thresholds:
            fields |= {
                f"long_{name}": _resolve_rate(rate, is_long=True) for name, rate in rates.items()
            }
            fields["long_above"] = thresholds.pop()
        if "gemini" in self.model.id:
            _add_input_to_storage_surcharges(fields)
        return fields

    def _select_hour(self, day: date, off_peak: bool) -> datetime:
        hours = [datetime.combine(day, time(hour), UTC) for hour in range(24)]
        select = min if off_peak else max
        return select(
            hours, key=lambda hour: _resolve_rate(self.model.get_prices(hour).output_mtok, False)
        )

    def _has_batch(self, moment: datetime) -> bool:
        # Asking for batch rates where there are none would give the standard ones.
        return any(
            variant.when == BATCH_CONTEXT
            and (not variant.constraint or variant.constraint.active(moment))
            for variant in self.model.price_variants or ()
        )


def load_entries() -> Iterator[Entry]:
    for provider in get_snapshot().providers:
        for model in provider.models:
            yield Entry(provider, model)


def find_past_rates(model_name: str) -> list[Rates]:
    """Every standard price of the model that a harness calls `model_name`, newest first."""
    try:
        _, model = get_snapshot().find_provider_model(model_name, None, None, None)
    except LookupError:
        return []
    prices = model.prices
    history = [each.prices for each in prices] if isinstance(prices, list) else [prices]
    past_rates = []
    for price in reversed(history):
        rates = (getattr(price, f"{kind}_mtok") for kind in RATE_KINDS)
        past_rates.append(Rates(*(r.base if isinstance(r, TieredPrices) else r for r in rates)))
    return [rates for rates in past_rates if rates.input and rates.output]


def _add_input_to_storage_surcharges(fields: dict[str, Any]) -> None:
    """A Gemini cache-write rate below the input rate covers storage only, not the tokens."""
    for tier in TIERS:
        write_rate, input_rate = fields.get(f"{tier}_cache_write"), fields.get(f"{tier}_input")
        if write_rate is not None and input_rate and write_rate < input_rate:
            fields[f"{tier}_cache_write"] = write_rate + input_rate


def _reject_unsupported_charges(prices: ModelPrice) -> None:
    if prices.input_mtok is None or prices.output_mtok is None:
        raise UnsupportedPricingError("it lists no rate for input or for output tokens")
    if prices.requests_kcount or prices.output_reasoning_mtok not in (None, prices.output_mtok):
        raise UnsupportedPricingError(
            "it charges for each request, or a separate rate for reasoning"
        )


def _resolve_rate(rate: Decimal | TieredPrices | None, is_long: bool) -> Decimal:
    if isinstance(rate, TieredPrices):
        rate = rate.tiers[0].price if is_long and rate.tiers else rate.base
    return round(rate or Decimal(0), RATE_DECIMAL_PLACES)  # some carry binary floating-point noise
