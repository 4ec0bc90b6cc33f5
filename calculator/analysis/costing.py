"""A run's cost at the chosen prices: the evaluated model's bill, plus its judge's."""

from collections.abc import Sequence
from copy import replace
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any

from calculator.billing.cost import Bill, Line, PricedWorkload, price_workload
from calculator.billing.notes import list_billing_notes
from calculator.billing.rates import NO_RATES, has_base_rates, override_rates
from calculator.billing.workload import Workload
from pricing.lookup import PriceList, Quote
from pricing.tariff import Rates, Tariff

NO_TARIFF = Tariff()


@dataclass(frozen=True)
class CostInputs:
    """A workload and its price: a model's quote, typed rates, or typed rates over a quote."""

    workload: Workload
    quote: Quote | None = None
    typed_rates: Rates = NO_RATES
    is_unlisted: bool = False  # a model of its own that has no quote, so it inherits no price

    @property
    def has_typed_rates(self) -> bool:
        return self.typed_rates != NO_RATES

    @cached_property
    def priced(self) -> PricedWorkload | None:
        tariff = self.quote.price.tariff if self.quote and self.quote.price else NO_TARIFF
        return price_workload(self.workload, tariff, self.typed_rates)

    @property
    def no_price_reason(self) -> str | None:
        if self.priced:
            return None
        if not self.quote:
            return "Choose a model, or type both an input and an output rate."
        return (
            f"{self.quote.model} had no price listed for {self.quote.day}. "
            "Choose another model or date."
        )

    @property
    def notes(self) -> list[str]:
        return list_billing_notes(self.priced) if self.priced else []

    def compute_bill(self, item_count: int, n: int) -> Bill | None:
        return self.priced.compute_bill(item_count, n) if self.priced else None

    def inherit_price(self, base: CostInputs) -> CostInputs:
        """Take the model and the typed rates of `base`, unless this has a model of its own."""
        if self.quote or self.is_unlisted:
            return self
        typed_rates = override_rates(base.typed_rates, self.typed_rates)
        return CostInputs(self.workload, base.quote, typed_rates)

    def replace_workload(self, **changes: Any) -> CostInputs:
        workload = replace(self.workload, **changes)
        return CostInputs(workload, self.quote, self.typed_rates, self.is_unlisted)

    def reprice(self, prices: PriceList, on: date | None) -> CostInputs:
        return replace(self, quote=self.quote and prices.get_quote(self.quote.model, on))


@dataclass(frozen=True)
class RunBill:
    """A bill is None where it has no price, and then so is `total`."""

    model: Bill | None
    judge: Bill | None
    judge_total: Decimal | None  # 0 with no judge
    total: Decimal | None

    @property
    def labelled_lines(self) -> list[tuple[str, Line]]:
        bills = {"": self.model, "Judge: ": self.judge}
        return [
            (prefix + line.label, line)
            for prefix, bill in bills.items()
            if bill
            for line in bill.lines
        ]


@dataclass(frozen=True)
class Costing:
    """The cost of one run, for any number of items and samples."""

    model: CostInputs
    judge_inputs: CostInputs | None = None

    @cached_property
    def judge(self) -> CostInputs | None:
        """With neither a model nor both rates of its own, the judge is the evaluated model."""
        judge = self.judge_inputs
        if not judge or has_base_rates(judge.typed_rates):
            return judge
        return judge.inherit_price(self.model)

    @property
    def all_inputs(self) -> list[CostInputs]:
        return [self.model, self.judge] if self.judge else [self.model]

    @property
    def priced_workloads(self) -> list[PricedWorkload]:
        return [inputs.priced for inputs in self.all_inputs if inputs.priced]

    @property
    def quotes(self) -> list[Quote]:
        return [inputs.quote for inputs in self.all_inputs if inputs.quote]

    @property
    def no_price_reason(self) -> str | None:
        if self.model.priced and self.judge and not self.judge.priced:
            return f"The judge has no price. {self.judge.no_price_reason}"
        return self.model.no_price_reason

    @property
    def notes(self) -> list[str]:
        notes = self.model.notes
        judge_notes = self.judge.notes if self.judge else []
        return notes + [f"Judge: {note}" for note in judge_notes if note not in notes]

    def compute_bill(self, item_count: int, n: int) -> RunBill:
        model = self.model.compute_bill(item_count, n)
        # A judge's prompt holds the sample's answer, so each sample is an item of its own.
        judge = self.judge.compute_bill(item_count * n, 1) if self.judge else None
        judge_total = judge.total if judge else None if self.judge else Decimal(0)
        total = sum_costs([model.total if model else None, judge_total])
        return RunBill(model, judge, judge_total, total)

    def compute_total(self, item_count: int, n: int) -> Decimal | None:
        """It has the form a + item_count · (b + c · n), so three totals determine all others."""
        return self.compute_bill(item_count, n).total

    def reprice(self, prices: PriceList, on: date | None) -> Costing:
        judge = self.judge_inputs and self.judge_inputs.reprice(prices, on)
        return Costing(self.model.reprice(prices, on), judge)


@dataclass(frozen=True)
class SizedRun:
    costing: Costing
    item_count: int
    n: int

    @cached_property
    def bill(self) -> RunBill:
        return self.costing.compute_bill(self.item_count, self.n)

    def compute_total_with(self, **changes: Any) -> Decimal | None:
        """The total with these `changes` to the workloads of the model and its judge."""
        model, judge = self.costing.model, self.costing.judge_inputs
        changed = Costing(
            model.replace_workload(**changes), judge and judge.replace_workload(**changes)
        )
        return changed.compute_total(self.item_count, self.n)


def sum_costs(costs: Sequence[Decimal | None]) -> Decimal | None:
    """An unknown cost makes the sum unknown, never smaller."""
    known = [cost for cost in costs if cost is not None]
    return sum(known, Decimal(0)) if len(known) == len(costs) else None
