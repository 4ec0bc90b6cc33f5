"""The one search rule of /prices/, the admin and the import."""

import re
from collections.abc import Callable, Iterable

from pricing.models import PricedModel

SEPARATORS = re.compile(r"[\s_/,()‐-―-]+")


def compile_search(query: str) -> Callable[..., bool]:
    """A predicate on texts: each word of `query` is in one, ignoring case and separators."""
    words = [_normalize_text(word) for word in query.split()]

    def is_match(*texts: str) -> bool:
        searched_text = " ".join(map(_normalize_text, texts))
        return all(word in searched_text for word in words)

    return is_match


def search_models(models: Iterable[PricedModel], query: str) -> list[PricedModel]:
    is_match = compile_search(query)
    return [
        model for model in models if not query or is_match(model.name, model.slug, model.provider)
    ]


def _normalize_text(text: str) -> str:
    return SEPARATORS.sub("", text.casefold())
