"""Parts of the calculator and the budget. Built here, they take a third of a template's time."""

from decimal import Decimal
from html import escape

from django import template
from django.utils.safestring import SafeString

from calculator.analysis.budget import Cell
from calculator.analysis.costing import Costing, CostInputs, RunBill
from calculator.billing.cost import Line
from calculator.forms.budget import BudgetForm
from calculator.presentation.calculator import FigureCard, format_duration
from calculator.presentation.formatting import format_count, format_usd, round_usd
from pricing.numbers import format_rate

register = template.Library()
CENT = Decimal("0.01")
RATE_PLACES = 8
OVERFLOW_FLAG = ' <span class="flag">does not fit</span>'

register.filter("duration", format_duration)


@register.filter("bill_rows")
def format_bill_rows(bill: RunBill) -> list[tuple[str, str, str]]:
    lines = bill.labelled_lines
    # Many lines, each rounded to the cent, can miss their total by more than one.
    shown = sum(round_usd(line.amount) for _, line in lines)
    places = 4 if bill.total and abs(shown - round_usd(bill.total)) > CENT else 2
    return [
        (label, _format_product(line), format_rate(round_usd(line.amount, places)))
        for label, line in lines
    ]


def _format_product(line: Line) -> str:
    # A cache rate that is scaled by a typed input rate can be a repeating decimal.
    return f"{format_count(line.tokens)} × {format_rate(round_usd(line.rate, RATE_PLACES))}"


@register.filter("figure_cards")
def render_figure_cards(cards: list[FigureCard]) -> SafeString:
    sections = []
    for card in cards:
        unit = card.unit and f" <small>{card.unit}</small>"
        sentences = "".join([f"<p>{escape(sentence)}</p>" for sentence in card.sentences])
        sections.append(
            f'<section class="card"><h2>{escape(card.title)}</h2><p class="figure" '
            f'id="{card.name}-figure">{escape(card.figure)}{unit}</p> {sentences}</section>'
        )
    return SafeString("\n".join(sections))


@register.filter("price_source")
def render_price_source(costing: Costing) -> SafeString:
    model, judge = costing.model, costing.judge
    text = _describe_price(model)
    if judge and (judge.quote, judge.typed_rates) != (model.quote, model.typed_rates):
        text += f" Judge: {_describe_price(judge)}"
    omitted = "retries, tool fees, tax and the dearer writes of a one-hour cache"
    return SafeString(f"{text} It leaves out {'' if judge else 'judge calls, '}{omitted}.")


def _describe_price(inputs: CostInputs) -> str:
    if not inputs.quote or not (price := inputs.quote.price):
        return "Your typed rates."
    model, start = (
        inputs.quote.model,
        "Your typed rates, over the" if inputs.has_typed_rates else "The",
    )
    url = escape(model.pricing_page)
    link = url and f' (<a href="{url}">provider’s pricing page</a>)'
    return (
        f"{start} list price of {escape(model.qualified_name)} from {price.starts_on}, "
        f"last checked on {price.checked_on}{link}."
    )


@register.filter("cost_cells")
def render_cost_cells(cells: list[tuple[Cell, str]]) -> SafeString:
    return SafeString(
        "".join(
            f'<td><a href="{escape(link)}">{format_usd(cell.total)}</a>'
            f"{OVERFLOW_FLAG if cell.context_overflow else ''}</td>"
            for cell, link in cells
        )
    )


@register.simple_tag(name="model_checkboxes")
def render_model_checkboxes(form: BudgetForm) -> SafeString:
    """The chosen models come first, even if they are retired or unknown."""
    chosen = form.model_slugs
    checkboxes = []
    for slug in dict.fromkeys([*chosen, *(model.slug for model in form.prices.visible_models)]):
        model = form.prices.models.get(slug)
        name, provider = (model.name, model.provider) if model else (slug, "unknown")
        checkboxes.append(
            f'<label><input type="checkbox" name="pick" value="{escape(slug)}"'
            f"{' checked' if slug in chosen else ''}>{escape(name)} "
            f"<small>{escape(provider)}</small></label>"
        )
    return SafeString("".join(checkboxes))
