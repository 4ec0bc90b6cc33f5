"""Benchmark presets. A link spells out a preset's figures, so editing one never changes a link."""

from decimal import Decimal
from typing import Any

from django.db import models
from django.db.models.functions import Lower

# These fields are named as the inputs that they fill.
USAGE_NAMES = (
    "prompt_tokens",
    "output_tokens",
    "reasoning_tokens",
    "calls",
    "first_prompt_tokens",
    "shared_tokens",
)
INPUT_NAMES = ("items", "n", *USAGE_NAMES, *(f"judge_{name}" for name in USAGE_NAMES))


def _build_mean_field(**options: Any) -> models.DecimalField[Any, Decimal | None]:
    return models.DecimalField(max_digits=13, decimal_places=4, null=True, blank=True, **options)


class Benchmark(models.Model):
    name = models.CharField(max_length=80)
    slug = models.SlugField(max_length=80, unique=True, help_text="Its name in links.")
    items = models.PositiveIntegerField()
    n = models.PositiveIntegerField("n", default=1, help_text="The usual samples of each item.")

    prompt_tokens = models.DecimalField(max_digits=13, decimal_places=4)
    output_tokens = models.DecimalField(max_digits=13, decimal_places=4)
    reasoning_tokens = _build_mean_field()
    calls = _build_mean_field()
    first_prompt_tokens = _build_mean_field()
    shared_tokens = _build_mean_field()

    judge_role = models.CharField(
        max_length=20,
        blank=True,
        choices=[("judge", "Judge"), ("simulated user", "Simulated user")],
        help_text="With a role and no calls, pages say that it is not priced.",
    )
    judge_prompt_tokens = _build_mean_field()
    judge_output_tokens = _build_mean_field()
    judge_reasoning_tokens = _build_mean_field()
    judge_calls = _build_mean_field()
    judge_first_prompt_tokens = _build_mean_field()
    judge_shared_tokens = _build_mean_field()

    measured_on = models.TextField(
        max_length=1000, help_text="The model, items and date that the token counts come from."
    )
    measured_without_reasoning = models.BooleanField(default=False)
    min_output_per_sample = models.PositiveIntegerField(
        null=True, blank=True, help_text="The least seen on any model, with reasoning tokens."
    )
    max_output_per_sample = models.PositiveIntegerField(null=True, blank=True)
    sources = models.TextField(max_length=4000, blank=True, help_text="Shown only here.")

    class Meta:
        verbose_name = "benchmark preset"
        ordering = [Lower("name")]

    def __str__(self) -> str:
        return self.name

    def get_input_values(self) -> dict[str, Decimal | int | None]:
        return {name: getattr(self, name) for name in INPUT_NAMES}
