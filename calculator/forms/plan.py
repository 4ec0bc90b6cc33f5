from decimal import Decimal
from functools import cached_property

from django import forms

from calculator.analysis.plan import Pilot, PlanInputs
from calculator.forms.cost import CostForm, CostSubform
from calculator.forms.query import FractionField, PercentField
from calculator.forms.runs import (
    RunField,
    ScoringForm,
    SeriesForm,
    build_scope_field,
    build_series_field,
)
from calculator.forms.workload import RUN_DEFAULTS
from calculator.models import Series
from calculator.stats.assumptions import DEFAULT_CORRELATION, DEFAULT_SPREAD
from calculator.stats.planning import MAX_PLANNED_ITEMS, MAX_PLANNED_SAMPLES, Goal
from pricing.fields import DollarField, StrictIntegerField
from pricing.numbers import NumberKind

MAX_BUDGET = 10**12
PILOT_NAMES = ("pilot", "pilot_series", "threshold", "cluster", "errors", "k", "spread")
# An invalid budget removes only the designs that depend on it.
REQUIRED_NAMES = ("items", "gap", "scope", "pass_rate", "correlation", *PILOT_NAMES)


class PlanForm(CostForm, SeriesForm):
    route = "plan"

    items = StrictIntegerField(
        1, MAX_PLANNED_ITEMS, label="Items", help_text="available", initial=164
    )
    k = StrictIntegerField(1, MAX_PLANNED_SAMPLES, label="k", help_text="as in pass@k", initial=1)
    gap = PercentField(Decimal("0.001"), 100, label="Gap to detect", help_text="points", initial=10)
    budget = DollarField(
        0,
        MAX_BUDGET,
        NumberKind.AMOUNT,
        label="Budget",
        help_text="USD, both runs",
        initial=100,
        required=False,
    )
    scope = build_scope_field()
    pass_rate = PercentField(
        0, 100, label="Expected pass@1, %", help_text="of the weaker model", initial=50
    )
    spread = FractionField(
        label="Spread",
        help_text="0: items are equally hard. 1: each always passes or always fails.",
        initial=DEFAULT_SPREAD,
    )
    correlation = FractionField(
        label="Correlation",
        help_text="1: both models find the same items hard. 0: no relation.",
        initial=DEFAULT_CORRELATION,
    )
    pilot = RunField(label="Pilot run", required=False)
    pilot_series = build_series_field("Pilot’s series")
    threshold = ScoringForm.base_fields["threshold"]
    cluster = forms.CharField(label="Pilot’s clusters", required=False, strip=False)

    series: Series | None = None
    loaded_pilot: Pilot | None = None  # set by the view, to hide the fields that it replaces

    def add_subforms(self) -> None:
        super().add_subforms()
        self.cost_b = CostSubform(self, "b_", "B’s")

    def clean(self) -> None:
        super().clean()
        self.series = self.choose_series(self.cleaned_data.get("pilot"), "pilot_series")

    @property
    def input_error(self) -> str | None:
        return self.get_first_error(*REQUIRED_NAMES) or self.cost_error

    def build_inputs(self) -> PlanInputs | None:
        """None means that `input_error` has a message."""
        if self.input_error or not (self.costing and self.cost_b.costing):
            return None
        data = self.cleaned_data
        goal = Goal(
            item_count=data["items"],
            gap=float(data["gap"] / 100),
            budget=data.get("budget"),
            correlation=float(data["correlation"]),
            is_fixed_scope=data["scope"],
        )
        pass_rate, spread = float(data["pass_rate"] / 100), float(data["spread"])
        return PlanInputs(goal, data["k"], pass_rate, spread, self.costing, self.cost_b.costing)

    @cached_property
    def hidden_field_names(self) -> list[str]:
        series, pilot = self.series, self.loaded_pilot
        is_applicable = {
            "pass_rate": not pilot,
            "spread": not (pilot and pilot.has_spread),
            "correlation": not self.cleaned_data.get("scope"),
            "pilot_series": len(self.dynamic_choices["pilot_series"]) > 1,
            "threshold": series and (series.has_partial_credit or "threshold" in self.params),
            "errors": series and series.error_count > 0,
        }
        return [name for name, value in is_applicable.items() if not (value or name in self.errors)]

    @property
    def dynamic_choices(self) -> dict[str, list[str]]:
        run = self.series.run if self.series else self.cleaned_data.get("pilot")
        return {"pilot_series": run.series_names if run else []}

    @property
    def has_default_tokens(self) -> bool:
        return all(self.cleaned_data.get(name) == value for name, value in RUN_DEFAULTS.items())

    @property
    def has_custom_assumptions(self) -> bool:
        names = ("pass_rate", "spread", "correlation")
        is_changed = any(self.params[name] != str(self.fields[name].initial) for name in names)
        return is_changed or "pilot" in self.params or "threshold" in self.errors
