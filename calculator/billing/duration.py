"""The least time that a run takes under its rate limits."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from calculator.billing.workload import Workload

type LimitName = Literal["rpm", "tpm", "concurrency"]


@dataclass(frozen=True)
class RateLimits:
    rpm: Decimal | None = None
    tpm: Decimal | None = None
    concurrency: int | None = None
    tokens_per_second: Decimal | None = None  # one request's output speed


@dataclass(frozen=True)
class Duration:
    hours: float
    limited_by: LimitName


def estimate_duration(workload: Workload, sample_count: int, limits: RateLimits) -> Duration | None:
    """Return None if no limit is given, or for a batch, which waits in the provider's queue."""
    request_count = sample_count * workload.calls
    generated_tokens = request_count * workload.generated_tokens
    minutes: dict[LimitName, Decimal] = {}
    if limits.rpm:
        minutes["rpm"] = request_count / limits.rpm
    if limits.tpm:
        minutes["tpm"] = (request_count * workload.prompt_tokens + generated_tokens) / limits.tpm
    if limits.concurrency and limits.tokens_per_second:
        tokens_per_minute = limits.tokens_per_second * limits.concurrency * 60
        minutes["concurrency"] = generated_tokens / tokens_per_minute
    if workload.batch or not minutes:
        return None
    limited_by = max(minutes, key=minutes.__getitem__)
    return Duration(float(minutes[limited_by] / 60), limited_by)


def describe_missing_duration(batch: bool, limits: RateLimits) -> str | None:
    """Explain why limits that were given do not count."""
    if batch and limits != RateLimits():
        return "A batch takes up to 24 hours for each call of a sample, whatever the rate limits."
    if (limits.concurrency is None) != (limits.tokens_per_second is None):
        return "Concurrency and output speed count towards run time only when both are given."
    return None
