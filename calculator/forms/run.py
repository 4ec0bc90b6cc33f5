import re
from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

from calculator.analysis.judge_correction import JudgeChecks, LabelSource
from calculator.forms.runs import MAX_K, ScoringForm, build_series_field
from calculator.models import Run, Series
from calculator.stats.judge import ConfusionMatrix
from pricing.fields import StrictIntegerField

MAX_K_COUNT = 50
MAX_CHECK_COUNT = 10**9
JUDGE_COUNT_FIELDS = ("judge_tp", "judge_fp", "judge_tn", "judge_fn")
JUDGE_FIELDS = (*JUDGE_COUNT_FIELDS, "label_source")


class KListField(forms.Field):
    default_error_messages = {"required": "Enter a k, or several, such as 1, 5, 10."}

    def to_python(self, value: Any) -> list[int]:
        parts = re.findall(r"[^\s,;]+", str(value or ""))
        if len(parts) > MAX_K_COUNT:
            raise forms.ValidationError(f"Enter at most {MAX_K_COUNT} values of k.")
        if any(re.fullmatch(r"0[0-9]{2}", part) for part in parts):
            raise forms.ValidationError("Commas separate values of k here, so write 1,000 as 1000.")
        return list(dict.fromkeys(map(StrictIntegerField(1, MAX_K).clean, parts)))

    def prepare_value(self, value: Any) -> Any:
        return ",".join(map(str, value)) if isinstance(value, list) else value


def _build_count_field(label: str) -> StrictIntegerField:
    return StrictIntegerField(0, MAX_CHECK_COUNT, label=label, required=False)


class RunForm(ScoringForm):
    route = "run"
    field_order = ["series", "k"]

    series = build_series_field()
    k = KListField(label="k", help_text="one or several: 1, 5, 10", initial="1")
    group_by = forms.CharField(label="Break down by", required=False, strip=False)
    judge_tp = _build_count_field("Judge passed, truly a pass")
    judge_fp = _build_count_field("Judge passed, truly a fail")
    judge_tn = _build_count_field("Judge failed, truly a fail")
    judge_fn = _build_count_field("Judge failed, truly a pass")
    label_source = forms.ChoiceField(
        label="How were they chosen?",
        choices={
            "": "Choose…",
            LabelSource.RUN: "At random from this run",
            LabelSource.CALIBRATION: "A separate calibration set",
        },
        required=False,
        error_messages={"invalid_choice": "Use run or calibration."},
    )

    judge_checks: JudgeChecks | None = None

    def __init__(self, query: Mapping[str, Any], run: Run) -> None:
        self.run, self.route_args = run, (run.id,)
        super().__init__(query)

    def clean(self) -> None:
        if series := self.choose_series(self.run, "series"):
            self.select_series([series])
        data = self.cleaned_data
        empty_names = [name for name in JUDGE_COUNT_FIELDS if name in data and data[name] is None]
        if len(empty_names) == len(JUDGE_COUNT_FIELDS):
            return
        if empty_names:  # one message at a time, since the fields are being filled in
            label = self.fields[empty_names[0]].label
            self.add_error(empty_names[0], f"Enter a count for “{label}”, or 0.")
        elif data.get("label_source") == "":
            self.add_error("label_source", "Say how they were chosen: the formula depends on it.")
        if not self.get_first_error(*JUDGE_FIELDS):
            matrix = ConfusionMatrix(*(data[name] for name in JUDGE_COUNT_FIELDS))
            self.judge_checks = JudgeChecks(matrix, LabelSource(data["label_source"]))

    @property
    def requested_series(self) -> Sequence[Series]:
        """The series that the JSON lists."""
        return self.selected_series if self.explicit_params.get("series") else self.run.all_series

    @property
    def input_error(self) -> str | None:
        """Half-entered checks of the judge must not hide the score."""
        return self.get_first_error(*(name for name in self.fields if name not in JUDGE_FIELDS))

    @property
    def applicable_fields(self) -> dict[str, bool]:
        # This page gives pass@k beside the mean, so k and the threshold apply to any metric.
        fields = super().applicable_fields
        has_partial_credit = any(series.has_partial_credit for series in self.selected_series)
        has_repeats = fields["scope"]
        return fields | {"threshold": has_partial_credit, "k": has_repeats}
