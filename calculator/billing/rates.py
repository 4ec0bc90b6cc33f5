"""The rates that one request pays, in USD per million tokens."""

from decimal import Decimal

from msgspec import Struct

from pricing.tariff import RATE_KINDS, Rates, Tariff

NO_RATES = Rates()


class EffectiveRates(Struct, frozen=True):
    input: Decimal
    output: Decimal
    cache_read: Decimal | None  # None where requests cannot be cached
    cache_write: Decimal


def get_listed_rates(tariff: Tariff, is_long: bool, batch: bool) -> Rates:
    """Long rates cover all of a request's tokens. Without batch rates, it pays standard ones."""
    if is_long and tariff.long_standard:
        return (batch and tariff.long_batch) or tariff.long_standard
    return (batch and tariff.batch) or tariff.standard


def has_base_rates(rates: Rates) -> bool:
    return rates.input is not None and rates.output is not None


def override_rates(rates: Rates, overrides: Rates) -> Rates:
    if overrides == NO_RATES:
        return rates
    pairs = ((getattr(rates, kind), getattr(overrides, kind)) for kind in RATE_KINDS)
    return Rates(*(rate if override is None else override for rate, override in pairs))


def resolve_rates(
    tariff: Tariff, typed: Rates, batch: bool, is_long: bool
) -> EffectiveRates | None:
    """A typed rate is final, and a typed input rate scales the listed cache rates with it.

    Return None if the input or the output rate is unknown.
    """
    listed = get_listed_rates(tariff, is_long, batch)
    if typed.input is not None and listed.input:
        read, write = (
            None if rate is None else rate * typed.input / listed.input
            for rate in (listed.cache_read, listed.cache_write)
        )
        listed = Rates(listed.input, listed.output, read, write)
    rates = override_rates(listed, typed)
    if rates.input is None or rates.output is None:
        return None
    write_rate = rates.input if rates.cache_write is None else rates.cache_write
    return EffectiveRates(rates.input, rates.output, rates.cache_read, write_rate)
