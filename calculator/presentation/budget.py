"""A budget as the rows of its page and of its CSV."""

from dataclasses import dataclass
from decimal import Decimal

from calculator.analysis.budget import Budget, Cell, Row
from calculator.billing.rates import get_listed_rates
from calculator.billing.workload import Workload
from calculator.forms.budget import BudgetForm
from calculator.presentation.formatting import UNDEFINED, format_count, format_usd
from calculator.presentation.links.budget import build_cell_links
from calculator.presentation.notices import Notice, describe_unpriced_judge, list_price_notices
from pricing.lookup import Quote
from pricing.numbers import format_rate


@dataclass(frozen=True)
class ColumnView:
    quote: Quote
    rates: str
    total: Decimal | None


@dataclass(frozen=True)
class RowView:
    row: Row
    description: str
    cells: list[tuple[Cell, str]]  # with its link


def list_columns(budget: Budget) -> list[ColumnView]:
    batch = budget.inputs.rows[0].workload.batch
    return [
        ColumnView(quote, _format_rates(quote, batch), total)
        for quote, total in zip(budget.inputs.quotes, budget.model_totals, strict=True)
    ]


def list_rows(form: BudgetForm, budget: Budget) -> list[RowView]:
    return [
        RowView(
            row,
            _describe_row(row),
            list(zip(row.cells, build_cell_links(form, subform), strict=True)),
        )
        for row, subform in zip(budget.rows, form.rows, strict=True)
    ]


def list_budget_notices(form: BudgetForm, budget: Budget | None) -> list[Notice]:
    notices = list_price_notices(form, budget.price_status if budget else None, "this budget")
    if not budget:
        return notices
    warnings: list[str | None] = [*budget.notes]
    for row, subform in zip(budget.rows, form.rows, strict=True):
        if subform.judge.is_used and not subform.judge.is_enabled:
            warnings.append(f"{row.inputs.name}: The judge is not priced until you give its calls.")
        elif row.inputs.benchmark:
            warnings.append(describe_unpriced_judge(row.inputs.benchmark, row.cells[0].run.costing))
    warning_notices = [Notice(text, is_warning=True) for text in warnings if text]
    # The reason for a missing total comes before any offer of another one.
    return warning_notices + notices if budget.total is None else notices + warning_notices


def build_csv_table(budget: Budget) -> tuple[list[str], list[list[object]]]:
    """Unrounded dollars, with a column for each model."""
    inputs = budget.inputs
    head = ["benchmark", "items", "n", *(quote.model.slug for quote in inputs.quotes), "total"]
    rows: list[list[object]] = [
        [
            *(row.inputs.name, row.inputs.item_count, row.inputs.n),
            *_mark_undefined(*(cell.total for cell in row.cells), row.total),
            row.duration.hours if row.duration else None,
        ]
        for row in budget.rows
    ]
    totals = _mark_undefined(*budget.model_totals, budget.suite_total)
    rows.append(["All benchmarks", None, None, *totals, budget.hours_per_model])
    padding = [None] * (len(head) - 2)
    rows += [
        [label, *padding, *_mark_undefined(amount), None] for label, amount in list_sums(budget)
    ]
    return [*head, "hours per model"], rows


def list_sums(budget: Budget) -> list[tuple[str, Decimal | None]]:
    """The steps from the sum of all cells to the total, without those that change nothing."""
    inputs, sums = budget.inputs, []
    if inputs.repeat_count > 1:
        sums.append((f"Subtotal for {inputs.repeat_count:,} repeats", budget.subtotal))
    if inputs.contingency:
        label = f"Contingency of {format_count(inputs.contingency * 100)}%"
        sums.append((label, budget.contingency_amount))
    return [*sums, ("Total", budget.total)]


def build_budget_title(budget: Budget | None) -> str:
    return f"Budget of {format_usd(budget.total)}" if budget else "Budget: an input needs fixing"


def _mark_undefined(*amounts: Decimal | None) -> list[object]:
    """An empty cell would pass for 0 in a spreadsheet."""
    return [UNDEFINED if amount is None else amount for amount in amounts]


def _format_rates(quote: Quote, batch: bool) -> str:
    rates = (
        get_listed_rates(quote.price.tariff, is_long=False, batch=batch) if quote.price else None
    )
    if not rates or rates.input is None or rates.output is None:
        return "no price"
    return " / ".join(format_rate(rate).removesuffix(".00") for rate in (rates.input, rates.output))


def _describe_row(row: Row) -> str:
    inputs = row.inputs
    text = f"{inputs.item_count:,} × {inputs.n}; {_describe_workload(inputs.workload)}"
    if inputs.judge_workload:
        role = (inputs.benchmark and inputs.benchmark.judge_role) or "judge"
        text += f"; {role}: {_describe_workload(inputs.judge_workload)}"
    return text


def _describe_workload(workload: Workload) -> str:
    calls = f"{format_count(workload.calls)} calls of " if workload.calls > 1 else ""
    prompt, output = map(format_count, (workload.prompt_tokens, workload.generated_tokens))
    return f"{calls}{prompt} in, {output} out"
