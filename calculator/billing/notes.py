"""What each option did to a bill, or why it did nothing."""

from calculator.billing.cost import PricedWorkload
from calculator.billing.rates import NO_RATES, get_listed_rates, has_base_rates


def list_billing_notes(priced: PricedWorkload) -> list[str]:
    notes = [
        _describe_batch(priced),
        _describe_long_prompts(priced),
        describe_context_overflow(priced),
        _describe_ineffective_caching(priced),
        _describe_scaled_cache_rates(priced),
    ]
    return [note for note in notes if note]


def list_model_notes(priced: PricedWorkload) -> list[str]:
    """Only the notes that tell one model's list price from another's."""
    notes = [
        describe_missing_batch_rates(priced),
        _describe_long_prompts(priced),
        describe_context_overflow(priced),
        _describe_ineffective_caching(priced) if priced.workload.cache else None,
    ]
    return [note for note in notes if note]


def describe_context_overflow(priced: PricedWorkload) -> str | None:
    tokens = priced.episode.last_prompt + priced.workload.generated_tokens
    if not priced.tariff.context_window or tokens <= priced.tariff.context_window:
        return None
    request = "A request" if priced.workload.calls == 1 else "An episode’s last call"
    return (
        f"{request} of {tokens:,.0f} tokens does not fit "
        f"this model’s context window of {priced.tariff.context_window:,}."
    )


def describe_missing_batch_rates(priced: PricedWorkload) -> str | None:
    if not priced.workload.batch:
        return None
    if not priced.tariff.batch:
        return "No batch rates are listed for this request, so it pays standard rates."
    if _count_long_calls(priced) and not priced.tariff.long_batch:
        return "No batch rates are listed for long prompts, so those pay standard rates."
    return None


def _count_long_calls(priced: PricedWorkload) -> float:
    if priced.tariff.long_above is None:
        return 0
    return float(priced.workload.calls - priced.episode.count_calls_up_to(priced.tariff.long_above))


def _describe_batch(priced: PricedWorkload) -> str | None:
    if not priced.workload.batch:
        return None
    if not has_base_rates(priced.typed_rates) and (note := describe_missing_batch_rates(priced)):
        return note
    if priced.typed_rates != NO_RATES:
        return "Batch does not change the rates that you typed: a typed rate is final."
    return "These are the model’s batch rates."


def _describe_long_prompts(priced: PricedWorkload) -> str | None:
    long_count, calls = _count_long_calls(priced), float(priced.workload.calls)
    if not long_count or has_base_rates(priced.typed_rates):
        return None
    threshold = f"over {priced.tariff.long_above:,} tokens"
    if long_count == calls:
        return f"The prompt is {threshold}, so the whole request pays long-prompt rates."
    return (
        f"The prompt is {threshold} in the last {long_count:g} of an episode’s {calls:g} calls, "
        "and those pay long-prompt rates."
    )


def _describe_ineffective_caching(priced: PricedWorkload) -> str | None:
    workload, typed = priced.workload, priced.typed_rates
    if not workload.cache:
        if typed.cache_read is not None or typed.cache_write is not None:
            return "Cache rates have no effect: caching is off."
        # A preset brings a short prefix, which caching would ignore too.
        return "Shared tokens get no discount: caching is off." if priced.shared_tokens else None
    minimum = priced.tariff.min_cacheable_tokens or 0
    too_short = f"shorter than the {minimum:,} tokens that this model needs to cache"
    if priced.episode.count_calls_below(minimum) == workload.calls:
        return f"Caching has no effect: the prompt is {too_short}."
    if not priced.is_cached:
        return "Caching has no effect: no cache-read rate is listed or typed."
    if priced.shared_tokens < workload.shared_tokens:
        return f"The shared prefix counts as 0: it is {too_short}."
    return None


def _describe_scaled_cache_rates(priced: PricedWorkload) -> str | None:
    typed = priced.typed_rates
    listed = get_listed_rates(priced.tariff, is_long=False, batch=priced.workload.batch)
    is_scaled = (listed.cache_read and typed.cache_read is None) or (
        listed.cache_write and typed.cache_write is None
    )
    if priced.is_cached and typed.input is not None and listed.input and is_scaled:
        return "The model’s cache rates are scaled in proportion to your typed input rate."
    return None
