"""Rows of totals and averages, which spreadsheets put among the items."""

import re

import numpy as np

from calculator.readers.cells import format_label
from calculator.readers.column import Bools, Column, Floats, join_in_blocks
from calculator.readers.errors import ParseError
from calculator.readers.tables import names
from calculator.readers.tables.result_columns import ColumnProfile
from calculator.readers.tables.series import get_label_names
from calculator.readers.tables.state import TableState
from calculator.readers.text import format_count, quote_value, quote_values

KEYWORDS = ("total", "sum", "mean", "average", "avg", "overall")
KEYWORD = rf"(?:sub-?)?(?:{'|'.join(KEYWORDS)})s?\b"
CONTAINS_KEYWORD = re.compile(rf"\b{KEYWORD}", re.IGNORECASE)
STARTS_WITH_KEYWORD = re.compile(rf"{KEYWORD}[\s:(]", re.IGNORECASE)
ONLY_KEYWORDS = re.compile(rf"\W*(?:grand\W+)?(?:{KEYWORD}\W*)+(?:scores?\W*)?", re.IGNORECASE)
TOTAL = re.compile(r"\W*(?:grand\W+|sub\W*)?(?:totals?|overall)\W*|subtotal.*", re.IGNORECASE)
RATE = re.compile(r"accuracy|(pass|success).?rate", re.IGNORECASE)
STATISTICS = rf"{RATE.pattern}|score|std.?(dev|err)?|sd|median|min|max|count"
STATISTIC = re.compile(rf"{KEYWORD}|{STATISTICS}|", re.IGNORECASE)  # or no label at all
EDGE_ROW_COUNT = 8
MAX_CANDIDATE_COUNT = 200  # each is compared with all rows above it


def _drop_statistics(state: TableState, id_name: str) -> None:
    """Drop rows such as Accuracy or std at either end, if they are statistics of the rest."""
    table, labels = state.table, state.table.columns[id_name]
    edges = {*labels.codes[:EDGE_ROW_COUNT].tolist(), *labels.codes[-EDGE_ROW_COUNT:].tolist()}
    codes = [code for code in edges if STATISTIC.fullmatch(format_label(labels.values[code]))]
    is_candidate = np.isin(labels.codes, codes)
    if not 0 < np.count_nonzero(is_candidate) == len(codes):
        return
    is_match, is_new = is_candidate.copy(), np.zeros(table.row_count, bool)
    for column in _parse_numeric_columns(state, id_name).values():
        if len(x := column[~is_candidate & ~np.isnan(column)]) > 2:
            spreads = x.std(), x.std(ddof=1), x.std(ddof=1) / len(x) ** 0.5
            values = x.mean(), 100 * x.mean(), x.sum(), len(x), *np.percentile(x, (0, 50, 100))
            is_close = [np.isclose(column, value, 0.001, 0.00501) for value in values + spreads]
            is_match &= np.isnan(column) | np.any(is_close, axis=0)
            is_new |= ~np.isnan(column) & ~np.isin(column, x)
    # An item called "max" has a score that others have, so that needs two other statistics.
    if evident_count := np.count_nonzero(is_match & is_new):
        _drop_rows(state, labels, ~(is_match & (is_new | (evident_count > 1))))


def _drop_series_rates(state: TableState, id_name: str) -> None:
    """Drop each system's Accuracy row, which is evident where all other results are 0 or 1."""
    labels = state.table.columns[id_name]
    if not RATE.fullmatch(format_label(labels.get_cell(-1))):
        return
    is_item = labels.codes != labels.codes[-1]
    for column in _parse_numeric_columns(state, id_name).values():
        is_binary = np.isnan(column) | np.isin(column, (0, 1))
        if is_item.sum() > 2 and is_binary[is_item].all() and not is_binary.all():
            _drop_rows(state, labels, is_item)
            return


def drop_summary_rows(state: TableState, id_name: str) -> None:
    if state.table.lengths:  # `Table.take_rows` does not support lists
        return
    _drop_statistics(state, id_name)
    _drop_series_rates(state, id_name)
    table = state.table
    labels = table.columns[id_name]
    texts = map(str.lower, join_in_blocks(labels.values, "\n"))
    if not any(keyword in text for text in texts for keyword in KEYWORDS):
        return
    is_candidate = labels.to_array(lambda label: bool(CONTAINS_KEYWORD.search(str(label))), bool)
    # The samples of an item that is called "sum" share their id with a neighbouring row.
    is_repeat = labels.codes[1:] == labels.codes[:-1]
    if is_repeat[-1:].any() and _ends_with_series_totals(state, str(labels.get_cell(-1))):
        raise ParseError(
            f"{table.locate(table.row_count - 1)}: the last rows look like totals. "
            f"Remove them or, if {quote_value(labels.get_cell(-1))} is an item, give it another id."
        )
    is_candidate &= ~np.append(is_repeat, False) & ~np.append(False, is_repeat)
    if not is_candidate.any() or not (numeric_columns := _parse_numeric_columns(state, id_name)):
        return
    has_counts = any(name in names.N for name in numeric_columns)
    is_item = np.ones(table.row_count, bool)
    for row in np.flatnonzero(is_candidate)[-MAX_CANDIDATE_COUNT:].tolist():
        label, is_last = str(labels.get_cell(row)), bool(is_candidate[row:].all())
        filled = [column for column in numeric_columns.values() if not np.isnan(column[row])]
        pairs = [(column[row], column[:row][is_item[:row]][::-1]) for column in filled]
        is_item[row] = not (pairs and _is_summary(label, is_last, pairs))
        is_total = TOTAL.fullmatch(label) and (is_last or has_counts)
        is_average = is_last and label.istitle() and ONLY_KEYWORDS.fullmatch(label)
        if is_item[row] and (is_total or is_average):
            raise ParseError(
                f"{table.locate(row)}: {quote_value(label)} looks like a row of totals, but does "
                "not add up. Remove it or, if it is an item, give it another id."
            )
    if not is_item.all():
        _drop_rows(state, labels, is_item)


def _drop_rows(state: TableState, labels: Column, is_item: Bools) -> None:
    row_count = format_count(int((~is_item).sum()), "summary row")
    state.notes.append(f"Left out {row_count}: {quote_values(labels.take_rows(~is_item).values)}.")
    state.table = state.table.take_rows(np.flatnonzero(is_item))


def _ends_with_series_totals(state: TableState, last_id: str) -> bool:
    """Whether the last two rows, which share `last_id`, may each summarize a different system."""
    if not (TOTAL.fullmatch(last_id) or (last_id.istitle() and ONLY_KEYWORDS.fullmatch(last_id))):
        return False
    columns = [state.table.columns[n] for n in get_label_names(state) if n not in names.ATTEMPT]
    return any(column.codes[-1] != column.codes[-2] for column in columns)


def _parse_numeric_columns(state: TableState, id_name: str) -> dict[str, Floats]:
    """Parse the columns whose total a summary row would hold."""
    named = {*state.mapping.result_columns, state.mapping.n_column}
    numeric_columns = {}
    for name in set(state.table.get_scalar_names()) - {id_name}:
        column = state.table.columns[name]
        if name in named or names.is_result(name) or name in names.N or name in names.C:
            numeric_columns[name] = ColumnProfile(column).row_scores
        elif len(column.values) < 10:
            profile = ColumnProfile(column)
            if profile.is_word.any() and not profile.is_invalid.any():
                numeric_columns[name] = profile.row_scores
    return numeric_columns


def _is_summary(label: str, is_last: bool, columns: list[tuple[float, Floats]]) -> bool:
    """Whether a row is the sum or mean of two or more of the item rows just above it.

    Each column gives the row's value and the values above it, nearest first.
    """
    is_sum = is_match = np.ones(max(len(columns[0][1]) - 1, 0), bool)
    exceeds_items = adds_fraction = False
    for value, above in columns:
        sums = np.nancumsum(above)[1:]
        means = sums / np.arange(2, len(above) + 1)
        tolerance = 0.0501 if value > 1 else 0.00501  # means are rounded for display
        is_mean = np.abs(means - value) < tolerance
        is_mean |= (value > 1) & (np.abs(100 * means - value) < tolerance)
        is_sum = is_sum & np.isclose(sums, value)
        is_match = is_match & (np.isclose(sums, value) | is_mean)
        exceeds_items |= value > 1 and not (above >= value).any()
        adds_fraction |= value % 1 > 0 and not (above % 1 > 0).any()
    # Items called "two-sum" or "mean" match by chance, so values like an item's need more evidence.
    if ONLY_KEYWORDS.fullmatch(label):
        is_evident = is_last or exceeds_items or adds_fraction
    else:
        is_evident = exceeds_items and bool(is_sum.any())
        is_evident |= adds_fraction and bool(STARTS_WITH_KEYWORD.match(label))
    return bool(is_match.any() and (is_evident or TOTAL.fullmatch(label)))
