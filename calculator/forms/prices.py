from django import forms

from calculator.forms.query import QueryForm
from pricing.fields import StrictDateField
from pricing.models import get_today


class PricesForm(QueryForm):
    route = "prices"

    on = StrictDateField(label="Prices on", required=False)
    q = forms.CharField(label="Model or provider", required=False, max_length=200)

    @property
    def placeholders(self) -> dict[str, str]:
        return {"on": get_today().isoformat()}
