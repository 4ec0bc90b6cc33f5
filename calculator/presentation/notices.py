"""Sentences about prices and presets, with links that act on them. JSON gives them as `notes`."""

from collections.abc import Iterator
from dataclasses import dataclass

from calculator.analysis.costing import Costing
from calculator.analysis.price_status import PriceStatus, Repricing, ScheduledChange
from calculator.forms.cost import PIN_SUFFIXES, RATE_NAMES, CostForm, PricedForm
from calculator.models import Benchmark
from calculator.presentation.formatting import format_usd

PERCENT_SUFFIXES = ("cache_hit", "pass_rate")


@dataclass(frozen=True)
class Notice:
    text: str
    link: str = ""
    link_label: str = ""
    is_warning: bool = False
    is_urgent: bool = False  # on a phone, it comes before the inputs


def list_price_notices(
    form: PricedForm, status: PriceStatus | None, subject: str = "this run"
) -> list[Notice]:
    """`subject` names what the totals in `status` pay for."""
    notices = list(_describe_inputs(form))
    if not status:
        return notices
    if status.repricing:
        notices.append(_describe_repricing(form, status.repricing, subject))
    if status.scheduled_change:
        notices.append(_describe_scheduled_change(form, status.scheduled_change, subject))
    for quote in status.quotes:
        if quote.model.hidden:
            text = f"{quote.model.name} is retired, so you may not be able to run it."
            notices.append(Notice(text, is_warning=True))
    if stale := {
        each.model.name: each.price for each in status.quotes if each.price and each.is_stale
    }:
        checked_on = max(price.checked_on for price in stale.values())
        text = f"Price not checked since {checked_on}: {', '.join(stale)}."
        notices.append(Notice(text, is_warning=True))
    return notices


def _describe_inputs(form: PricedForm) -> Iterator[Notice]:
    if unknown_pins := [name for name in form.errors if name.endswith(PIN_SUFFIXES)]:
        link = form.build_link(**dict.fromkeys(unknown_pins))
        text = str(form.errors[unknown_pins[0]][0])
        yield Notice(
            text, link, "Price it from this server’s list", is_warning=True, is_urgent=True
        )
    inputs = form.cost.inputs if isinstance(form, CostForm) else None
    if inputs and inputs.has_typed_rates and inputs.quote and inputs.quote.price:
        text = f"Your typed rates override those of {inputs.quote.model.name}."
        yield Notice(text, form.build_link(**dict.fromkeys(RATE_NAMES)), "Use its list price")
    for name, text in form.params.items():
        if name.endswith(PERCENT_SUFFIXES) and 0 < (form.cleaned_data.get(name) or 0) < 1:
            yield Notice(
                f"“{form.fields[name].label}” is in percent, so {text} means {text}%, "
                "less than one in a hundred.",
                is_warning=True,
            )
    if isinstance(form, CostForm) and form.judge.is_used and not form.judge.is_enabled:
        yield Notice(
            "The judge is not priced until you give its calls per sample.", is_warning=True
        )


def _describe_repricing(form: PricedForm, repricing: Repricing, subject: str) -> Notice:
    start = "This link keeps its price:"
    if repricing.is_date_only:
        start = f"The prices of {form.params['on']} give"
    link_total = "no total" if repricing.link_total is None else format_usd(repricing.link_total)
    outcome = "has no price for it"
    if repricing.total is not None:
        outcome = f"gives {format_usd(repricing.total)}{' for that date' if repricing.on else ''}"
    text = f"{start} {link_total} for {subject}. Today’s list {outcome}."
    return Notice(text, form.build_unpinned_link(on=repricing.on), "Reprice", is_urgent=True)


def _describe_scheduled_change(form: PricedForm, change: ScheduledChange, subject: str) -> Notice:
    names = ", ".join(model.name for model in change.models)
    text = f"A new price is scheduled for {names} from {change.starts_on}."
    if change.total is not None:
        text += f" It gives {format_usd(change.total)} for {subject}."
    return Notice(text, form.build_unpinned_link(on=change.starts_on), "Use that date")


def describe_preset(benchmark: Benchmark) -> str:
    text = f"The {benchmark.name} preset was measured on: {benchmark.measured_on.rstrip('.')}."
    if benchmark.measured_without_reasoning:
        text += (
            " That was without reasoning, which multiplied output by 14 to 31 on hard benchmarks."
        )
    low, high = benchmark.min_output_per_sample, benchmark.max_output_per_sample
    if low is not None and high is not None:
        text += (
            f" Across models, output and reasoning ran from {low:,} to {high:,} tokens a sample."
        )
    return text


def describe_unpriced_judge(benchmark: Benchmark, costing: Costing) -> str | None:
    if not benchmark.judge_role or costing.judge:
        return None
    return (
        f"{benchmark.name} needs a {benchmark.judge_role}, which is not priced. "
        "Give its calls and tokens to include it."
    )
