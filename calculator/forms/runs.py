"""Fields that name saved runs and say how to score them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django import forms

from calculator.analysis import options as scoring
from calculator.analysis.options import InvalidOptionError, ScoringOptions
from calculator.forms.query import FlagField, QueryForm
from calculator.models import Run, Series
from calculator.readers import limits
from calculator.stats.estimator import Metric
from pricing.fields import NumberField, StrictIntegerField

MAX_K = limits.MAX_SAMPLES
MAX_THRESHOLD = 10**9
METRIC_LABELS = {
    Metric.PASS_AT_K: "pass@k: any of k passes",
    Metric.PASS_ALL_K: "pass^k: all k pass",
    Metric.MEAN: "Mean score",
    Metric.MAJORITY: "maj@k: majority vote of k",
}
UNKNOWN_RUN = "No run has that id or link. It may have been deleted."


def extract_run_id(text: str) -> str:
    """Return the id in a run's link, or `text` as it is."""
    return match[1] if (match := re.search(r"/runs/(\w+)", text)) else text


def build_series_field(label: str = "Series") -> forms.CharField:
    return forms.CharField(label=label, required=False, strip=False)


def build_scope_field() -> FlagField:
    return FlagField("The claim is about", value="fixed", off="general")


class RunField(forms.CharField):
    """A run's id or link."""

    def clean(self, value: Any) -> Run | None:
        text = super().clean(value)
        run = Run.objects.filter(pk=extract_run_id(text)).first() if text else None
        if text and not run:
            raise forms.ValidationError(UNKNOWN_RUN)
        return run

    def prepare_value(self, value: Any) -> Any:
        return value.pk if isinstance(value, Run) else value


class SeriesForm(QueryForm):
    """A form that names saved series."""

    scope_choices = [("", "Items like these"), ("fixed", "These exact items")]

    def find_series(self, run: Run, field: str) -> Series | None:
        """Return the series that `field` names. None means that it is empty or has an error."""
        name = self.cleaned_data.get(field)
        series = next((each for each in run.all_series if each.name == name), None)
        # A submitted form may still hold a series of the run that was chosen before.
        if name and not series and not self.is_form_submission:
            names = ", ".join(run.series_names[:10]) + ("…" if len(run.series_names) > 10 else "")
            self.add_error(field, f"This run has no series of that name. It has: {names}")
        return series

    def choose_series(self, run: Run | None, field: str) -> Series | None:
        """Return the series that `field` names, or by default the run's first."""
        if not run:
            return None
        series = self.find_series(run, field) or run.all_series[0]
        if field in self.errors:
            return None
        self.set_derived_value(field, series.name)
        return series

    def parse_options(self) -> ScoringOptions:
        data = self.cleaned_data
        return ScoringOptions(
            metric=data.get("metric"),
            threshold=None if data.get("threshold") is None else float(data["threshold"]),
            exclude_errors=bool(data.get("errors")),
            cluster=data.get("cluster") if "cluster" in self.explicit_params else None,
            group_by=data.get("group_by", ""),
        )

    @contextmanager
    def capture_option_errors(self) -> Iterator[None]:
        """Show at its field an option that the data turns out not to support."""
        try:
            yield
        except InvalidOptionError as error:
            self.add_error(error.name, str(error))


# Declared here, because a form has an `errors` attribute of its own.
SeriesForm.declared_fields["errors"] = FlagField("Leave out errored samples", "exclude", "include")


class ScoringForm(SeriesForm):
    k: forms.Field = StrictIntegerField(1, MAX_K, label="k", help_text="tries allowed", initial=1)
    metric = forms.TypedChoiceField(
        label="Metric",
        choices=METRIC_LABELS,
        coerce=Metric,
        required=False,
        empty_value=None,
        error_messages={"invalid_choice": f"Use one of: {', '.join(Metric)}."},
    )
    threshold = NumberField(
        -MAX_THRESHOLD,
        MAX_THRESHOLD,
        label="Threshold",
        help_text="the lowest score that passes",
        required=False,
    )
    cluster = forms.CharField(label="Items were drawn together by", required=False, strip=False)

    selected_series: Sequence[Series] = ()
    options = ScoringOptions()

    def __init__(self, query: Mapping[str, Any]) -> None:
        self.is_from_page = "default_metric" in query
        # The page sends every menu, and one that is still at its default was not chosen.
        super().__init__({n: query[n] for n in query if query[n] != query.get(f"default_{n}")})

    def select_series(self, selected_series: Sequence[Series]) -> None:
        """Parse the options, then spell out in the link the defaults that these series imply."""
        for name in ("group_by", "cluster"):
            grouping = self.cleaned_data.get(name)
            is_stale = grouping and grouping not in scoring.list_groupings(selected_series)
            if is_stale and self.is_from_page:  # it belonged to the series chosen before
                self.set_derived_value(name, "")
                del self.explicit_params[name]
        self.selected_series, self.options = selected_series, self.parse_options()
        if "metric" in self.cleaned_data:
            self.set_derived_value("metric", scoring.choose_metric(selected_series, self.options))
        if "cluster" in self.cleaned_data:
            self.set_derived_value("cluster", scoring.choose_cluster(selected_series, self.options))

    @cached_property
    def default_params(self) -> dict[str, str]:
        return {
            "metric": scoring.choose_metric(self.selected_series, ScoringOptions()),
            "cluster": scoring.choose_cluster(self.selected_series, ScoringOptions()),
        }

    def get_chosen_params(self, *names: str) -> dict[str, str]:
        """Omit the defaults that the link spells out, because other series have their own."""
        params = {name: self.params[name] for name in names if name in self.params}
        return {
            name: text for name, text in params.items() if text != self.default_params.get(name)
        }

    @property
    def input_error(self) -> str | None:
        """Why the page has no figures."""
        return self.get_first_error(*self.fields)

    @cached_property
    def params(self) -> dict[str, str]:
        params = super().params
        if any(series.metadata.default_cluster for series in self.selected_series):
            params.setdefault("cluster", "")  # left out, it would come back as the default
        return params

    @cached_property
    def metric_choices(self) -> list[tuple[str, str]]:
        offered = {metric for s in self.selected_series for metric in scoring.list_metrics(s)}
        offered.add(self.cleaned_data.get("metric") or Metric.PASS_AT_K)
        return [(metric, label) for metric, label in METRIC_LABELS.items() if metric in offered]

    @property
    def group_choices(self) -> list[str | tuple[str, str]]:
        return [("", "Nothing"), *scoring.list_groupings(self.selected_series)]

    @property
    def dynamic_choices(self) -> dict[str, Sequence[str | tuple[str, str]]]:
        groups = self.group_choices
        return {"metric": self.metric_choices, "group_by": groups, "cluster": groups}

    @property
    def placeholders(self) -> dict[str, str]:
        defaults = {series.metadata.pass_threshold for series in self.selected_series}
        default = defaults.pop() if len(defaults) == 1 else None
        return {"threshold": "" if default is None else f"{default:.4g}"}

    @property
    def applicable_fields(self) -> dict[str, bool]:
        """Whether each optional field can change anything on the selected series."""
        selected = self.selected_series
        has_repeats = any(series.sample_count > series.item_count for series in selected)
        is_graded = any(series.is_graded for series in selected)
        has_groupings = bool(scoring.list_groupings(selected))
        is_mean = self.cleaned_data.get("metric") is Metric.MEAN
        return {
            "k": has_repeats and not is_mean,
            "b_k": has_repeats and not is_mean,
            "scope": has_repeats,
            "metric": has_repeats or is_graded,
            "threshold": is_graded and not is_mean,
            "group_by": has_groupings,
            "cluster": has_groupings,
            "errors": any(series.error_count for series in selected),
            "same_items": False,  # a warning's link sets these two
            "same_scorer": False,
        }

    @cached_property
    def hidden_field_names(self) -> list[str]:
        default_texts = {"k": "1", "metric": Metric.PASS_AT_K}
        return [
            name
            for name, is_applicable in self.applicable_fields.items()
            if not is_applicable
            and name not in self.errors
            and self.params.get(name) in (None, default_texts.get(name))
        ]
