"""Which columns separate systems, and which only number the attempts."""

import unicodedata

import numpy as np

from calculator.readers import limits
from calculator.readers.cells import format_label, parse_number
from calculator.readers.column import Cell, Column, Ints, combine_codes, count_pairs
from calculator.readers.errors import MissingOptionError, ParseError
from calculator.readers.tables import names
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import FINGERPRINT_PREFIX, quote_value

MIN_TOP_LABEL_COVERAGE = 0.5
MIN_LABEL_COVERAGE = 0.1


def normalize_labels(column: Column, is_masked: bool = True) -> Column:
    """Merge labels that differ in case, surrounding spaces or Unicode form, as the first."""
    first_spellings: dict[str, str] = {}

    def normalize_label(cell: Cell) -> str:
        text = cell.strip() if isinstance(cell, str) and not is_masked else format_label(cell)
        return first_spellings.setdefault(unicodedata.normalize("NFKC", text).casefold(), text)

    return column.map_values(normalize_label)


def compute_modal_share(series_codes: Ints, item_codes: Ints) -> float:
    """Return the share of items whose row count is the mode of their series."""
    codes, rows = combine_codes(series_codes, item_codes)
    item_series = series_codes[rows]
    pair_codes, pair_rows = combine_codes(item_series, np.bincount(codes))
    modal_counts = np.zeros(int(item_series.max()) + 1, np.int64)
    np.maximum.at(modal_counts, item_series[pair_rows], np.bincount(pair_codes))
    return float(modal_counts.sum() / len(rows))


class SeriesSplitter:
    """Numbers the series, splitting the rows by one column after another."""

    def __init__(self, state: TableState) -> None:
        self.state = state
        self.codes: Ints = np.zeros(state.table.row_count, np.int8)
        self.labels: dict[str, Column] = {}

    def split_by(self, name: str, role: ColumnRole) -> None:
        labels = normalize_labels(self.state.assign_column(name, role), role == ColumnRole.SERIES)
        self.labels[name] = labels
        if len(labels.values) > 1:
            is_split = self.codes.any()
            self.codes = combine_codes(self.codes, labels.codes)[0] if is_split else labels.codes
            limits.check_series_count(int(self.codes.max()) + 1)

    def split_by_named_columns(self, id_name: str | None, ids: Column) -> None:
        """Split by the model, the benchmark and the column that the uploader named."""
        state, named = self.state, self.state.mapping.series_column
        if named == "":
            return
        unused = [name for name in state.get_unused_names() if not names.is_judge_column(name)]
        models = [named] if named and named in names.MODEL else names.MODEL.select_best(unused)
        for name in sorted(models, key=len)[:1]:
            self.split_by(name, ColumnRole.MODEL)
            if "" in (labels := self.labels[name]).values:
                is_blank_row = labels.codes == labels.values.index("")
                location = state.table.locate(int(np.argmax(is_blank_row != is_blank_row[0])))
                advice = "Name it in every row, and unmerge any merged cells."
                raise ParseError(f"{location}: some rows name a model and others do not. {advice}")
        if named and named not in state.roles:
            self.split_by(named, ColumnRole.SERIES)
        for name in (names.BENCHMARK.select_best(unused) or self._find_tasks(id_name, ids))[:1]:
            self.split_by(name, ColumnRole.BENCHMARK)

    def _find_tasks(self, id_name: str | None, ids: Column) -> list[str]:
        """Beside an id such as doc_id, `task` is a benchmark unless it describes each item."""
        if not id_name or names.get_key(id_name).startswith("task"):
            return []
        for name in self.state.get_unused_names():
            if names.normalize_name(name) == "task" or name == "doc.task_name":
                tasks = self.state.table.columns[name]
                is_prose = any(str(task).startswith(FINGERPRINT_PREFIX) for task in tasks.values)
                is_one_to_one = (
                    1 < len(tasks.values) == len(ids.values) == count_pairs(tasks.codes, ids.codes)
                )
                if not is_prose and not is_one_to_one:
                    return [name]
        return []

    def split_by_other_columns(self, ids: Column) -> None:
        """Split by any column that repeats the items evenly under each of its values."""
        if self.state.mapping.series_column == "":
            return
        for name in sorted(get_label_names(self.state), key=names.MAY_NUMBER_ATTEMPTS.__contains__):
            labels = normalize_labels(self.state.table.columns[name])
            if len(labels.values) > 1 and self._separates_systems(name, labels, ids):
                self.split_by(name, ColumnRole.SERIES)

    def _separates_systems(self, name: str, labels: Column, ids: Column) -> bool:
        split_codes, _ = combine_codes(self.codes, labels.codes)
        item_count = count_pairs(self.codes, ids.codes)
        if count_pairs(split_codes, ids.codes) == item_count:
            # The ids may number the rows of all systems.
            if name in names.SYSTEM and self._splits_evenly(split_codes):
                reason = f"{quote_value(name)} could separate systems, although no id is under two."
                raise self.state.build_error(reason, series_column=name)
            return False
        covered_counts = np.bincount(labels.codes[combine_codes(labels.codes, ids.codes)[1]])
        coverage = covered_counts / len(ids.values)
        if coverage.max() < MIN_TOP_LABEL_COVERAGE or covered_counts.max() == 1 < len(ids.values):
            return False
        if compute_modal_share(split_codes, ids.codes) < compute_modal_share(self.codes, ids.codes):
            return False
        is_numeric = not np.isnan(list(map(parse_number, labels.values))).any()
        may_be_attempt = is_numeric and name in names.MAY_NUMBER_ATTEMPTS
        if may_be_attempt and self.state.mapping.attempt_column != "":
            self.state.roles[name] = ColumnRole.ATTEMPT
            reason = "could number the attempts of one system, or separate different systems"
        elif coverage.min() < MIN_LABEL_COVERAGE:
            self.state.roles[name] = ColumnRole.SERIES
            reason = (
                "has a value that few items have, so it could be a series or label the attempts"
            )
        else:
            return True
        raise MissingOptionError(f"{quote_value(name)} {reason}.")

    def _splits_evenly(self, split_codes: Ints) -> bool:
        sizes = np.bincount(split_codes)
        return bool(len(sizes) > self.codes.max() + 1 and sizes.min() >= max(5, 0.9 * sizes.max()))


def get_label_names(state: TableState) -> list[str]:
    """Return the unused columns that could say which system wrote a row."""
    unused = [name for name in state.get_unused_names() if not names.is_verdict_variant(name)]
    return [name for name in unused if not names.is_result(name) and not names.is_count(name)]


def select_attempt_columns(state: TableState, ids: Column) -> None:
    unused = state.get_unused_names()
    found = [name for name in unused if name in names.ATTEMPT]
    for name in unused:
        codes = state.table.columns[name].codes
        if names.get_key(name) == "n" and count_pairs(ids.codes, codes) > len(ids.values):
            found.append(name)
    selected = state.select_all_columns(state.mapping.attempt_column, found)
    state.roles |= dict.fromkeys(selected, ColumnRole.ATTEMPT)
