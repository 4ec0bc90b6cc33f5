from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qs

from django import forms

from calculator.analysis.comparison import ComparisonInputs, choose_other_series, choose_series_pair
from calculator.forms.query import FlagField, PercentField
from calculator.forms.runs import (
    MAX_K,
    RunField,
    ScoringForm,
    build_scope_field,
    build_series_field,
)
from calculator.models import Run
from pricing.fields import StrictIntegerField

SIDES = ("a", "b")
REQUIRED_RUN = {"required": "Choose a run."}


class CompareForm(ScoringForm):
    route = "compare"
    field_order = ["a", "a_series", "b", "b_series", "k", "b_k"]

    a = RunField(label="Run A", error_messages=REQUIRED_RUN)
    b = RunField(label="Run B", error_messages=REQUIRED_RUN)
    a_series = build_series_field("A’s series")
    b_series = build_series_field("B’s series")
    b_k = StrictIntegerField(1, MAX_K, label="B’s k", help_text="if it differs", required=False)
    scope = build_scope_field()
    group_by = forms.CharField(label="Break down by", required=False, strip=False)
    max_drop = PercentField(
        0, 100, label="Largest drop allowed", help_text="points, for a release gate", required=False
    )
    same_items = FlagField("The two tasks hold the same items, in the same order")
    same_scorer = FlagField("The two scorers grade alike")

    def __init__(self, query: Mapping[str, Any]) -> None:
        query = {name: query[name] for name in query}
        for side in SIDES:
            # A pasted link wins over the menu above it, and brings its series.
            if link := query.get(f"{side}_link", "").strip():
                query |= {side: link, f"{side}_series": ""}
            series = parse_qs(query.get(side, "").partition("#")[0].partition("?")[2]).get("series")
            if series and not query.get(f"{side}_series"):
                query[f"{side}_series"] = series[-1]
        super().__init__(query)

    def clean(self) -> None:
        run_a, run_b = self.runs
        named = [
            self.find_series(run, f"{side}_series") if run else None
            for side, run in zip(SIDES, self.runs, strict=True)
        ]
        if not (run_a and run_b) or self.get_first_error("a_series", "b_series"):
            return
        has_two_ks = bool(self.cleaned_data.get("b_k"))
        a, b = choose_series_pair(run_a, run_b, *named, has_two_ks=has_two_ks)
        if self.is_form_submission and a == b:  # one run chosen for both means two of its series
            b = choose_other_series(a) or b
        self.set_derived_value("a_series", a.name)
        self.set_derived_value("b_series", b.name)
        self.select_series([a, b])

    def clear_required_run_errors(self) -> None:
        """On the page, a run that is not chosen yet is the next step, not a mistake."""
        for side in SIDES:
            if self.has_error(side, "required"):
                del self.errors[side]
                self.cleaned_data[side] = None

    @property
    def runs(self) -> list[Run | None]:
        return [self.cleaned_data.get(side) for side in SIDES]

    @property
    def inputs(self) -> ComparisonInputs:
        data, (a, b) = self.cleaned_data, self.selected_series
        return ComparisonInputs(
            a=a,
            b=b,
            options=self.options,
            k=data["k"],
            b_k=data["b_k"],
            is_fixed_scope=data["scope"],
            max_drop=None if data["max_drop"] is None else float(data["max_drop"] / 100),
            has_same_items=data["same_items"],
            has_same_scorer=data["same_scorer"],
        )
