"""Filling a workload's inputs from a benchmark preset."""

from decimal import Decimal

from django import forms

from calculator.forms.query import QueryForm, Subform
from calculator.models import Benchmark
from pricing.numbers import NumberKind, serialize_number

UNKNOWN_BENCHMARK_MESSAGE = "No benchmark preset has that name here. Choose one from the list."
PRESET_FIELDS: dict[str, forms.Field] = {
    "benchmark": forms.CharField(label="Benchmark", required=False, max_length=80),
    "preset": forms.CharField(label="Preset in use", required=False, max_length=80),
}


def load_presets(form: QueryForm) -> dict[str, Benchmark]:
    """The presets that the query names, under any prefix."""
    slugs = {
        slug.strip().lower()
        for name, slug in form.query_params.items()
        if slug and name.endswith(tuple(PRESET_FIELDS)) and "\0" not in slug
    }
    return Benchmark.objects.in_bulk(slugs, field_name="slug") if slugs else {}


class PresetSubform(Subform):
    """`benchmark` fills the inputs that are left out. Links carry `preset`, which fills none.

    A form sends both, and every input: there, a `benchmark` other than `preset` is a new choice,
    and replaces the inputs.
    """

    def __init__(self, form: QueryForm, prefix: str, presets: dict[str, Benchmark]) -> None:
        super().__init__(form, prefix, PRESET_FIELDS)
        query = form.query_params
        self.slug = (
            query.get(f"{prefix}benchmark", query.get(f"{prefix}preset", "")).strip().lower()
        )
        self.benchmark = presets.get(self.slug)
        previous_slug = query.get(f"{prefix}preset")
        self.is_new_choice = self.slug != previous_slug and f"{prefix}benchmark" in query
        if self.benchmark and self.is_new_choice:
            self._fill_inputs(self.benchmark, replaces_inputs=previous_slug is not None)

    def _fill_inputs(self, benchmark: Benchmark, replaces_inputs: bool) -> None:
        for name, value in benchmark.get_input_values().items():
            text = "" if value is None else serialize_number(Decimal(value), NumberKind.COUNT)
            self.form.defaults[self.prefix + name] = text
            if replaces_inputs:
                self.form.query_params.pop(self.prefix + name, None)
                self.form.rewritten_names.append(self.prefix + name)

    def clean(self) -> None:
        if self.get_first_error("benchmark", "preset"):
            return
        # A link whose preset has been deleted keeps its figures.
        self.set_derived_value("preset", self.benchmark.slug if self.benchmark else "")
        if self.slug and self.is_new_choice and not self.benchmark:
            self.add_error("benchmark", UNKNOWN_BENCHMARK_MESSAGE)
        else:
            self.set_derived_value("benchmark", "")
