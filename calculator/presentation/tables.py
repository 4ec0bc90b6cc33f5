"""Result tables whose cells are plain text, and their pages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, cast

from django.core.paginator import Page, Paginator


@dataclass(frozen=True)
class Table:
    head: Sequence[str]
    rows: Sequence[Sequence[str]]

    @classmethod
    def from_columns(cls, columns: Iterable[tuple[str, Sequence[str]]]) -> Self:
        head, cells = zip(*columns, strict=True)
        return cls(head, list(zip(*cells, strict=True)))


def get_page(row_count: int, page_size: int, page_number: str | None) -> tuple[Page[int], slice]:
    """Return the page that is nearest to `page_number`, and its rows."""
    page = Paginator(range(row_count), page_size).get_page(page_number)
    rows = cast(range, page.object_list)
    return page, slice(rows.start, rows.stop)
