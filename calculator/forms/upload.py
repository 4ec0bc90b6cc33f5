"""The files or text of an upload, the options for reading them, and a run's name."""

import hashlib
import re
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from calculator import readers
from calculator.forms.example import EXAMPLE_NAME, generate_example_table
from calculator.forms.query import FlagField
from calculator.models import Run
from calculator.readers import ColumnMapping, ReadOptions, limits
from calculator.series import ParsedRun, Scale
from pricing.fields import StrictIntegerField

DETECT = "(detect)"  # a menu cannot omit its field, so this value stands for an absent one
RUN_ID_LENGTH = 24
# What human-eval and compression append to a file's name.
APPENDED_SUFFIXES = re.compile(r"(?<=.)(\.jsonl_results\.jsonl)?(\.gz|\.zst)?$")


class ColumnField(forms.CharField):
    """A column's name. Empty means no column, and absent leaves the role to detection."""

    def __init__(self, label: str, help_text: str, empty_label: str = "None") -> None:
        super().__init__(label=label, help_text=help_text, required=False, strip=False)
        self.empty_label = empty_label

    def to_python(self, value: Any) -> str | None:
        return None if value in (None, DETECT) else str(value)


class ColumnListField(forms.Field):
    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, value or ())))


class ScaleField(forms.CharField):
    number_pattern = r"([-+]?[0-9]{1,9}(?:\.[0-9]{1,9})?)"
    pattern = re.compile(rf"{number_pattern}\s*(?:-|–|to|\.\.)\s*{number_pattern}")

    def clean(self, value: Any) -> Scale | None:
        if not (text := super().clean(value)):
            return None
        match = self.pattern.fullmatch(text.lower().replace("−", "-"))
        if not match or float(match[1]) >= float(match[2]):
            raise forms.ValidationError(
                "Enter the lowest possible score and then the highest, such as 1-5 or -1 to 1."
            )
        return Scale(float(match[1]), float(match[2]))


class OptionalFlagField(FlagField):
    """None when it is absent or empty."""

    def to_python(self, value: Any) -> Any:
        return super().to_python(value) if value else None


class UploadForm(forms.Form):
    file = forms.Field(required=False)
    text = forms.CharField(required=False, strip=False)
    name = forms.CharField(help_text="optional", required=False, max_length=200)
    listed = FlagField("List it for the team")
    example = FlagField("Use the example")
    nonce = forms.CharField(required=False)

    result_column = ColumnListField(required=False)
    id_column = ColumnField("Item", "the question or task", "None: each row is an item")
    series_column = ColumnField("Model", "each value is scored apart", "None: one model")
    group_column = ColumnField("Group", "such as the subject")
    n_column = ColumnField("Samples", "n, if the result counts passes")
    attempt_column = ColumnField("Attempt", "the trial or seed")
    answer_column = ColumnField("Answer", "the model’s, for majority votes")
    reference_column = ColumnField("Reference", "if the result is a prediction, to match it")
    n = StrictIntegerField(
        1,
        limits.MAX_SAMPLES,
        label="n",
        help_text="samples of each item, for bare pass counts",
        required=False,
    )
    pass_value = forms.CharField(
        help_text="the result that means a pass", required=False, empty_value=None
    )
    scale = ScaleField(help_text="of graded scores, such as 1-5", required=False)
    merge = OptionalFlagField("Pool the files")
    review_columns = FlagField("Show the columns first")

    @property
    def uploads(self) -> list[UploadedFile[bytes]]:
        return self.files.getlist("file")

    def clean(self) -> None:
        data = self.cleaned_data
        if data.get("example"):
            data |= {"text": generate_example_table(), "name": EXAMPLE_NAME}
        elif self.uploads and data.get("text", "").strip():
            self.add_error("file", "There are both files and pasted text. Remove one or the other.")
        elif not self.uploads and "text" in data and not data["text"].strip():
            self.add_error("file", "Choose a result file, or paste results.")

    @property
    def options(self) -> ReadOptions:
        data = self.cleaned_data
        mapping = ColumnMapping(
            id_column=data["id_column"],
            result_columns=data["result_column"],
            n_column=data["n_column"],
            series_column=data["series_column"],
            attempt_column=data["attempt_column"],
            group_column=data["group_column"],
            answer_column=data["answer_column"],
            reference_column=data["reference_column"],
        )
        return ReadOptions(
            mapping=mapping,
            n=data["n"],
            pass_value=data["pass_value"],
            scale=data["scale"],
            merge=data["merge"],
            review_columns=data["review_columns"],
        )

    def parse_run(self) -> ParsedRun:
        if not self.uploads:
            return readers.parse_pasted_text(self.cleaned_data["text"], self.options)
        files: list[Any] = [(upload.name, upload.file) for upload in self.uploads]
        return readers.parse_files(files, self.options)

    @property
    def run_name(self) -> str:
        first, *others = [str(upload.name) for upload in self.uploads] or ["Pasted results"]
        default = APPENDED_SUFFIXES.sub("", first)[:150]
        default += f" and {len(others)} more" if others else ""
        return " ".join(self.cleaned_data["name"].split()) or default

    def derive_run_id(self, browser: str) -> str:
        """Return an id that only a repeat of this submission from `browser` shares."""
        fields = {name: value for name, value in self.cleaned_data.items() if name != "file"}
        digest = hashlib.sha256(repr((browser, fields)).encode())
        for upload in self.uploads:
            digest.update(repr((upload.name, upload.size)).encode())
            for chunk in upload.chunks():
                digest.update(chunk)
        return digest.hexdigest()[:RUN_ID_LENGTH]


class RenameForm(forms.ModelForm[Run]):
    class Meta:
        model = Run
        fields = ["name"]
