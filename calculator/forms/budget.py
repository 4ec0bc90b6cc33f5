"""A budget's inputs: numbered rows of workloads, and the models to run them on."""

import re
from functools import cached_property

from django import forms

from calculator.analysis.budget import BudgetInputs, RowInputs
from calculator.analysis.price_status import find_pinned_quotes
from calculator.forms.calculator import build_item_count_field, build_sample_count_field
from calculator.forms.cost import (
    DEFAULT_HIT_PERCENT,
    JUDGE,
    UNKNOWN_PIN_MESSAGE,
    PricedForm,
    build_cost_fields,
)
from calculator.forms.presets import PresetSubform, load_presets
from calculator.forms.query import PercentField
from calculator.forms.workload import (
    JUDGE_DEFAULTS,
    JudgeUsageSubform,
    RateLimitsSubform,
    UsageSubform,
    build_usage_fields,
)
from calculator.models import Benchmark
from pricing.fields import StrictIntegerField
from pricing.lookup import Quote, UnknownPinError
from pricing.models import PricedModel, get_today
from pricing.numbers import format_decimal

MAX_ROW_COUNT, MAX_MODEL_COUNT = 20, 12
ROW_PARAM = re.compile(r"r([1-9][0-9]{0,5})_")
EXAMPLE_BENCHMARKS = ("gpqa-diamond", "livecodebench", "swe-bench-verified")
EXAMPLE_MODELS = ("anthropic/claude-opus-5-6", "google/gemini-3.5-flash-lite")

ROW_FIELDS = {
    "name": forms.CharField(label="Name", required=False, max_length=80),
    "items": build_item_count_field(),
    "n": build_sample_count_field(initial=1),
    **build_usage_fields(),
}
ROW_PLACEHOLDERS = {
    "reasoning_tokens": "0",
    "calls": "1",
    **{f"judge_{name}": str(value) for name, value in JUDGE_DEFAULTS.items()},
}


class RowSubform(UsageSubform):
    form: BudgetForm

    def __init__(self, form: BudgetForm, number: int, presets: dict[str, Benchmark]) -> None:
        super().__init__(form, f"r{number}_", ROW_FIELDS)
        self.number = number
        judge_fields = build_usage_fields(JUDGE, is_optional=True)
        self.judge = JudgeUsageSubform(form, f"{self.prefix}judge_", judge_fields)
        self.preset = PresetSubform(form, self.prefix, presets)
        if self.preset.benchmark and self.preset.is_new_choice:
            form.defaults[f"{self.prefix}name"] = self.preset.benchmark.name

    @property
    def name(self) -> str:
        return self.get_value("name") or f"Benchmark {self.number}"

    @property
    def error(self) -> str | None:
        return self.form.get_first_error(
            *(n for n in self.form.errors if n.startswith(self.prefix))
        )

    def clean(self) -> None:
        self.preset.clean()
        self.clean_usage({})
        self.judge.clean_judge_usage()

    def build_inputs(self) -> RowInputs:
        options = self.form.get_workload_options()
        return RowInputs(
            name=self.name,
            item_count=self.get_value("items"),
            n=self.get_value("n"),
            workload=self.build_workload(**options),
            judge_workload=self.judge.build_workload(**options) if self.judge.is_enabled else None,
            benchmark=self.preset.benchmark,
        )


class BudgetForm(PricedForm):
    route = "budget"

    models = forms.CharField(label="Models", required=False)
    repeat_count = StrictIntegerField(
        1, 100_000, label="Repeats", help_text="runs of the whole suite", initial=1
    )
    contingency = PercentField(0, 1000, label="Contingency, %", initial=0)

    def add_subforms(self) -> None:
        numbers = self._list_row_numbers()
        if not numbers:
            self._add_example()
            numbers = self._list_row_numbers()
        self.row_count = len(numbers)
        presets = load_presets(self)
        # Rows past the limit are shown too, within reason, so that the user chooses which go.
        self.rows = [RowSubform(self, number, presets) for number in numbers[: 2 * MAX_ROW_COUNT]]
        run_fields, judge_fields = build_cost_fields(), build_cost_fields(JUDGE)
        self.fields |= {name: run_fields[name] for name in ("batch", "cache", "cache_hit", "on")}
        self.fields |= {f"judge_{name}": judge_fields[name] for name in ("model", "pin")}
        self.rate_limits = RateLimitsSubform(self)
        self.fields["pins"] = forms.CharField(label="Pinned prices", required=False)
        if default_model := self.prices.default_model:
            self.defaults.setdefault("models", default_model.slug)
        if "pick" in self.query_params:
            self._apply_checkboxes()

    def _list_row_numbers(self) -> list[int]:
        matches = (ROW_PARAM.match(name) for name, text in self.query_params.items() if text)
        return sorted({int(match[1]) for match in matches if match})

    def _add_example(self) -> None:
        presets = Benchmark.objects.filter(slug__in=EXAMPLE_BENCHMARKS)
        rows = {f"r{number}_benchmark": each.slug for number, each in enumerate(presets, 1)}
        self.query_params |= rows or {"r1_n": "1"}
        models = [self.prices.default_model, *map(self.prices.models.get, EXAMPLE_MODELS)]
        self.defaults["models"] = ",".join(each.slug for each in models if each and not each.hidden)

    def _apply_checkboxes(self) -> None:
        """`pick` lists the ticked models. One that is ticked again gets its first pin back."""
        query = self.query_params
        picked = _split_list(query["pick"])
        kept = [slug for slug in _split_list(query.get("models", "")) if slug in picked]
        query["models"] = ",".join(kept + picked)
        query["pins"] = f"{query.get('initial_pins', '')},{query.get('pins', '')}".strip(",")

    def clean(self) -> None:
        super().clean()
        for row in self.rows:
            row.clean()
        if self.row_count > MAX_ROW_COUNT:
            message = f"A budget takes at most {MAX_ROW_COUNT} rows, and this has {self.row_count}."
            self.add_error(None, message)
        self.judge_quote = self.find_quote("judge_")
        self.quotes = self._find_quotes(self._find_models())

    def _find_models(self) -> list[PricedModel]:
        if "models" in self.errors:
            return []
        slugs = _split_list(self.cleaned_data["models"])
        self.set_derived_value("models", ",".join(slugs))
        if unknown := [slug for slug in slugs if slug not in self.prices.models]:
            self.add_error("models", f"No model is named “{unknown[0][:80]}” here.")
        elif len(slugs) > MAX_MODEL_COUNT:
            message = f"A budget takes at most {MAX_MODEL_COUNT} models, and this has {len(slugs)}."
            self.add_error("models", message)
        elif not slugs:
            self.add_error("models", "Choose at least one model.")
        return [] if "models" in self.errors else [self.prices.models[slug] for slug in slugs]

    def _find_quotes(self, models: list[PricedModel]) -> list[Quote]:
        if not models or self.get_first_error("on", "pins"):
            return []
        pins = _split_list(self.cleaned_data["pins"])[: 4 * MAX_MODEL_COUNT]
        try:
            quotes = find_pinned_quotes(self.prices, models, self.cleaned_data["on"], pins)
        except UnknownPinError:
            self.add_error("pins", UNKNOWN_PIN_MESSAGE)
            return []
        self.set_derived_value("pins", ",".join(quote.pin for quote in quotes))
        return quotes

    @property
    def error(self) -> str | None:
        for row in self.rows:
            if row.error:
                return f"{row.name}: {row.error}"
        return " ".join(map(str, self.non_field_errors())) or self.get_first_error(*self.fields)

    @property
    def inputs(self) -> BudgetInputs | None:
        if self.errors:
            return None
        return BudgetInputs(
            rows=[row.build_inputs() for row in self.rows],
            quotes=self.quotes,
            judge_quote=self.judge_quote,
            repeat_count=self.cleaned_data["repeat_count"],
            contingency=self.cleaned_data["contingency"] / 100,
            limits=self.rate_limits.limits,
        )

    @property
    def model_slugs(self) -> list[str]:
        return _split_list(self.params.get("models", ""))

    @cached_property
    def placeholders(self) -> dict[str, str]:
        placeholders = {
            row.prefix + name: text for row in self.rows for name, text in ROW_PLACEHOLDERS.items()
        }
        hit_percent = format_decimal(DEFAULT_HIT_PERCENT)
        return placeholders | {"on": get_today().isoformat(), "cache_hit": hit_percent}


def _split_list(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.lower().split(",")))))
