"""The cost inputs of a run, of its judge, and of a second run that differs from it."""

from decimal import Decimal
from functools import cache, cached_property
from typing import Any

from django import forms

from calculator.analysis.costing import Costing, CostInputs
from calculator.billing.rates import NO_RATES
from calculator.billing.workload import DEFAULT_CACHE_HIT
from calculator.forms.query import FlagField, PercentField, QueryForm
from calculator.forms.workload import (
    JUDGE_DEFAULTS,
    JudgeUsageSubform,
    UsageSubform,
    build_label,
    build_usage_fields,
)
from calculator.models.benchmarks import USAGE_NAMES
from pricing.fields import MAX_RATE, DollarField, StrictDateField
from pricing.lookup import PriceList, Quote, UnknownPinError, get_price_list
from pricing.models import get_today
from pricing.numbers import NumberKind, serialize_number
from pricing.tariff import RATE_KINDS, Rates

MAX_ITEMS = 10_000_000
MAX_SLUG_LENGTH = 200
DEFAULT_HIT_PERCENT = DEFAULT_CACHE_HIT * 100
JUDGE = "Judge"
NO_MODEL = "none"  # under a prefix, where an empty model means the run's
RATE_PLACEHOLDER_PLACES = 8

RATE_NAMES = tuple(f"{kind}_rate" for kind in RATE_KINDS)
PRICE_NAMES = ("model", "on", "pin", *RATE_NAMES)
PIN_SUFFIXES = ("pin", "pins")
CACHE_NAMES = ("cache_hit", "shared_tokens", "cache_read_rate", "cache_write_rate")
UNKNOWN_MODEL_MESSAGE = "No model has that name here. Choose one from the list."
UNKNOWN_PIN_MESSAGE = (
    "This link pins a price that this server does not know. The link may be cut short, "
    "or come from another server or from before a restore."
)


def _build_cache_menu(owner: str) -> forms.ChoiceField:
    """A checkbox could not tell "off" from "as the run"."""
    return forms.ChoiceField(
        label=build_label(owner, "caching"),
        choices=[("", "As set above"), ("1", "On"), ("0", "Off")],
        required=False,
        error_messages={"invalid_choice": "Use 1 or 0."},
    )


@cache
def build_cost_fields(owner: str = "") -> dict[str, forms.Field]:
    """With an `owner`, every field is optional, and `batch` and `on` are the run's."""
    rate_labels = (f"{kind.replace('_', '-')} rate" for kind in RATE_KINDS)
    fields = {
        **build_usage_fields(owner, is_optional=bool(owner)),
        "batch": FlagField("Use batch rates"),
        "cache": _build_cache_menu(owner) if owner else FlagField("Cache prompts"),
        "cache_hit": PercentField(
            0, 100, label=build_label(owner, "cache hit rate, %"), required=False
        ),
        **{
            name: DollarField(0, MAX_RATE, label=build_label(owner, label), required=False)
            for name, label in zip(RATE_NAMES, rate_labels, strict=True)
        },
        "model": forms.CharField(
            label="Judged by" if owner == JUDGE else build_label(owner, "model"),
            required=False,
            max_length=MAX_SLUG_LENGTH,
        ),
        "on": StrictDateField(label="Price date", required=False),
        "pin": forms.CharField(
            label=build_label(owner, "pinned price"), required=False, max_length=MAX_SLUG_LENGTH
        ),
    }
    run_names = ("batch", "on") if owner else ()
    return {name: field for name, field in fields.items() if name not in run_names}


class CostSubform(UsageSubform):
    """A workload with its model and rates. Under a prefix, an empty input is the run's."""

    form: CostForm
    quote: Quote | None = None

    def __init__(self, form: CostForm, prefix: str = "", owner: str = "") -> None:
        super().__init__(form, prefix, build_cost_fields(owner))
        form.cost_subforms.append(self)

    def clean(self) -> None:
        self.clean_usage(self.form.cost.usage if self.prefix else {})
        self.quote = self.form.find_quote(self.prefix)

    @cached_property
    def error(self) -> str | None:
        """The first error among the inputs that the cost depends on."""
        if not self.form.errors:
            return None
        base_error = self.form.cost.error if self.prefix else None
        is_cached = any(each.cache_options.get("cache") for each in self.form.cost_subforms)
        ignored_names = () if is_cached else CACHE_NAMES
        names = (name for name in self.names if name not in ignored_names)
        return base_error or self.get_first_error(*names)

    @cached_property
    def cache_options(self) -> dict[str, Any]:
        """Those that are given under this prefix."""
        options, is_cached, percent = {}, self.get_value("cache"), self.get_value("cache_hit")
        if is_cached:
            options["cache"] = is_cached != "0"
        if percent is not None:
            options["cache_hit"] = percent / 100
        return options

    @cached_property
    def inputs(self) -> CostInputs | None:
        if self.error:
            return None
        typed_rates = Rates(*map(self.get_value, RATE_NAMES))
        is_unlisted = self.get_value("model") == NO_MODEL
        workload = self.build_workload(**self.form.get_workload_options() | self.cache_options)
        return CostInputs(workload, self.quote, typed_rates, is_unlisted)

    @cached_property
    def costing(self) -> Costing | None:
        """This workload as the evaluated model of a run, with the form's judge."""
        base, judge = self.form.cost.inputs, self.form.judge
        if not (base and self.inputs) or judge.error:
            return None
        judge_inputs = judge.inputs
        if self.prefix and judge_inputs:
            judge_inputs = judge_inputs.replace_workload(**self.cache_options | judge.cache_options)
        return Costing(self.inputs.inherit_price(base) if self.prefix else base, judge_inputs)

    def get_placeholders(self) -> dict[str, Decimal | None]:
        return _get_input_values(self.costing.model) if self.costing else {}


class JudgeSubform(CostSubform, JudgeUsageSubform):
    def __init__(self, form: CostForm) -> None:
        super().__init__(form, "judge_", JUDGE)

    def clean(self) -> None:
        self.clean_judge_usage()
        self.quote = self.form.find_quote(self.prefix)

    @cached_property
    def inputs(self) -> CostInputs | None:
        return super().inputs if self.is_enabled else None

    def get_placeholders(self) -> dict[str, Decimal | None]:
        costing = self.form.costing
        return _get_input_values(costing.judge) if costing and costing.judge else {**JUDGE_DEFAULTS}


class PricedForm(QueryForm):
    """A form whose link pins the prices that it uses."""

    @cached_property
    def prices(self) -> PriceList:
        return get_price_list()

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("cache") and "cache_hit" in data and data["cache_hit"] is None:
            data["cache_hit"] = DEFAULT_HIT_PERCENT

    def find_quote(self, prefix: str) -> Quote | None:
        """Validate the model and the pin under `prefix`, and spell them out for the link."""
        model_name, pin_name, data = f"{prefix}model", f"{prefix}pin", self.cleaned_data
        if self.get_first_error(model_name, pin_name, "on"):
            return None
        slug, quote = data[model_name].lower(), None
        if model := self.prices.models.get(slug):
            try:
                quote = self.prices.get_quote(model, data["on"], data[pin_name])
            except UnknownPinError:
                self.add_error(pin_name, UNKNOWN_PIN_MESSAGE)
                return None
        elif slug and not (slug == NO_MODEL and f"{prefix}input_rate" in self.fields):
            self.add_error(model_name, UNKNOWN_MODEL_MESSAGE)
            return None
        self.set_derived_value(model_name, slug)
        self.set_derived_value(pin_name, quote.pin if quote else "")
        return quote

    def get_workload_options(self) -> dict[str, Any]:
        data = self.cleaned_data
        cache_hit = DEFAULT_CACHE_HIT if data.get("cache_hit") is None else data["cache_hit"] / 100
        return {"batch": data["batch"], "cache": data["cache"], "cache_hit": cache_hit}

    def build_unpinned_link(self, **changes: object) -> str:
        pins = {name: None for name in self.params if name.endswith(PIN_SUFFIXES)}
        return self.build_link(**pins, **changes)


class CostForm(PricedForm):
    """A form with the cost inputs of a run, as `cost`, and of its judge, as `judge`."""

    def add_subforms(self) -> None:
        self.cost_subforms: list[CostSubform] = []
        self.cost = CostSubform(self)
        self.judge = JudgeSubform(self)

    def clean(self) -> None:
        super().clean()
        data = self.cleaned_data
        has_both_rates = data.get("input_rate") is not None and data.get("output_rate") is not None
        if "model" not in self.explicit_params and not has_both_rates and self.prices.default_model:
            self.set_derived_value("model", self.prices.default_model.slug)
        for subform in self.cost_subforms:
            subform.clean()

    @property
    def costing(self) -> Costing | None:
        return self.cost.costing

    @property
    def cost_error(self) -> str | None:
        return next((subform.error for subform in self.cost_subforms if subform.error), None)

    def get_cost_params(self, variant: CostSubform | None = None) -> dict[str, str]:
        """The inputs of the run, or of its `variant`, and of the judge, for another page."""
        params = self.cost.get_params()
        if variant:
            overrides = variant.get_params()
            if "model" in overrides:  # it brings its own rates
                params = {n: text for n, text in params.items() if n not in ("pin", *RATE_NAMES)}
            params |= overrides
        return params | {f"judge_{name}": text for name, text in self.judge.get_params().items()}

    @cached_property
    def params(self) -> dict[str, str]:
        # An empty model is spelled out, or the link would open on the default one.
        params = super().params
        params.setdefault("model", "")
        return params

    @cached_property
    def placeholders(self) -> dict[str, str]:
        placeholders = {"on": get_today().isoformat()}
        for subform in self.cost_subforms:
            for name, value in subform.get_placeholders().items():
                if value is not None:
                    kind = NumberKind.COUNT if name in USAGE_NAMES else NumberKind.RATE
                    placeholders[subform.prefix + name] = serialize_number(value, kind)
        return placeholders


def _get_input_values(inputs: CostInputs) -> dict[str, Decimal | None]:
    """The value in effect for each input. The rates are those of a first call."""
    workload, priced = inputs.workload, inputs.priced
    rates = priced.bands[0].rates if priced else NO_RATES
    values: dict[str, Decimal | None] = {name: getattr(workload, name) for name in USAGE_NAMES}
    values["first_prompt_tokens"] = round(priced.episode.first_prompt, 0) if priced else None
    values["cache_hit"] = workload.cache_hit * 100
    for name, kind in zip(RATE_NAMES, RATE_KINDS, strict=True):
        rate = getattr(rates, kind)
        values[name] = rate and round(rate, RATE_PLACEHOLDER_PLACES)
    return values
