"""The token and calls inputs of a workload, and the rate limits under which it runs."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any

from django import forms

from calculator.billing.duration import RateLimits
from calculator.billing.workload import Workload
from calculator.forms.query import QueryForm, Subform
from calculator.models.benchmarks import USAGE_NAMES
from pricing.fields import MAX_TOKENS, NumberField, StrictIntegerField
from pricing.numbers import NumberKind, format_decimal

MAX_CALLS = 10_000
MIN_LIMIT, MAX_LIMIT = Decimal("0.01"), 10**12

RUN_DEFAULTS = {"prompt_tokens": Decimal(150), "output_tokens": Decimal(300)}
JUDGE_DEFAULTS = {"prompt_tokens": Decimal(1000), "output_tokens": Decimal(50)}
# Each of these is at most the ones before it.
NESTED_TOKENS = {
    "prompt_tokens": "the prompt tokens",
    "first_prompt_tokens": "the first prompt",
    "shared_tokens": "the shared tokens",
}


def build_label(owner: str, label: str) -> str:
    return f"{owner} {label}" if owner else label.capitalize()


@cache
def build_usage_fields(owner: str = "", is_optional: bool = False) -> dict[str, forms.Field]:
    """`owner` starts each label, as in "Judge". An optional workload has no required field."""

    def build_token_field(name: str, label: str, help_text: str = "") -> NumberField:
        initial = None if is_optional else RUN_DEFAULTS.get(name)
        return NumberField(
            0,
            MAX_TOKENS,
            NumberKind.COUNT,
            label=build_label(owner, label),
            help_text="" if is_optional else help_text,
            initial=initial,
            required=initial is not None,
        )

    return {
        "prompt_tokens": build_token_field("prompt_tokens", "prompt tokens"),
        "output_tokens": build_token_field("output_tokens", "output tokens"),
        "reasoning_tokens": build_token_field(
            "reasoning_tokens", "reasoning tokens", "on top of the output"
        ),
        "calls": NumberField(
            1, MAX_CALLS, label=build_label(owner, "calls per sample"), required=False
        ),
        "first_prompt_tokens": build_token_field(
            "first_prompt_tokens", "first prompt", "tokens; later ones grow"
        ),
        "shared_tokens": build_token_field(
            "shared_tokens", "shared tokens", "a prefix of every prompt"
        ),
    }


class UsageSubform(Subform):
    """An empty input takes its value from `fallbacks`, and otherwise from `Workload`."""

    def __init__(self, form: QueryForm, prefix: str, fields: Mapping[str, forms.Field]) -> None:
        super().__init__(form, prefix, fields)
        self.usage: dict[str, Any] = {}

    def clean_usage(self, fallbacks: Mapping[str, Decimal]) -> None:
        values = {name: self.get_value(name) for name in USAGE_NAMES}
        self.usage = {**fallbacks, **{name: v for name, v in values.items() if v is not None}}
        if self.get_first_error("prompt_tokens"):
            return
        self._check_nesting("prompt_tokens", "first_prompt_tokens")
        self._check_nesting("prompt_tokens", "shared_tokens")
        self._check_nesting("first_prompt_tokens", "shared_tokens")

    def build_workload(self, **options: Any) -> Workload:
        return Workload(**self.usage, **options)

    def _check_nesting(self, outer: str, inner: str) -> None:
        """A default never causes an error: it gives way to the value that was typed."""
        if outer not in self.usage or self.usage.get(inner, 0) <= self.usage[outer]:
            return
        if not self.is_explicit(inner):
            self._adjust_default(inner, self.usage[outer])
        elif not self.is_explicit(outer):
            self._adjust_default(outer, self.usage[inner])
        else:
            limit = f"{NESTED_TOKENS[outer]}, {format_decimal(self.usage[outer])}"
            label = self.form.fields[self.prefix + inner].label
            self.add_error(inner, f"{label} can be at most {limit}.")
            del self.usage[inner]

    def _adjust_default(self, name: str, value: Decimal) -> None:
        self.usage[name] = value
        self.set_derived_value(name, value)


class JudgeUsageSubform(UsageSubform):
    """A judge or simulated user, which is priced when its calls are given."""

    @property
    def is_enabled(self) -> bool:
        return self.get_value("calls") is not None

    def clean_judge_usage(self) -> None:
        if self.is_enabled:
            self.clean_usage(JUDGE_DEFAULTS)
            for name in JUDGE_DEFAULTS:  # the link spells out every input in use
                if not self.get_first_error(name):
                    self.set_derived_value(name, self.usage[name])


def _build_limit_field(label: str, help_text: str) -> NumberField:
    return NumberField(
        MIN_LIMIT, MAX_LIMIT, NumberKind.COUNT, label=label, help_text=help_text, required=False
    )


LIMIT_FIELDS = {
    "rpm": _build_limit_field("Requests a minute", "rpm"),
    "tpm": _build_limit_field("Tokens a minute", "tpm"),
    "concurrency": StrictIntegerField(
        1, MAX_LIMIT, label="Concurrency", help_text="requests at once", required=False
    ),
    "tokens_per_second": _build_limit_field("Output speed", "tokens a second, one request"),
}


class RateLimitsSubform(Subform):
    def __init__(self, form: QueryForm) -> None:
        super().__init__(form, "", LIMIT_FIELDS)

    @property
    def limits(self) -> RateLimits:
        """An invalid limit might be the one that binds, so then none counts."""
        if self.get_first_error(*self.names):
            return RateLimits()
        return RateLimits(**{name: self.get_value(name) for name in self.names})
