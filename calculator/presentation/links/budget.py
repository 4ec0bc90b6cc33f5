"""Links from a budget."""

from calculator.forms.budget import BudgetForm, RowSubform
from calculator.forms.calculator import CalculatorForm
from calculator.forms.query import build_url, encode_param


def build_cell_links(form: BudgetForm, row: RowSubform) -> list[str]:
    """The calculator on this row, for each model."""
    params = row.get_params() | row.preset.get_params() | form.rate_limits.get_params()
    params.pop("name", None)
    names = ["batch", "cache", "cache_hit", "on"]
    if row.judge.is_enabled:
        params |= {f"judge_{name}": text for name, text in row.judge.get_params().items()}
        names += ["judge_model", "judge_pin"]
    url = build_url(CalculatorForm.route, params | {name: form.params.get(name) for name in names})
    return [
        f"{url}&{encode_param('model', each.model.slug)}&pin={each.pin}" for each in form.quotes
    ]


def build_edited_link(form: BudgetForm) -> str | None:
    """The budget after its Add or Remove button, if one was pressed."""
    query = form.query_params
    if prefix := query.get("remove"):
        return form.build_link(**{name: None for name in form.params if name.startswith(prefix)})
    if "add" not in query:
        return None
    prefix = f"r{form.rows[-1].number + 1}_"
    slug = query.get("new_benchmark")
    row = {f"{prefix}benchmark": slug} if slug else {f"{prefix}n": 1}
    return f"{form.build_link(**row, go=1)}#{prefix}name"
