"""What a model charges, as plain values. Rates are USD per million tokens."""

from dataclasses import dataclass
from decimal import Decimal

TIERS = ("standard", "batch", "long_standard", "long_batch")
TIER_LABELS = dict(zip(TIERS, ("Standard", "Batch", "Long", "Long batch"), strict=True))
RATE_KINDS = ("input", "output", "cache_read", "cache_write")
LIMITS = ("long_above", "min_cacheable_tokens", "context_window")


@dataclass(frozen=True, slots=True)
class Rates:
    """None means not listed, never free."""

    input: Decimal | None = None
    output: Decimal | None = None
    cache_read: Decimal | None = None
    cache_write: Decimal | None = None


@dataclass(frozen=True, slots=True)
class Tariff:
    """Everything about a model that affects a bill."""

    standard: Rates = Rates()
    batch: Rates | None = None
    long_standard: Rates | None = None
    long_batch: Rates | None = None
    long_above: int | None = None
    min_cacheable_tokens: int | None = None
    context_window: int | None = None
