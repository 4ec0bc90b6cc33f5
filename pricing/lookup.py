"""Finds the price that a request should use: today's, a date's, or the one its link pins."""

import hashlib
from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache

from pricing.models import Price, PricedModel, Revision, get_today
from pricing.timeline import Timeline

NO_PRICE_PREFIX = "none-"
MAX_CACHED_MODELS = 500
# In SQL, because the ORM takes longer to build these queries than the database takes to run them.
ACTIVE_PRICES_SQL = "SELECT * FROM pricing_price WHERE model_id = %s AND withdrawn_at IS NULL"
PINNED_PRICE_SQL = """
    SELECT * FROM pricing_price WHERE digest = %s
    ORDER BY withdrawn_at IS NULL DESC, id DESC LIMIT 1
"""


class UnknownPinError(Exception):
    pass


@dataclass(frozen=True)
class Quote:
    model: PricedModel
    on: date | None
    price: Price | None

    @property
    def pin(self) -> str:
        """What a link carries to get this price again. Having no price is pinned too."""
        digest = self.price.digest if self.price else _compute_no_price_digest(self.model)
        return f"{digest}.{self.on}" if self.on else digest

    @property
    def day(self) -> date:
        return self.on or get_today()

    @property
    def is_stale(self) -> bool:
        return self.price is not None and self.price.is_stale(self.on)


class PriceList:
    """The list as of one revision. It loads lazily, and caches what it loads."""

    def __init__(self) -> None:
        self.get_effective_prices = lru_cache(maxsize=2)(_load_effective_prices)
        self._get_timeline = lru_cache(MAX_CACHED_MODELS)(_load_timeline)
        self._get_pinned_price = lru_cache(MAX_CACHED_MODELS)(_load_pinned_price)

    @cached_property
    def models(self) -> dict[str, PricedModel]:
        return {model.slug: model for model in PricedModel.objects.all()}

    @cached_property
    def visible_models(self) -> list[PricedModel]:
        return [model for model in self.models.values() if not model.hidden]

    @cached_property
    def default_model(self) -> PricedModel | None:
        """The admins' latest choice. If that is retired, a model that has a price today."""
        by_time = {
            model.made_default_at: model for model in self.models.values() if model.made_default_at
        }
        choices = [by_time[time] for time in sorted(by_time, reverse=True)]
        if choices and not choices[0].hidden:
            return choices[0]
        candidates = (model for model in (*choices, *self.visible_models) if not model.hidden)
        return next((model for model in candidates if self.get_quote(model).price), None)

    def get_quote(self, model: PricedModel, on: date | None = None, pin: str = "") -> Quote:
        """A `pin` for another model or date is ignored. An unknown one raises UnknownPinError."""
        quote = Quote(model, on, self._get_timeline(model.pk).get_price(on or get_today()))
        if not pin or pin == quote.pin:
            return quote
        digest, separator, day = pin.partition(".")
        price = self._get_pinned_price(digest)
        pinned_quote = Quote(model, on, price if price and price.model_id == model.pk else None)
        if pin == pinned_quote.pin:
            return pinned_quote
        is_truncated = separator and len(day) != len("YYYY-MM-DD")
        is_known = price or digest in map(_compute_no_price_digest, self.models.values())
        if is_truncated or not is_known:
            raise UnknownPinError
        return quote

    def get_next_price(self, model: PricedModel, day: date) -> Price | None:
        """The model's first price that starts after `day`."""
        return self._get_timeline(model.pk).get_next_price(day)


def get_price_list() -> PriceList:
    """Costs one small query, so every worker serves a change on its next request."""
    return _get_cached_price_list(Revision.get_token())


@lru_cache(maxsize=1)
def _get_cached_price_list(revision_token: object) -> PriceList:
    return PriceList()


def _load_timeline(model_id: int) -> Timeline:
    return Timeline(Price.objects.raw(ACTIVE_PRICES_SQL, [model_id]))


def _load_pinned_price(digest: str) -> Price | None:
    """Rows with equal digests have equal rates. Withdrawn rows are loaded only through this."""
    return next(iter(Price.objects.raw(PINNED_PRICE_SQL, [digest])), None)


def _load_effective_prices(day: date) -> dict[int, Price]:
    return {price.model_id: price for price in Price.objects.filter_effective(day)}


def _compute_no_price_digest(model: PricedModel) -> str:
    return NO_PRICE_PREFIX + hashlib.sha256(model.slug.encode()).hexdigest()[:8]
