"""Ways in which a table with clear roles would still give a wrong score."""

import numpy as np

from calculator.readers.cells import is_blank, parse_number
from calculator.readers.column import Bools, Column, Floats, Ints, combine_codes, count_pairs
from calculator.readers.errors import MissingOptionError, ParseError
from calculator.readers.tables import names
from calculator.readers.tables.counts import parse_counts
from calculator.readers.tables.result_columns import ColumnProfile, Layout, ResultColumns
from calculator.readers.tables.results import apply_pass_value
from calculator.readers.tables.series import SeriesSplitter, get_label_names
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import quote_value, quote_values

ROW_ORDER_COLUMN = "attempt in row order"
MIN_RETRY_COUNT = 5  # fewer items could pass on their last row by chance
RETRIES = "no item has an attempt after its first pass, so these are retries and not samples"


def check_named_columns(state: TableState) -> None:
    table, mapping = state.table, state.mapping
    scalars = [value for value in vars(mapping).values() if isinstance(value, str) and value]
    named = [*scalars, *mapping.result_columns]
    if missing := [name for name in named if name not in table.names]:
        raise MissingOptionError(f"there is no column {quote_values(missing)}.")
    if repeated := {name for name in named if named.count(name) > 1}:
        raise MissingOptionError(f"{quote_values(repeated)} can have only one role.")
    for name in named:
        is_list = name in table.lengths and name not in mapping.result_columns
        if name != mapping.answer_column and (is_list or name not in table.columns):
            raise MissingOptionError(f"{quote_value(name)} does not hold one value in each row.")
    if len({name in table.lengths for name in mapping.result_columns}) > 1:
        raise MissingOptionError("the result columns must all hold lists, or all single values.")


def check_counts(
    state: TableState, results: ResultColumns, ids: Column, series_codes: Ints
) -> None:
    n, c, _ = parse_counts(state, results, results.names[0])
    is_numbered = state.get_names(ColumnRole.ITEM) and any(map(str.isdigit, ids.get_cell(-1)))
    if len(n) > 2 and n[-1] == n[:-1].sum() and c[-1] == c[:-1].sum() and not is_numbered:
        raise ParseError(
            f"{state.table.locate(len(n) - 1)}: the last row looks like totals. "
            "Remove it or, if it is an item, give it a numbered id."
        )
    if count_pairs(series_codes, ids.codes) < len(ids):
        state.notes.append("Some ids have several rows, whose counts were added up.")


def resolve_blank_results(state: TableState, results: ResultColumns) -> None:
    """Where several columns mark only their passes, a blank may be a fail."""
    if results.layout != Layout.SAMPLES or len(results.names) < 2:
        return
    columns = state.table.columns
    profiles = [ColumnProfile(apply_pass_value(state, name)) for name in results.names]
    marks = [cell for n in results.names for cell in columns[n].values[:2] if not is_blank(cell)]
    has_blanks = any(profile.is_blank.any() for profile in profiles)
    if not (marks and has_blanks and all((p.is_blank | (p.scores == 1)).all() for p in profiles)):
        return
    if not state.options.pass_value:
        reason = "no result is a fail, so a blank could be a fail or an item that was not run."
        advice = f"To count blanks as fails, give {quote_value(marks[0])} as the pass value."
        raise MissingOptionError(f"{reason} {advice} Or give each result a row.", "pass_value")
    state.notes.append("Counted blank results as fails.")
    for name in results.names:
        columns[name] = columns[name].map_values(lambda cell: "fail" if is_blank(cell) else cell)


def check_samples(
    state: TableState, results: ResultColumns, ids: Column, series_codes: Ints
) -> None:
    pass_value, table = state.options.pass_value, state.table
    columns = [apply_pass_value(state, name) for name in results.names]
    if pass_value and not any(True in column.values for column in columns):
        reason = f"no result is {quote_value(pass_value)}, the pass value."
        raise MissingOptionError(reason, "pass_value")
    if state.mapping.id_column is None and not state.get_names(ColumnRole.ITEM):
        _check_position_is_item(state)
    if results.layout == Layout.ATTEMPTS:
        scores = np.stack([ColumnProfile(column).row_scores for column in columns], axis=1)
        rows, attempts = np.nonzero(~np.isnan(scores))
        if len(rows) and _are_retries(rows, attempts.astype(float), scores[rows, attempts] == 1):
            state.roles |= dict.fromkeys(results.names[1:], ColumnRole.UNUSED)
            raise MissingOptionError(f"{RETRIES}: score {quote_value(results.names[0])} alone.")
    for name in (name for name in state.get_unused_names() if name in names.CHECK):
        item_codes, item_rows = combine_codes(series_codes, ids.codes)
        if count_pairs(item_codes, table.columns[name].codes) > len(item_rows):
            reason = f"rows that differ in {quote_value(name)} are checks and not samples."
            raise state.build_error(f"{reason} As a group, each is an item.", group_column=name)


def check_retries(
    state: TableState, results: ResultColumns, ids: Column, splitter: SeriesSplitter
) -> None:
    """Ask about numbered retries. Retries that only the order of rows shows become series."""
    is_skipped = results.layout != Layout.SAMPLES or state.mapping.attempt_column is not None
    if is_skipped or len(ids.values) == len(ids):
        return
    column = apply_pass_value(state, results.names[0])
    passed = (ColumnProfile(column).scores == 1)[column.codes]
    if np.count_nonzero(passed) > len(ids.values) * (int(splitter.codes.max()) + 1):
        return  # some item passes twice
    item_codes, _ = combine_codes(splitter.codes, ids.codes)
    for name in state.get_names(ColumnRole.ATTEMPT):
        if _are_retries(item_codes, state.table.columns[name].to_array(parse_number), passed):
            del state.roles[name]
            reason = f"{RETRIES}: score each {quote_value(name)} as a series."
            raise state.build_error(reason, series_column=name)
    sizes, can_split = np.bincount(item_codes), state.mapping.series_column != ""
    is_evident = can_split and (sizes > 1)[item_codes[passed]].sum() >= MIN_RETRY_COUNT
    if is_evident and _are_retries(item_codes, np.arange(len(ids), dtype=float), passed):
        attempts = item_codes.argsort(stable=True).argsort() - (sizes.cumsum() - sizes)[item_codes]
        state.table.columns[ROW_ORDER_COLUMN] = Column.from_numbers(attempts + 1)
        splitter.split_by(ROW_ORDER_COLUMN, ColumnRole.SERIES)
        state.notes.append(f"By the order of rows, {RETRIES}. Each attempt is a series.")


def _check_position_is_item(state: TableState) -> None:
    """Without an id, rows under two labels may be the same item, or the work of two systems."""
    for name in [*state.get_names(ColumnRole.MODEL, ColumnRole.ATTEMPT), *get_label_names(state)]:
        labels = state.table.columns[name]
        is_label = len(labels.values) <= len(labels) / 2 or name in state.roles
        if len(labels.values) > 1 and is_label and name not in names.REFERENCE:
            found = [n for n in state.table.get_scalar_names() if names.may_be_item_id(n)]
            raise state.build_error(
                f"no column identifies the item, so rows that differ in {quote_value(name)} "
                "may or may not be the same item.",
                id_column=next(iter(found), None),
            )


def _are_retries(item_codes: Ints, attempts: Floats, passed: Bools) -> bool:
    """Whether n varies, and no item has an attempt after its first pass."""
    row_counts = np.bincount(item_codes)
    if row_counts.min() == row_counts.max() or not passed.any() or np.isnan(attempts).any():
        return False
    first_passes = np.full(len(row_counts), np.inf)
    np.minimum.at(first_passes, item_codes[passed], attempts[passed])
    has_one_pass = np.bincount(item_codes[passed]).max() == 1
    return bool(has_one_pass and (attempts <= first_passes[item_codes]).all())
