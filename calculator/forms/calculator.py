from calculator.analysis.calculator import CalculatorInputs
from calculator.forms.cost import MAX_ITEMS, CostForm
from calculator.forms.presets import PresetSubform, load_presets
from calculator.forms.workload import RateLimitsSubform
from calculator.stats.planning import MAX_PLANNED_SAMPLES
from pricing.fields import StrictIntegerField

UNBOUNDED = 10**12  # the message for c and k names n instead


def build_sample_count_field(initial: int) -> StrictIntegerField:
    return StrictIntegerField(
        1, MAX_PLANNED_SAMPLES, label="n", help_text="samples of each item", initial=initial
    )


def build_item_count_field() -> StrictIntegerField:
    return StrictIntegerField(
        1, MAX_ITEMS, label="Items", help_text="in the benchmark", initial=164
    )


SIZE_FIELDS = {
    "n": build_sample_count_field(initial=200),
    "c": StrictIntegerField(
        0, UNBOUNDED, label="c", help_text="of them passed", initial=37, required=False
    ),
    "k": StrictIntegerField(1, UNBOUNDED, label="k", help_text="tries allowed", initial=10),
    "items": build_item_count_field(),
}


class CalculatorForm(CostForm):
    route = "calculator"

    def add_subforms(self) -> None:
        self.fields |= SIZE_FIELDS  # declared fields would be deep-copied for each keystroke
        super().add_subforms()
        self.rate_limits = RateLimitsSubform(self)
        self.preset = PresetSubform(self, "", load_presets(self))

    @property
    def inputs(self) -> CalculatorInputs:
        n, c, k, item_count = map(self.cleaned_data.get, ("n", "c", "k", "items"))
        return CalculatorInputs(n, c, k, item_count, self.costing, self.rate_limits.limits)

    def clean(self) -> None:
        super().clean()
        self.preset.clean()
        self._derive_sample_counts()
        n = self.cleaned_data.get("n")
        for name in ("c", "k"):
            if not n or (self.cleaned_data.get(name) or 0) <= n:
                continue
            # Without JavaScript, the form sends back the example's c and k beside a new n.
            is_example = (
                self.is_form_submission and self.cleaned_data[name] == SIZE_FIELDS[name].initial
            )
            if name in self.explicit_params and not is_example and "n" not in self.rewritten_names:
                self.add_error(name, f"{name} can be at most n, which is {n}.")
            else:
                # Lowered to n, a c that went with another n would suggest a perfect item.
                self.set_derived_value(name, n if name == "k" else None)
                self.rewritten_names.append(name)

    def _derive_sample_counts(self) -> None:
        """A default never causes an error, and the example's c goes only with the example's n."""
        data, explicit = self.cleaned_data, self.explicit_params
        if "c" not in explicit and ("n" in explicit or "n" in self.defaults):
            self.set_derived_value("c", None)
        if "n" in data and "n" not in explicit and "n" not in self.rewritten_names:
            counts = (data.get(name) or 0 for name in ("c", "k") if name in explicit)
            self.set_derived_value("n", min(MAX_PLANNED_SAMPLES, max([data["n"], *counts])))
