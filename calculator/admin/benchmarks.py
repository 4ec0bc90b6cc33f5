from copy import copy
from typing import Any

from django import forms
from django.contrib import admin

from calculator.forms.query import build_url
from calculator.models.benchmarks import INPUT_NAMES, USAGE_NAMES, Benchmark
lazy from calculator.forms.calculator import CalculatorForm  # commands need not load SciPy

RANGE_NAMES = ("min_output_per_sample", "max_output_per_sample")


class BenchmarkForm(forms.ModelForm[Benchmark]):
    """It parses and checks the figures as the calculator does, so that every preset is valid."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        calculator_fields = CalculatorForm({}).fields
        for name in self.fields.keys() & INPUT_NAMES:
            field = copy(calculator_fields[name])
            field.initial = self.fields[name].initial
            self.fields[name] = field

    def clean_slug(self) -> str:
        return str(self.cleaned_data["slug"]).lower()

    def clean(self) -> None:
        super().clean()
        params = {name: self.data.get(name, "") for name in INPUT_NAMES}
        for name, errors in CalculatorForm(params).errors.items():
            if name not in self.errors:
                self.add_error(name, errors)
        data = self.cleaned_data
        if data.get("judge_calls"):
            for name in ("judge_prompt_tokens", "judge_output_tokens"):
                if name in data and data[name] is None:
                    self.add_error(name, "A judge with calls needs its token counts.")
        low, high = map(data.get, RANGE_NAMES)
        if (low is None) != (high is None) or (low and low > (high or 0)):
            self.add_error(RANGE_NAMES[1], "Give both ends of the range, least first, or neither.")


@admin.register(Benchmark)
class BenchmarkAdmin(admin.ModelAdmin[Benchmark]):
    form = BenchmarkForm
    list_display = ["name", "items", "n", "judge_role"]
    search_fields = ["name", "slug"]
    prepopulated_fields = {"slug": ["name"]}
    fieldsets = [
        (None, {"fields": ["name", "slug", "items", "n"]}),
        ("Mean tokens of one request", {"fields": USAGE_NAMES}),
        (
            "Judge or simulated user",
            {"fields": ["judge_role", *(f"judge_{name}" for name in USAGE_NAMES)]},
        ),
        (
            "Where the figures come from",
            {"fields": ["measured_on", "measured_without_reasoning", *RANGE_NAMES, "sources"]},
        ),
    ]

    def view_on_site(self, benchmark: Benchmark) -> str:
        return build_url(CalculatorForm.route, {"benchmark": benchmark.slug})
