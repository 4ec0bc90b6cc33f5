"""Form fields that the calculator and the admin share."""

import re
from datetime import date
from decimal import Decimal
from typing import Any

from django import forms

from pricing import numbers
from pricing.numbers import NumberKind

MAX_RATE = 100_000
MAX_TOKENS = 100_000_000


class NumberField(forms.Field):
    """A bounded Decimal. A text box, because a number box turns 2,5 into 25."""

    unit_pattern = re.compile("tokens?$")
    inputmode = "decimal"

    def __init__(
        self, low: Decimal | int, high: int, kind: NumberKind = NumberKind.RATE, **options: Any
    ) -> None:
        super().__init__(error_messages={"required": "Enter a number."}, **options)
        self.low, self.high, self.kind = low, high, kind

    def to_python(self, value: Any) -> Decimal | int | None:
        text = "" if value is None else str(value).strip().lower()
        if not text:
            return None
        try:
            number = self.parse_text(text)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None
        if number < self.low:
            raise forms.ValidationError(f"Enter {self.low:,} or more.")
        if number > self.high:
            raise forms.ValidationError(f"Enter at most {self.high:,}.")
        return number

    def parse_text(self, text: str) -> Decimal | int:
        return numbers.parse_number(
            self.unit_pattern.sub("", text[: 2 * numbers.MAX_LENGTH]), self.kind
        )

    def prepare_value(self, value: Any) -> Any:
        return numbers.serialize_number(value, self.kind) if isinstance(value, Decimal) else value


class StrictIntegerField(NumberField):
    inputmode = "numeric"

    def __init__(self, low: int, high: int, **options: Any) -> None:
        super().__init__(low, high, NumberKind.COUNT, **options)

    def parse_text(self, text: str) -> int:
        # 10,00 and 1.0000 are mistyped thousands more often than they are 10 and 1.
        is_mistyped = re.search(r",[0-9]{1,2}$|\.[0-9]{4,}$", text)
        if is_mistyped or (number := super().parse_text(text)) != int(number):
            raise ValueError("Enter a whole number.")
        return int(number)


class DollarField(NumberField):
    unit_pattern = re.compile(r"^(us ?)?\$|^usd|(\$|usd)$|/ ?(1 ?)?m(tok)?( tokens)?$")


class StrictDateField(forms.DateField):
    """Year first or with a month name, because 01/02/2027 is ambiguous."""

    input_formats = [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%d %b %Y",
        "%d %B %Y",
        "%b %d %Y",
        "%B %d %Y",
    ]
    default_error_messages = {"invalid": "Enter a real date, year first, such as 2026-10-03."}
    inputmode = "text"

    def strptime(self, value: str, format: str) -> date:
        """Ignore commas and ordinal suffixes, as in October 3rd, 2026."""
        text = re.sub(r",|(?<=[0-9])(st|nd|rd|th)\b", " ", value.lower())
        return super().strptime(text.strip(), format)

    def prepare_value(self, value: Any) -> Any:
        return value.isoformat() if isinstance(value, date) else value
