"""The JSON of /prices/. It can hold every price, so each is encoded only once per revision."""

from datetime import date
from decimal import Decimal
from functools import lru_cache
from itertools import batched
from typing import Any, NamedTuple

import msgspec
from django.db import connection

from pricing.lookup import PriceList
from pricing.models import TARIFF_FIELDS, Price, PricedModel, is_check_overdue
from pricing.numbers import format_decimal

MODELS_PER_QUERY = 500
COLUMNS = ["model_id", "starts_on", "source", "checked_on", "withdrawn_at", *TARIFF_FIELDS]


class EncodedPrice(NamedTuple):
    starts_on: date
    checked_on: date
    is_withdrawn: bool
    json: msgspec.Raw


def encode_prices(price_list: PriceList, models: list[PricedModel], day: date, link: str) -> bytes:
    histories = _get_history_cache(price_list)
    missing_ids = [model.pk for model in models if model.pk not in histories]
    for model_ids in batched(missing_ids, MODELS_PER_QUERY, strict=False):
        histories.update(_encode_histories(model_ids))
    content = {
        "on": day,
        "models": [_serialize_model(model, histories[model.pk], day) for model in models],
        "notes": [f"{model.slug} is retired." for model in models if model.hidden],
        "link": link,
    }
    return msgspec.json.encode(content)


@lru_cache(maxsize=1)
def _get_history_cache(price_list: PriceList) -> dict[int, list[EncodedPrice]]:
    return {}


def _encode_histories(model_ids: tuple[int, ...]) -> dict[int, list[EncodedPrice]]:
    histories: dict[int, list[EncodedPrice]] = {model_id: [] for model_id in model_ids}
    for row in _load_rows(model_ids):
        json = msgspec.Raw(msgspec.json.encode(_serialize_price(row)))
        price = EncodedPrice(row["starts_on"], row["checked_on"], bool(row["withdrawn_at"]), json)
        histories[row["model_id"]].append(price)
    return histories


def _load_rows(model_ids: tuple[int, ...]) -> list[dict[str, Any]]:
    """Through a cursor, because the ORM's converters take longer than all the rest."""
    query = Price.objects.filter(model__in=model_ids).values(*COLUMNS).query
    with connection.cursor() as cursor:
        cursor.execute(*query.sql_with_params())
        return [dict(zip(COLUMNS, values, strict=True)) for values in cursor.fetchall()]


def _serialize_model(model: PricedModel, history: list[EncodedPrice], day: date) -> dict[str, Any]:
    """`history` is newest first."""
    started = (each for each in history if each.starts_on <= day and not each.is_withdrawn)
    price = next(started, None)
    return {
        "slug": model.slug,
        "name": model.name,
        "provider": model.provider,
        "pricing_page": model.pricing_page,
        "price": price.json if price else None,
        "stale": price is not None and is_check_overdue(price.checked_on, day),
        "history": [each.json for each in history],
    }


def _serialize_price(row: Any) -> dict[str, Any]:
    return {
        "from": row["starts_on"],
        "standard": _serialize_rates(row, "standard"),
        "batch": _serialize_rates(row, "batch"),
        "long_standard": _serialize_rates(row, "long_standard"),
        "long_batch": _serialize_rates(row, "long_batch"),
        "long_above": row["long_above"],
        "min_cacheable_tokens": row["min_cacheable_tokens"],
        "context_window": row["context_window"],
        "source": row["source"],
        "checked_on": row["checked_on"],
        "withdrawn": row["withdrawn_at"] is not None,
    }


def _serialize_rates(row: Any, tier: str) -> dict[str, str | None] | None:
    if row[f"{tier}_input"] is None:
        return None
    return {
        "input": _format_rate(row[f"{tier}_input"]),
        "output": _format_rate(row[f"{tier}_output"]),
        "cache_read": _format_rate(row[f"{tier}_cache_read"]),
        "cache_write": _format_rate(row[f"{tier}_cache_write"]),
    }


@lru_cache(maxsize=1000)
def _format_rate(rate: Decimal | float | None) -> str | None:
    """SQLite returns a float, whose shortest repr is exact for the 15 digits that a rate has."""
    return None if rate is None else format_decimal(Decimal(str(rate)))
