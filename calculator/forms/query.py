"""The base of every form that is read from a query string, and written back as a link."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any
from urllib.parse import quote_plus

from django import forms
from django.urls import reverse

from pricing.fields import NumberField


def build_url(route: str, params: Mapping[str, object], *route_args: str) -> str:
    """Omit the `params` that are None. Unlike `reverse(query=…)`, it keeps / and , readable."""
    path = _reverse_path(route, route_args)
    pairs = [encode_param(name, str(value)) for name, value in params.items() if value is not None]
    return f"{path}?{'&'.join(pairs)}" if pairs else path


# Each keystroke builds several links, which share their paths and most of their parameters.
@lru_cache(maxsize=64)
def _reverse_path(route: str, route_args: tuple[str, ...]) -> str:
    return reverse(route, args=route_args)


@lru_cache(maxsize=512)
def encode_param(name: str, text: str) -> str:
    return f"{name}={quote_plus(text, safe='/,')}"


class QueryForm(forms.Form):
    """A parameter that is left out takes its field's `initial`."""

    route: str
    route_args: tuple[str, ...] = ()

    def __init__(self, query: Mapping[str, Any]) -> None:
        super().__init__({})
        self.is_form_submission = "go" in query  # rather than by a link, or by typing
        self.query_params = dict(query.items())
        self.defaults: dict[str, Any] = {}
        self.rewritten_names: list[str] = []  # inputs whose text the page's script replaces
        self.add_subforms()
        self.explicit_params = {
            name: value for name, value in self.query_params.items() if name in self.fields
        }
        initial = {name: field.initial for name, field in self.fields.items()}
        self.data = initial | self.defaults | self.explicit_params
        self.full_clean()

    def add_subforms(self) -> None:
        """Create each `Subform`. One may still change `query_params` and `defaults`."""

    def _clean_fields(self) -> None:
        # Django's own builds a BoundField for each field, which costs more than parsing it.
        for name, field in self.fields.items():
            text = self.data[name]
            if text in (None, "") and not field.required and isinstance(field, NumberField):
                self.cleaned_data[name] = None  # most inputs of a cost form
                continue
            try:
                self.cleaned_data[name] = field.clean(text)
                if clean_field := getattr(self, f"clean_{name}", None):
                    self.cleaned_data[name] = clean_field()
            except forms.ValidationError as error:
                self.add_error(name, error)

    def set_derived_value(self, name: str, value: object) -> None:
        """Give a field the value that follows from the others."""
        self.data[name] = self.cleaned_data[name] = value  # type: ignore[index]

    def get_first_error(self, *names: str) -> str | None:
        """Why a figure that depends on these fields cannot be given."""
        errors = self.errors
        for name in names if errors else ():
            if name in errors:
                return f"Fix “{self.fields[name].label}”. {errors[name][0]}"
        return None

    @cached_property
    def params(self) -> dict[str, str]:
        """Every input in use, in its plainest spelling. A wrong one stays as it was typed."""
        params, errors, values = {}, self.errors, self.cleaned_data
        for name, field in self.fields.items():
            if name in errors:
                params[name] = self.data[name] or ""
            elif (value := values[name]) is not None and value is not False and value != "":
                params[name] = str(field.prepare_value(value))
            elif field.initial not in (None, ""):  # left out, it would come back as the default
                params[name] = ""
        return params

    @cached_property
    def path(self) -> str:
        return _reverse_path(self.route, self.route_args)

    @cached_property
    def link(self) -> str:
        return self.build_link()

    @property
    def query(self) -> str:
        return self.link.partition("?")[2]

    def build_link(self, **changes: object) -> str:
        return build_url(self.route, self.params | changes, *self.route_args)

    @property
    def placeholders(self) -> dict[str, str]:
        """What the empty fields stand for."""
        return {}

    @property
    def hidden_field_names(self) -> list[str]:
        """Fields to hide, because the others make them irrelevant."""
        return []

    @property
    def dynamic_choices(self) -> Mapping[str, Sequence[str | tuple[str, str]]]:
        """The choices that depend on another field."""
        return {}


class Subform:
    """Fields that a form takes under a prefix. Their values, errors and params are the form's."""

    def __init__(self, form: QueryForm, prefix: str, fields: Mapping[str, forms.Field]) -> None:
        self.form, self.prefix, self.names = form, prefix, tuple(fields)
        form.fields.update({prefix + name: field for name, field in fields.items()})

    @property
    def is_used(self) -> bool:
        params = self.form.params
        return any(params.get(self.prefix + name) for name in self.names)

    def get_params(self) -> dict[str, str]:
        """The inputs in use, without the prefix."""
        params, prefix = self.form.params, self.prefix
        return {name: params[prefix + name] for name in self.names if prefix + name in params}

    def is_explicit(self, name: str) -> bool:
        return bool(self.form.explicit_params.get(self.prefix + name))

    def get_value(self, name: str) -> Any:
        """None if the input is empty or invalid."""
        return self.form.cleaned_data.get(self.prefix + name)

    def set_derived_value(self, name: str, value: object) -> None:
        self.form.set_derived_value(self.prefix + name, value)

    def add_error(self, name: str, message: str) -> None:
        self.form.add_error(self.prefix + name, message)

    def get_first_error(self, *names: str) -> str | None:
        return self.form.get_first_error(*[self.prefix + name for name in names])


class FlagField(forms.Field):
    """A checkbox. Django's own would read batch=0 as on."""

    def __init__(self, label: str, value: str = "1", off: str = "0", **options: Any) -> None:
        super().__init__(label=label, required=False, **options)
        self.value, self.off = value, off

    def to_python(self, value: Any) -> bool:
        text = str(value or "").strip().lower()
        if text in (self.value, "1", "on", "true", "yes"):
            return True
        if text in (self.off, "", "0", "off", "false", "no"):
            return False
        raise forms.ValidationError(f"Use {self.value} or {self.off}.")

    def prepare_value(self, value: Any) -> Any:
        return self.value if value is True else value


class PercentField(NumberField):
    """Typed, and kept, in percent or points."""

    def parse_text(self, text: str) -> Decimal | int:
        return super().parse_text(text.removesuffix("%").removesuffix("points").removesuffix("pp"))


class FractionField(NumberField):
    """From 0 to 1, where 70% is 0.7."""

    def __init__(self, **options: Any) -> None:
        super().__init__(0, 1, **options)

    def parse_text(self, text: str) -> Decimal | int:
        share = Decimal(super().parse_text(text.removesuffix("%")))
        return share / 100 if text.endswith("%") else share
