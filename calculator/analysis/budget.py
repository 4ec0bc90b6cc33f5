"""The cost and time of several benchmarks on several models."""

from dataclasses import dataclass
from decimal import Decimal

from calculator.analysis.costing import Costing, CostInputs, SizedRun, sum_costs
from calculator.analysis.price_status import PriceStatus, check_prices
from calculator.billing.duration import (
    Duration,
    RateLimits,
    describe_missing_duration,
    estimate_duration,
)
from calculator.billing.notes import describe_context_overflow, describe_missing_batch_rates
from calculator.billing.workload import Workload
from calculator.models import Benchmark
from pricing.lookup import PriceList, Quote


@dataclass(frozen=True)
class RowInputs:
    name: str
    item_count: int
    n: int
    workload: Workload
    judge_workload: Workload | None
    benchmark: Benchmark | None


@dataclass(frozen=True)
class BudgetInputs:
    rows: list[RowInputs]
    quotes: list[Quote]
    judge_quote: Quote | None  # with none, each model judges itself
    repeat_count: int
    contingency: Decimal  # a fraction of the subtotal
    limits: RateLimits


@dataclass(frozen=True)
class Cell:
    quote: Quote
    run: SizedRun
    context_overflow: str | None

    @property
    def total(self) -> Decimal | None:
        return self.run.bill.total


@dataclass(frozen=True)
class Row:
    inputs: RowInputs
    cells: list[Cell]
    total: Decimal | None
    duration: Duration | None  # on each model, since all have the same limits


@dataclass(frozen=True)
class Budget:
    """A sum is None if any of its terms is."""

    inputs: BudgetInputs
    rows: list[Row]
    model_totals: list[Decimal | None]
    hours_per_model: float | None
    suite_total: Decimal | None  # of one run of every cell
    subtotal: Decimal | None
    contingency_amount: Decimal | None
    total: Decimal | None
    price_status: PriceStatus
    notes: list[str]

    @property
    def has_judge(self) -> bool:
        return any(row.judge_workload for row in self.inputs.rows)


def compute_budget(inputs: BudgetInputs, prices: PriceList) -> Budget:
    rows = [_compute_row(row, inputs) for row in inputs.rows]
    columns = zip(*(row.cells for row in rows), strict=True)
    hours = [row.duration.hours for row in rows if row.duration]
    suite_total = sum_costs([row.total for row in rows])
    subtotal = None if suite_total is None else suite_total * inputs.repeat_count
    contingency_amount = None if subtotal is None else subtotal * inputs.contingency
    runs = [cell.run for row in rows for cell in row.cells]
    return Budget(
        inputs=inputs,
        rows=rows,
        model_totals=[sum_costs([cell.total for cell in column]) for column in columns],
        hours_per_model=sum(hours) if hours else None,
        suite_total=suite_total,
        subtotal=subtotal,
        contingency_amount=contingency_amount,
        total=sum_costs([subtotal, contingency_amount]),
        price_status=check_prices(prices, runs, inputs.repeat_count * (1 + inputs.contingency)),
        notes=_list_notes(rows, inputs.limits),
    )


def _compute_row(row: RowInputs, inputs: BudgetInputs) -> Row:
    judge = CostInputs(row.judge_workload, inputs.judge_quote) if row.judge_workload else None
    cells = []
    for quote in inputs.quotes:
        costing = Costing(CostInputs(row.workload, quote), judge)
        overflows = map(describe_context_overflow, costing.priced_workloads)
        run = SizedRun(costing, row.item_count, row.n)
        cells.append(Cell(quote, run, next(filter(None, overflows), None)))
    duration = estimate_duration(row.workload, row.item_count * row.n, inputs.limits)
    return Row(row, cells, sum_costs([cell.total for cell in cells]), duration)


def _list_notes(rows: list[Row], limits: RateLimits) -> list[str]:
    """Only what makes a figure missing or misleading. A cell's link explains the rest."""
    batch = rows[0].inputs.workload.batch  # the same for all rows
    notes = [describe_missing_duration(batch, limits)]
    for row in rows:
        for cell in row.cells:
            notes.append(cell.run.costing.no_price_reason)
            if cell.context_overflow:
                notes.append(f"{row.inputs.name} on {cell.quote.model}: {cell.context_overflow}")
            notes += [
                f"{each.quote.model}: {note}"
                for each in cell.run.costing.all_inputs
                if batch and each.quote and each.priced
                if (note := describe_missing_batch_rates(each.priced))
            ]
    names = dict.fromkeys(row.inputs.name for row in rows if row.inputs.workload.calls > 1)
    if batch and names:
        notes.append(f"{', '.join(names)}: each call of an episode would wait for its own batch.")
    return [note for note in dict.fromkeys(notes) if note]
