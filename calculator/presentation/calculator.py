"""The calculator's sentences."""

from dataclasses import dataclass

from calculator.analysis.calculator import CalculatorResult, CostEstimate, OptionEffect
from calculator.forms.calculator import CalculatorForm
from calculator.presentation.formatting import (
    UNDEFINED,
    format_count,
    format_percent,
    format_points,
    format_quantity,
    format_usd,
)
from calculator.presentation.notices import Notice, describe_preset, describe_unpriced_judge

LIMIT_LABELS = {"rpm": "requests a minute", "tpm": "tokens a minute", "concurrency": "concurrency"}


@dataclass(frozen=True)
class FigureCard:
    name: str  # the figure's id is `name` + "-figure"
    title: str
    figure: str
    sentences: list[str]
    unit: str = ""


def list_figure_cards(form: CalculatorForm, result: CalculatorResult) -> list[FigureCard]:
    cards = [_describe_cost(form, result), _describe_margin(form, result)]
    if form.params["n"] == "1" and not form.params["c"]:  # one sample leaves no c to ask for
        return cards
    return [_describe_pass_at_k(form, result), *cards]


def _describe_pass_at_k(form: CalculatorForm, result: CalculatorResult) -> FigureCard:
    error, params = form.get_first_error("n", "c", "k"), form.params
    sentence = error or "Enter c, the number of one item’s samples that passed."
    if result.pass_at_k is not None:
        tries = "a try" if params["k"] == "1" else f"at least one of {params['k']} tries"
        item = f"an item that passed {params['c']} of {params['n']}"
        sentence = f"The chance that {tries} passes, on {item}."
    title = f"pass@{'k' if error else params['k']} of one item"
    return FigureCard("pass", title, format_percent(result.pass_at_k), [sentence])


def _describe_cost(form: CalculatorForm, result: CalculatorResult) -> FigureCard:
    cost, data, sentences = result.cost, form.cleaned_data, []
    if result.sample_count:
        samples = format_quantity(result.sample_count, "generation")
        if cost and (calls := cost.run.costing.model.workload.calls) > 1:
            episodes = format_quantity(result.sample_count, "episode")
            samples = f"{episodes} ({format_count(result.sample_count * calls)} requests)"
        size = f"{format_quantity(data['items'], 'item')} × {format_quantity(data['n'], 'sample')}"
        sentences.append(f"For {samples}: {size}.")
    if result.total is None:
        reason = cost.run.costing.no_price_reason if cost else form.get_first_error("n", "items")
        sentences.append(reason or form.cost_error or "")
    if cost and cost.duration:
        time, limit = format_duration(cost.duration.hours), LIMIT_LABELS[cost.duration.limited_by]
        sentences.append(f"It takes at least {time}, limited by {limit}.")
    return FigureCard("cost", "Cost of the run", format_usd(result.total), sentences)


def _describe_margin(form: CalculatorForm, result: CalculatorResult) -> FigureCard:
    title = "Margin of a run’s score"
    if error := form.get_first_error("items"):
        return FigureCard("margin", title, UNDEFINED, [error])
    items = format_quantity(form.cleaned_data["items"], "item")
    sentence = f"A score on {items} is this close to the true one, or closer, 95% of the time."
    return FigureCard("margin", title, f"±{format_points(result.margin)}", [sentence], "points")


def format_duration(hours: float) -> str:
    if hours < 1 / 60:
        return f"{hours * 3600:.2g} s"
    if hours < 1.5:
        return f"{hours * 60:.2g} min"
    return f"{hours:.1f} hours" if hours < 72 else f"{hours / 24:,.1f} days"


def build_title(form: CalculatorForm, result: CalculatorResult, is_verbose: bool = False) -> str:
    """The verbose title says that pass@k is one item's, and that the margin is not its margin."""
    parts = []
    if result.pass_at_k is not None:
        owner = "One item’s " if is_verbose else ""
        parts.append(f"{owner}pass@{form.params['k']} {format_percent(result.pass_at_k)}")
    if result.total is not None:
        parts.append(format_usd(result.total))
    if result.margin is not None:
        owner = "a score " if is_verbose else ""
        parts.append(f"{owner}±{format_points(result.margin)} points")
    if form.errors:
        parts.append("an input needs fixing")
    return " · ".join(parts)


def list_bill_notices(form: CalculatorForm, cost: CostEstimate) -> list[Notice]:
    notices = [Notice(note) for note in cost.notes]
    if cost.cache_range:
        all_hit, none_hit = map(format_usd, cost.cache_range)
        text = (
            f"With caching, the total is {all_hit} if every repeat hits and {none_hit} if none "
            "does. Parallel requests that start cold miss."
        )
        notices.append(Notice(text))
    return notices + [_describe_option_effect(form, effect) for effect in cost.option_effects]


def list_preset_notices(form: CalculatorForm) -> list[Notice]:
    if not (benchmark := form.preset.benchmark):
        return []
    warning = describe_unpriced_judge(benchmark, form.costing) if form.costing else None
    return [
        Notice(describe_preset(benchmark)),
        *([Notice(warning, is_warning=True)] if warning else []),
    ]


def _describe_option_effect(form: CalculatorForm, effect: OptionEffect) -> Notice:
    option = "Batch rates" if effect.option == "batch" else "Prompt caching"
    amount = f"{format_usd(abs(effect.saving))} ({format_percent(effect.share)})"
    text = f"{option} would save {amount}."
    if effect.saving < 0:
        text = f"{option} would add {amount}."
        if effect.option == "cache":
            text += " Some providers, such as OpenAI, cache unless told not to."
    changes = {effect.option: 1, f"judge_{effect.option}": None}
    return Notice(text, form.build_link(**changes), f"Turn {effect.option} on")
