"""Which models /prices/ lists for a date and a search, and what it shows of each."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from pricing.lookup import PriceList, Quote
from pricing.models import Price, PricedModel, get_today
from pricing.search import search_models
from pricing.timeline import Timeline


@dataclass(frozen=True)
class ModelPrices:
    quote: Quote
    next_price: Price | None
    timeline: Timeline
    history: list[Price]  # newest first, withdrawn ones included


def select_models(price_list: PriceList, query: str, day: date) -> list[PricedModel]:
    """A retired model is listed only for a search or a past date."""
    includes_retired = bool(query) or day < get_today()
    models = price_list.models.values() if includes_retired else price_list.visible_models
    return search_models(models, query)


def load_model_prices(models: Sequence[PricedModel], day: date) -> list[ModelPrices]:
    histories = defaultdict(list)
    for price in Price.objects.filter(model__in=models):
        histories[price.model_id].append(price)
    return [_summarize_history(model, histories[model.pk], day) for model in models]


def _summarize_history(model: PricedModel, history: list[Price], day: date) -> ModelPrices:
    timeline = Timeline(price for price in history if not price.withdrawn_at)
    quote = Quote(model, day, timeline.get_price(day))
    return ModelPrices(quote, timeline.get_next_price(day), timeline, history)
