"""Compares the price list with genai-prices, and adds the prices that an admin accepts."""

from collections.abc import Collection
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Max

from pricing import genai
from pricing.changes import describe_changes
from pricing.edits import Edit, Step, load_timeline
from pricing.models import Price, PricedModel, Revision, get_today
from pricing.plausibility import find_implausible_values
from pricing.search import compile_search
from pricing.timeline import DateRange

SOURCE = f"genai-prices {genai.VERSION}"
DEFAULT_MIN_CACHEABLE_TOKENS = 1024


@dataclass(frozen=True)
class Proposal:
    """A new price for a model, or the reason why there is none."""

    model: PricedModel
    current: Price | None = None
    new: Price | None = None
    skip_reason: str = ""
    is_deprecated: bool = False

    @property
    def description(self) -> str:
        return describe_changes(self.current, self.new)

    @property
    def dates(self) -> DateRange:
        if not self.model.pk:
            return DateRange(get_today(), None)
        return load_timeline(self.model).get_date_range(get_today())

    @property
    def warnings(self) -> list[str]:
        warnings = find_implausible_values(self.new, self.current) if self.new else []
        return ["Deprecated by its provider.", *warnings] if self.is_deprecated else warnings


def describe_data_age() -> str:
    day_count = (get_today() - genai.DATA_DATE).days
    return f"{SOURCE} holds prices as of {genai.DATA_DATE}, {day_count} days ago."


def propose_updates() -> list[Proposal]:
    """For the listed models, except those whose rates agree with the package."""
    entries = {entry.key: entry for entry in genai.load_entries()}
    models = PricedModel.objects.exclude(genai_prices_id="")
    prices = Price.objects.filter_effective(get_today()).filter(model__in=models)
    current_prices = {price.model_id: price for price in prices}
    proposals = [
        _create_proposal(model, entries.get(_get_entry_key(model)), current_prices.get(model.pk))
        for model in models
    ]
    return [proposal for proposal in proposals if proposal.new or proposal.skip_reason]


def propose_additions(slugs: Collection[str]) -> list[Proposal]:
    """For those of `slugs` that are in the package and not yet listed, in the same order."""
    entries = _load_unlisted_entries()
    return [
        _create_proposal(_create_model(entries[slug]), entries[slug], None)
        for slug in dict.fromkeys(slugs)
        if slug in entries
    ]


def search_unlisted_slugs(query: str) -> list[str]:
    """Deprecated models come last."""
    is_match, entries = compile_search(query), _load_unlisted_entries()
    slugs = [slug for slug, entry in entries.items() if is_match(slug, entry.model.name or "")]
    return sorted(slugs, key=lambda slug: bool(entries[slug].model.deprecated))


def select_proposals(slugs: Collection[str]) -> list[Proposal]:
    """The proposals for exactly these models, listed or not."""
    updates = [proposal for proposal in propose_updates() if proposal.model.slug in slugs]
    return updates + propose_additions(slugs)


@transaction.atomic
def import_prices(slugs: Collection[str], username: str) -> list[Proposal]:
    """Returns the proposals that were applied."""
    Revision.acquire_lock()
    proposals = [proposal for proposal in select_proposals(slugs) if proposal.new]
    for proposal in proposals:
        if not proposal.model.pk:
            proposal.model.save()
        Edit([Step(f"Imported: {proposal.description}.", new=proposal.new)]).apply(username)
    return proposals


def _get_entry_key(model: PricedModel) -> str:
    return f"{model.genai_prices_provider or model.provider}/{model.genai_prices_id}"


def _load_unlisted_entries() -> dict[str, genai.Entry]:
    """Keyed by the slug that each would get."""
    models = PricedModel.objects.all()
    listed_slugs = {key.lower() for model in models for key in (model.slug, _get_entry_key(model))}
    entries = {entry.key.lower(): entry for entry in genai.load_entries()}
    return {slug: entry for slug, entry in entries.items() if slug not in listed_slugs}


def _create_model(entry: genai.Entry) -> PricedModel:
    # Use the list's name for this provider, in case an admin has renamed it.
    sibling = PricedModel.objects.filter(genai_prices_provider=entry.provider.id).first()
    return PricedModel(
        slug=entry.key.lower(),
        name=f"{entry.name} (peak hours)" if entry.has_hourly_rates(get_today()) else entry.name,
        provider=sibling.provider if sibling else entry.provider.id,
        genai_prices_provider=entry.provider.id,
        genai_prices_id=entry.model.id,
        pricing_page=next(iter(entry.provider.pricing_urls or []), ""),
    )


def _get_limits(
    model: PricedModel, entry: genai.Entry, current: Price | None
) -> dict[str, int | None]:
    """A model keeps its own limits. The package has no cache minimum for a new one."""
    latest = current
    if not latest and model.pk:
        latest = model.prices.order_by("-id").first()
    if latest:
        minimum, context_window = latest.min_cacheable_tokens, latest.context_window
    else:
        prices = Price.objects.filter_active().filter(model__provider=model.provider)
        largest = prices.aggregate(largest=Max("min_cacheable_tokens"))["largest"]
        minimum = largest or DEFAULT_MIN_CACHEABLE_TOKENS
        context_window = entry.model.context_window
    return {"min_cacheable_tokens": minimum, "context_window": context_window}


def _create_proposal(
    model: PricedModel, entry: genai.Entry | None, current: Price | None
) -> Proposal:
    if entry is None:
        return Proposal(model, skip_reason=f"the package has no {_get_entry_key(model)}")
    try:
        # It starts today: the package has no launch dates, and must not rewrite the history.
        new = Price(
            model=model,
            source=SOURCE,
            checked_on=genai.DATA_DATE,
            **_get_limits(model, entry, current),
            **entry.get_tariff_values(get_today(), model.off_peak),
        )
        new.clean()
        model.clean_fields(exclude=["made_default_at"])
    except genai.UnsupportedPricingError as error:
        return Proposal(model, skip_reason=str(error))
    except ValidationError as error:
        return Proposal(model, skip_reason=f"its entry is invalid here ({error.messages[0]})")
    if current and current.tariff == new.tariff:
        return Proposal(model)
    if current and current.checked_on > genai.DATA_DATE:
        reason = f"ours was checked on {current.checked_on}, so it is newer than the package’s"
        return Proposal(model, skip_reason=reason)
    return Proposal(model, current, new, is_deprecated=bool(entry.model.deprecated))
