"""The first rows of a table, with a menu for each column role."""

from dataclasses import dataclass

from calculator.forms.upload import DETECT, ColumnField, UploadForm
from calculator.presentation.formatting import shorten
from calculator.readers import AmbiguousTableError, TablePreview

MAX_LABEL_LENGTH = 60


@dataclass(frozen=True)
class RoleMenu:
    name: str
    field: ColumnField
    selected: str | None


@dataclass(frozen=True)
class ColumnPicker:
    question: str
    file_count: int
    columns: list[tuple[str, str, str]]  # each one's name, label and detected role
    preview: TablePreview
    menus: list[RoleMenu]
    detect_value: str = DETECT


def build_column_picker(form: UploadForm, error: AmbiguousTableError) -> ColumnPicker:
    preview = error.preview
    return ColumnPicker(
        question=error.args[0],
        file_count=len(form.uploads),
        columns=[
            (name, shorten(name, MAX_LABEL_LENGTH), preview.roles.get(name, ""))
            for name in preview.columns
        ],
        preview=preview,
        menus=[
            RoleMenu(name, field, getattr(preview.suggested_mapping, name))
            for name, field in form.fields.items()
            if isinstance(field, ColumnField)
        ],
    )
