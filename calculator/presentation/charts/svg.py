"""Small charts as inline SVG, in tenths of a pixel: integers are much quicker to print."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from math import ceil, floor, log, log10
from pathlib import Path

from django.utils.safestring import SafeString

STYLESHEET = Path(__file__).parents[2] / "static/calculator/chart.css"
TOP, BOTTOM = 12, 42
LEGEND_ROW_HEIGHT = 17
INVALID_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(frozen=True)
class Chart:
    """A drawing, with the same numbers as a table unless the page already shows them."""

    svg: SafeString
    head: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()

    def render_document(self) -> str:
        """Return an SVG file that needs no stylesheet, in the light colours."""
        tag, _, content = INVALID_XML.sub("", self.svg).partition(">")
        return (
            f'{tag} xmlns="http://www.w3.org/2000/svg">'
            f'<style>{_load_document_style()}</style><rect width="100%" height="100%" fill="#fff"/>'
            f"{content}"
        )


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[float]
    label: Callable[[float], str]
    logarithmic: bool = False

    @classmethod
    def build_linear(
        cls, title: str, low: float, high: float, label: Callable[[float], str]
    ) -> Axis:
        """Span from a round number at or below `low` to one at or above `high`."""
        min_step = (high - low) / 5 or 0.01
        magnitude = 10.0 ** floor(log10(min_step))
        step = next(magnitude * f for f in (1, 2, 5, 10) if magnitude * f >= min_step)
        first = floor(low / step)
        ticks = [step * i for i in range(first, max(ceil(high / step), first + 1) + 1)]
        return cls(title, ticks[0], ticks[-1], ticks, label)

    @classmethod
    def build_logarithmic(
        cls, title: str, low: float, high: float, label: Callable[[float], str]
    ) -> Axis:
        high = max(high, 3 * low)
        powers = range(floor(log10(low)), floor(log10(high)) + 1)
        factors = (1, 2, 5) if high < 250 * low else (1,)
        ticks = [f * 10.0**p for p in powers for f in factors if low <= f * 10.0**p <= high]
        stride = ceil(sum(len(label(tick)) + 2 for tick in ticks) / 42)
        return cls(title, low, high, ticks[:: stride or 1], label, logarithmic=True)

    def project(self, values: Iterable[float], start_pixel: float, end_pixel: float) -> list[int]:
        low, high = self.low, self.high
        if self.logarithmic:
            values, low, high = map(log, values), log(low), log(high)
        scale = 10 * (end_pixel - start_pixel) / (high - low)
        return [round(10 * start_pixel + (value - low) * scale) for value in values]


class Drawing:
    """A `style` is a class attribute: see chart.css."""

    def __init__(
        self, x: Axis, y: Axis, height: int = 230, width: int = 380, left: int = 56, right: int = 22
    ) -> None:
        self.x, self.y, self.height, self.width = x, y, height, width
        self.left, self.right = left, width - right
        self.marks: list[str] = []
        self.legend_row_count = 0

    def add_line(self, xs: Sequence[float], ys: Sequence[float], style: str = "line") -> None:
        self.marks.append(f'<path class="{style}" d="M{self._format_path(xs, ys)}"/>')

    def add_band(
        self,
        xs: Sequence[float],
        lows: Sequence[float],
        highs: Sequence[float],
        style: str = "band",
    ) -> None:
        outline = self._format_path([*xs, *reversed(xs)], [*lows, *reversed(highs)])
        self.marks.append(f'<path class="{style}" d="M{outline}Z"/>')

    def add_level(self, y: float) -> None:
        self.add_line([self.x.low, self.x.high], [y, y], "rule")

    def add_point(self, x: float, y: float, style: str = "point", label: str = "") -> None:
        [cx], [cy] = self._project_x([x]), self._project_y([y])
        self.marks.append(f'<circle class="{style}" cx="{cx}" cy="{cy}" r="48"/>')
        if label:
            self.marks.append(f'<text x="{cx}" y="{cy - 75}">{escape(label)}</text>')

    def add_annotation(self, y: float, text: str) -> None:
        """Write `text` in the right margin."""
        x, [level] = 10 * self.right + 100, self._project_y([y])
        self.marks.append(f'<text class="key" x="{x}" y="{level + 40}">{escape(text)}</text>')

    def add_legend_row(self, label: str, style: str) -> None:
        y, x = 10 * (self.height + 8 + LEGEND_ROW_HEIGHT * self.legend_row_count), 10 * self.left
        self.legend_row_count += 1
        if style.startswith("point"):
            self.marks.append(f'<circle class="{style}" cx="{x - 240}" cy="{y}" r="48"/>')
        else:
            self.marks.append(f'<path class="{style}" d="M{x - 400} {y}h320"/>')
        self.marks.append(f'<text class="key" x="{x}" y="{y + 40}">{escape(label)}</text>')

    def render_svg(self, description: str) -> SafeString:
        x, y = self.x, self.y
        left, right, base = 10 * self.left, 10 * self.right, 10 * (self.height - BOTTOM)
        height = self.height + LEGEND_ROW_HEIGHT * self.legend_row_count
        levels = self._project_y(y.ticks)
        grid = "".join(f"M{left} {level}H{right}" for level in [*levels, base])
        labels = [
            f'<text x="{position}" y="{base + 180}">{escape(x.label(tick))}</text>'
            for tick, position in zip(x.ticks, self._project_x(x.ticks), strict=True)
        ] + [
            f'<text class="y" x="{left - 70}" y="{level + 40}">{escape(y.label(tick))}</text>'
            for tick, level in zip(y.ticks, levels, strict=True)
        ]
        return SafeString(
            f'<svg class="chart" viewBox="0 0 {10 * self.width} {10 * height}" '
            f'width="{self.width}" height="{height}" role="img" '
            f'aria-label="{escape(description)}">'
            f'<path class="grid" d="{grid}"/>{"".join(labels)}'
            f'<text x="{(left + right) // 2}" y="{base + 370}">{escape(x.title)}</text>'
            f'<text transform="translate(110 {(10 * TOP + base) // 2}) rotate(-90)">'
            f"{escape(y.title)}</text>{''.join(self.marks)}</svg>"
        )

    def _project_x(self, xs: Iterable[float]) -> list[int]:
        return self.x.project(xs, self.left, self.right)

    def _project_y(self, ys: Iterable[float]) -> list[int]:
        return self.y.project(ys, self.height - BOTTOM, TOP)

    def _format_path(self, xs: Sequence[float], ys: Sequence[float]) -> str:
        points = zip(self._project_x(xs), self._project_y(ys), strict=True)
        return " ".join(f"{x} {y}" for x, y in points)


@cache
def _load_document_style() -> str:
    """Word processors cannot resolve var(), so each becomes its fallback colour."""
    return re.sub(r"var\(--[\w-]+, (#\w+)\)", r"\1", STYLESHEET.read_text())
