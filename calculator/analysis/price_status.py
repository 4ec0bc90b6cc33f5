"""How the prices that a link pins relate to the list: replaced, changing, retired or stale."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from itertools import product

from calculator.analysis.costing import SizedRun, sum_costs
from calculator.billing.workload import ONE
from pricing.lookup import PriceList, Quote
from pricing.models import PricedModel, get_today


@dataclass(frozen=True)
class Repricing:
    """The total that the list gives now for the date `on`, where the link's total differs."""

    on: date | None
    link_total: Decimal | None
    total: Decimal | None
    is_date_only: bool  # the list is unchanged, and the link asks for another day


@dataclass(frozen=True)
class ScheduledChange:
    """The first future day on which a price changes, and the total on that day."""

    starts_on: date
    models: list[PricedModel]
    total: Decimal | None


@dataclass(frozen=True)
class PriceStatus:
    quotes: list[Quote]
    repricing: Repricing | None
    scheduled_change: ScheduledChange | None

    @property
    def checked_on(self) -> date | None:
        """The earliest of the days on which the prices were last checked."""
        return min((quote.price.checked_on for quote in self.quotes if quote.price), default=None)


def find_pinned_quotes(
    prices: PriceList, models: Sequence[PricedModel], on: date | None, pins: Sequence[str]
) -> list[Quote]:
    """Give each model whichever of `pins` was made for it. Any unknown pin raises."""
    quotes = {model: prices.get_quote(model, on) for model in models}
    listed_pins = {quote.pin for quote in quotes.values()}
    for pin, model in product([pin for pin in pins if pin not in listed_pins], models):
        if (quote := prices.get_quote(model, on, pin)).pin == pin:
            quotes[model] = quote
    return list(quotes.values())


def check_prices(prices: PriceList, runs: Sequence[SizedRun], factor: Decimal = ONE) -> PriceStatus:
    """Each total is that of all `runs` together, times `factor`."""
    quotes = list({id(quote): quote for run in runs for quote in run.costing.quotes}.values())

    def sum_totals(totals: list[Decimal | None]) -> Decimal | None:
        total = sum_costs(totals)
        return None if total is None else total * factor

    def compute_total_on(on: date | None) -> Decimal | None:
        return sum_totals(
            [run.costing.reprice(prices, on).compute_total(run.item_count, run.n) for run in runs]
        )

    repricing = scheduled_change = None
    # A correction to the prices of the link's date comes first, then today's prices.
    link_date = quotes[0].on if quotes else None
    for on in dict.fromkeys([link_date, None]):
        if any(prices.get_quote(quote.model, on).price != quote.price for quote in quotes):
            link_total, total = sum_totals([run.bill.total for run in runs]), compute_total_on(on)
            if total != link_total:
                repricing = Repricing(on, link_total, total, is_date_only=on != link_date)
                break
    if start_dates := _find_next_start_dates(prices, quotes):
        first_date = min(start_dates.values())
        models = [model for model, starts_on in start_dates.items() if starts_on == first_date]
        scheduled_change = ScheduledChange(first_date, models, compute_total_on(first_date))
    quote_by_model = {quote.model.slug: quote for quote in quotes}
    return PriceStatus(list(quote_by_model.values()), repricing, scheduled_change)


def _find_next_start_dates(prices: PriceList, quotes: list[Quote]) -> dict[PricedModel, date]:
    today = get_today()
    return {
        quote.model: price.starts_on
        for quote in quotes
        if (price := prices.get_next_price(quote.model, max(today, quote.on or today)))
    }
