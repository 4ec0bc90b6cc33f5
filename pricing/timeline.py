"""Which of a model's prices applies on which dates."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from itertools import groupby

from pricing.changes import get_changed_fields, list_changes
from pricing.models import Price, get_today
from pricing.tariff import Tariff


class Status(StrEnum):
    PAST = "Past"
    CURRENT = "Current"
    SCHEDULED = "Scheduled"
    WITHDRAWN = "Withdrawn"


@dataclass(frozen=True)
class DateRange:
    start: date
    stop: date | None  # exclusive; None if it has no end

    def __str__(self) -> str:
        if not self.stop:
            return f"{self.start} onwards"
        last_day = self.stop - timedelta(days=1)
        return f"{self.start} only" if last_day == self.start else f"{self.start} to {last_day}"


@dataclass(frozen=True)
class RangeChange:
    """What a range of dates pays before and after an edit. None is no price."""

    dates: DateRange
    before: Price | None
    after: Price | None

    @property
    def field_changes(self) -> list[str]:
        return list_changes(self.before, self.after)


class Timeline:
    """One model's active prices, oldest first. Each applies until the next one starts."""

    def __init__(self, active_prices: Iterable[Price]) -> None:
        self.prices = sorted(active_prices, key=lambda price: price.starts_on)
        self.start_dates = [price.starts_on for price in self.prices]

    def get_price(self, day: date) -> Price | None:
        index = bisect_right(self.start_dates, day)
        return self.prices[index - 1] if index else None

    def get_later_prices(self, day: date) -> list[Price]:
        return self.prices[bisect_right(self.start_dates, day) :]

    def get_next_price(self, day: date) -> Price | None:
        return next(iter(self.get_later_prices(day)), None)

    def get_date_range(self, start: date) -> DateRange:
        next_price = self.get_next_price(start)
        return DateRange(start, next_price.starts_on if next_price else None)

    def get_status(self, price: Price) -> Status:
        today = get_today()
        if price.withdrawn_at:
            return Status.WITHDRAWN
        if price.starts_on > today:
            return Status.SCHEDULED
        return Status.CURRENT if price == self.get_price(today) else Status.PAST


def diff_timelines(before: Timeline, after: Timeline) -> list[RangeChange]:
    """Every range of dates whose tariff differs, in date order."""

    def get_tariffs(day: date) -> list[Tariff | None]:
        prices = before.get_price(day), after.get_price(day)
        return [price.tariff if price else None for price in prices]

    boundaries = sorted({*before.start_dates, *after.start_dates})
    starts = [next(days) for _, days in groupby(boundaries, get_tariffs)]
    changes = (
        RangeChange(DateRange(start, stop), before.get_price(start), after.get_price(start))
        for start, stop in zip(starts, [*starts[1:], None], strict=False)
    )
    return [change for change in changes if get_changed_fields(change.before, change.after)]
