import re
from datetime import date
from typing import Any

from django import forms
from django.db import models

from pricing.fields import MAX_RATE, MAX_TOKENS, DollarField, StrictDateField, StrictIntegerField
from pricing.models import TARIFF_FIELDS, Price, PricedModel
from pricing.operations import MIN_START_DATE
from pricing.tariff import LIMITS, RATE_KINDS, TIER_LABELS


def create_price_field(field: models.Field[Any, Any], **options: Any) -> forms.Field | None:
    """Numbers in the admin are parsed as they are in the calculator."""
    number_options: dict[str, Any] = {
        "label": str(field.verbose_name).capitalize(),
        "required": not field.blank,
        "widget": forms.TextInput({"inputmode": "decimal"}),
    }
    if isinstance(field, models.DecimalField):
        return DollarField(0, MAX_RATE, **number_options)
    if isinstance(field, models.PositiveIntegerField):
        return StrictIntegerField(1, MAX_TOKENS, **number_options)
    return field.formfield(**options)


class PriceForm(forms.ModelForm[Price]):
    """Its instance is always a new row, because a saved price is never edited."""

    required_css_class = "required"
    starts_on = StrictDateField(widget=forms.DateInput({"type": "date"}))

    class Meta:
        model = Price
        fields = ["starts_on", "source", *TARIFF_FIELDS]
        formfield_callback = create_price_field

    def clean_starts_on(self) -> date:
        starts_on: date = self.cleaned_data["starts_on"]
        if starts_on < MIN_START_DATE:
            raise forms.ValidationError(
                f"Check the year: {starts_on} is before {MIN_START_DATE.year}. Type four digits."
            )
        return starts_on

    def get_field_groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        groups = [
            (f"{label} rates", [self[f"{tier}_{kind}"] for kind in RATE_KINDS])
            for tier, label in TIER_LABELS.items()
        ]
        return [*groups, ("Limits, in tokens", [self[name] for name in LIMITS])]


class PricedModelForm(forms.ModelForm[PricedModel]):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for field in self.fields.values():
            # `changed_data` then holds this admin's edits only, and a save cannot undo another's.
            field.show_hidden_initial = True

    def clean_provider(self) -> str:
        """Adopt the spelling that other models use, so that OpenAI joins openai."""
        provider: str = self.cleaned_data["provider"]
        others = PricedModel.objects.exclude(pk=self.instance.pk)
        spellings = {
            _normalize_provider(name): name for name in others.values_list("provider", flat=True)
        }
        return spellings.get(_normalize_provider(provider), provider)


def _normalize_provider(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())
