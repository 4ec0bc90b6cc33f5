import re
from typing import Any

from django import forms

from calculator.analysis.ranking import RankingInputs, choose_entries, list_scorers
from calculator.forms.query import FlagField
from calculator.forms.runs import ScoringForm, build_scope_field, extract_run_id
from calculator.models import Run

MAX_RUN_COUNT = 200


class RunListField(forms.CharField):
    """Runs' ids or links, separated by commas or white space."""

    default_error_messages = {"required": "Choose the runs to rank."}

    def clean(self, value: Any) -> list[Run]:
        # A link's own query can hold commas, as in k=1,5.
        text = re.sub(r"\?.*?(?=\s|,https?:|,/|,\w{24}\b|$)", "", super().clean(value))
        ids = list(dict.fromkeys(map(extract_run_id, re.findall(r"[^\s,;]+", text))))
        if not ids:
            raise forms.ValidationError(self.error_messages["required"], "required")
        if len(ids) > MAX_RUN_COUNT:
            raise forms.ValidationError(f"Choose at most {MAX_RUN_COUNT} runs.")
        runs = Run.objects.defer("files", "notes").prefetch_related("series").in_bulk(ids)
        if unknown_ids := [run_id[:40] for run_id in ids if run_id not in runs]:
            message = f"No run has the id “{unknown_ids[0]}”. It may have been deleted."
            raise forms.ValidationError(message)
        return [runs[run_id] for run_id in ids]

    def prepare_value(self, value: Any) -> Any:
        return ",".join(run.pk for run in value) if isinstance(value, list) else value


class RankForm(ScoringForm):
    route = "rank"
    field_order = ["runs", "scorer", "k"]

    runs = RunListField(label="Runs")
    scorer = forms.CharField(label="Scorer", required=False, strip=False)
    scope = build_scope_field()
    same_items = FlagField("The tasks hold the same items, in the same order")

    def clean(self) -> None:
        if self.get_first_error("runs", "scorer"):
            return
        with self.capture_option_errors():
            entries = choose_entries(self.chosen_runs, self.cleaned_data["scorer"])
            self.set_derived_value("scorer", self.cleaned_data["scorer"] or entries[0].scorer)
            self.select_series(entries)

    @property
    def chosen_runs(self) -> list[Run]:
        return list(self.cleaned_data.get("runs", ()))

    @property
    def scorer_choices(self) -> list[str]:
        return list_scorers(self.chosen_runs)

    @property
    def inputs(self) -> RankingInputs:
        data = self.cleaned_data
        return RankingInputs(
            entries=list(self.selected_series),
            options=self.options,
            k=data["k"],
            is_fixed_scope=data["scope"],
            has_same_items=data["same_items"],
        )
