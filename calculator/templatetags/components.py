"""Inputs, notices and table rows. They are built here, which is quicker than a template each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby

import msgspec
from django import forms, template
from django.utils.safestring import SafeString

from calculator.forms.calculator import CalculatorForm
from calculator.forms.cost import NO_MODEL, PricedForm
from calculator.forms.query import FlagField, QueryForm
from calculator.models import Benchmark
from calculator.presentation.notices import Notice
from pricing.lookup import PriceList

register = template.Library()

NO_MODEL_LABEL = "None: type the rates"
MAX_UNLISTED_LABEL_LENGTH = 60
CELL_SEPARATOR, ROW_SEPARATOR = "\ud800", "\ud801"  # lone surrogates, which no valid text holds


@register.simple_tag(name="fields")
def render_fields(form: QueryForm, *names: str, prefix: str = "") -> SafeString:
    return SafeString("".join(_render_field(form, prefix + name) for name in names))


@register.simple_tag(name="select")
def render_select(
    form: QueryForm, name: str, choices: Iterable[str | tuple[str, str]]
) -> SafeString:
    pairs = ((each, each) if isinstance(each, str) else each for each in choices)
    options = "".join(_render_option(*pair) for pair in pairs)
    return _render_menu(form, name, options, form.params.get(name, ""))


@register.simple_tag(name="model_select")
def render_model_select(
    form: PricedForm, prefix: str = "", empty_label: str = NO_MODEL_LABEL
) -> SafeString:
    """A menu of models, with the pin of the chosen one's price."""
    name = f"{prefix}model"
    options = _render_option("", empty_label)
    if prefix and f"{prefix}input_rate" in form.fields:
        options += _render_option(NO_MODEL, NO_MODEL_LABEL)
    options += _render_model_options(form.prices)
    slug = form.params.get(name, "")
    if (model := form.prices.models.get(slug)) and model.hidden:
        options += _render_option(slug, f"{model.qualified_name}, retired")
    return _render_menu(form, name, options, slug) + render_hidden_input(form, f"{prefix}pin")


@register.simple_tag(name="benchmark_select")
def render_benchmark_select(form: CalculatorForm) -> SafeString:
    options = _render_option("", "None: type the figures") + render_benchmark_options()
    slug = form.params.get("benchmark") or form.params.get("preset", "")
    return _render_menu(form, "benchmark", options, slug) + render_hidden_input(form, "preset")


@register.simple_tag(name="benchmark_options")
def render_benchmark_options() -> SafeString:
    presets = Benchmark.objects.values_list("slug", "name")
    return SafeString("".join(_render_option(*preset) for preset in presets))


@register.simple_tag(name="hidden_input")
def render_hidden_input(form: QueryForm, name: str) -> SafeString:
    value = escape(form.params.get(name, ""))
    return SafeString(
        f'<input type="hidden" id="{name}" name="{name}" value="{value}">{render_error(form, name)}'
    )


@register.simple_tag(name="open_if_set")
def render_open_attribute(form: QueryForm, *names: str, prefix: str = "") -> str:
    """For a <details>: an input that is in use, or invalid, is never folded away."""
    is_set = (form.params.get(prefix + name) or prefix + name in form.errors for name in names)
    return " open" if any(is_set) else ""


@register.simple_tag(name="error")
def render_error(form: forms.Form, name: str) -> SafeString:
    message = escape(" ".join(map(str, form.errors.get(name, ()))))
    return SafeString(f'<p class="error" id="{name}-error">{message}</p>')


@register.simple_tag(name="notices")
def render_notices(notices: Iterable[Notice | str]) -> SafeString:
    return SafeString("".join(map(_render_notice, notices)))


@register.simple_tag(name="link")
def build_link(form: QueryForm, **changes: object) -> str:
    return form.build_link(**changes)


@register.simple_tag(name="state")
def render_state(form: QueryForm, title: str) -> SafeString:
    """What page.js copies to the address bar and to the form, whose inputs are never swapped."""
    state = {
        "errors": {name: " ".join(map(str, each)) for name, each in form.errors.items()},
        "placeholders": form.placeholders,
        "unused": form.hidden_field_names,
        "menus": form.dynamic_choices,
        "rewritten": form.rewritten_names,
        "values": form.params,
    }
    # In single quotes, so that JSON's double ones need no escaping.
    text = escape(msgspec.json.encode(state).decode(), quote=False).replace("'", "&#39;")
    return SafeString(
        f'<div id="state" hidden data-link="{escape(form.link)}" data-title="{escape(title)}" '
        f"data-form='{text}'></div>"
    )


@register.filter("rows")
def render_rows(rows: Iterable[Sequence[str]]) -> SafeString:
    """Escapes the whole table in one call."""
    text = escape(ROW_SEPARATOR.join(map(CELL_SEPARATOR.join, rows)), quote=False)
    html = text.replace(CELL_SEPARATOR, "</td><td>").replace(ROW_SEPARATOR, "</td></tr><tr><td>")
    return SafeString(html and f"<tr><td>{html}</td></tr>")


def _render_notice(notice: Notice | str) -> str:
    if isinstance(notice, str):
        notice = Notice(notice)
    style = f"notice{' warning' * notice.is_warning}{' urgent' * notice.is_urgent}"
    anchor = notice.link and f' <a href="{escape(notice.link)}">{escape(notice.link_label)}</a>'
    return f'<p class="{style}">{escape(notice.text)}{anchor}</p>'


def _render_field(form: QueryForm, name: str) -> str:
    field = form.fields[name]
    if isinstance(field, forms.ChoiceField):
        return render_select(form, name, field.choices)  # type: ignore[arg-type]
    label, error = _render_label(form, name), render_error(form, name)
    hidden, attributes = _render_hidden_attribute(form, name), _render_attributes(form, name)
    if isinstance(field, FlagField):
        checked = " checked" if form.cleaned_data.get(name) else ""
        checkbox = f'<input type="checkbox" {attributes} value="{field.value}"{checked}>'
        return f'<div class="check"{hidden}>{checkbox}{label}{error}</div>'
    typed = form.data[name]
    value = escape("" if typed is None else str(field.prepare_value(typed)))
    text_input = (
        f'<input {attributes} value="{value}" inputmode="{getattr(field, "inputmode", "text")}" '
        f'placeholder="{escape(form.placeholders.get(name, ""))}">'
    )
    return f'<div class="field"{hidden}>{label}{text_input}{error}</div>'


def _render_menu(form: QueryForm, name: str, options: str, value: str) -> SafeString:
    start_tag = f'<option value="{escape(value)}"'
    if start_tag not in options:  # what a link asks for stays on show, even if it is invalid
        options += _render_option(value, value[:MAX_UNLISTED_LABEL_LENGTH])
    options = options.replace(start_tag, f"{start_tag} selected", 1)
    return SafeString(
        f'<div class="field wide"{_render_hidden_attribute(form, name)}>{_render_label(form, name)}'
        f"<select {_render_attributes(form, name)}>{options}</select>"
        f"{render_error(form, name)}</div>"
    )


@lru_cache(maxsize=1)
def _render_model_options(prices: PriceList) -> str:
    """A closed menu hides the provider's heading, so namesakes name their provider."""
    name_counts = Counter(model.name for model in prices.visible_models)
    groups = []
    for provider, models in groupby(prices.visible_models, key=lambda model: model.provider):
        options = "".join(
            _render_option(
                each.slug, each.qualified_name if name_counts[each.name] > 1 else each.name
            )
            for each in models
        )
        groups.append(f'<optgroup label="{escape(provider)}">{options}</optgroup>')
    return "".join(groups)


def _render_option(value: str, label: str) -> str:
    return f'<option value="{escape(value)}">{escape(label)}</option>'


def _render_label(form: QueryForm, name: str) -> str:
    field = form.fields[name]
    hint = f" <small>{escape(str(field.help_text))}</small>" if field.help_text else ""
    return f'<label for="{name}">{escape(str(field.label))}{hint}</label>'


def _render_hidden_attribute(form: QueryForm, name: str) -> str:
    return " hidden" if name in form.hidden_field_names else ""


def _render_attributes(form: QueryForm, name: str) -> str:
    invalid = ' aria-invalid="true"' if name in form.errors else ""
    return f'id="{name}" name="{name}" aria-describedby="{name}-error"{invalid}'
