"""Tables with a row for each item: n with c, or n with a pass rate."""

import numpy as np

from calculator.readers.cells import is_blank, parse_count, parse_number
from calculator.readers.column import Ints
from calculator.readers.errors import MissingOptionError, locate_errors
from calculator.readers.tables import names
from calculator.readers.tables.result_columns import ColumnProfiles, Layout, ResultColumns
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import quote_value, quote_values


class CountSelector:
    def __init__(self, state: TableState, profiles: ColumnProfiles, scalars: list[str]) -> None:
        """`scalars` are the result columns that apply if the table has no counts."""
        self.state, self.profiles, self.scalars = state, profiles, scalars
        named = state.mapping.result_columns
        candidates = named or [
            name
            for name in state.get_unused_names()
            if name in names.C or name in names.RATE or name in names.ACCURACY
        ]
        numeric = [name for name in candidates if profiles[name].is_numeric]
        self.rates = [
            name
            for name in numeric
            if name in names.RATE
            or (profiles[name].has_fractions and name not in names.C and name not in names.MEAN)
        ]
        counts = [name for name in numeric if name not in self.rates and name not in names.MEAN]
        self.counts = counts if named else names.C.select_best(counts)

    def select_counts(self, has_repeated_ids: bool) -> ResultColumns | None:
        named_n = self.state.mapping.n_column
        found = self.state.select_columns(named_n, names.N)
        n_names = [name for name in found if named_n or self.profiles[name].is_numeric]
        if not n_names:
            return self._select_with_option_n()
        if self.counts:
            return self._select_with_c(n_names)
        return self._select_without_c(n_names[0], has_repeated_ids)

    def _select_with_c(self, n_names: list[str]) -> ResultColumns | None:
        state, c_name, n_name = self.state, self.counts[0], n_names[0]
        results = ResultColumns(Layout.COUNTS, self.counts, n_name)
        for alternatives in (n_names, [] if state.mapping.result_columns else self.counts):
            if len(alternatives) > 1:
                reason = f"{quote_values(alternatives)} could each be the count."
                raise state.build_error(reason, self.counts, n_column=n_name)
        if state.mapping.n_column:
            return results
        n, c = self.profiles[n_name].row_scores, self.profiles[c_name].row_scores
        for name in set(self.scalars) - set(self.counts):
            if ((c > 0) & (c < n)).any() and (self.profiles[name].row_scores == (c == n)).all():
                return None  # c of n unit tests passed, and the verdict needs all of them
        may_be_result = c_name in names.VERDICT or c_name not in names.C
        is_vague = n_name in names.MAY_COUNT_OTHER_THINGS
        counts = f"the passes out of {quote_value(n_name)}"
        if may_be_result and np.nanmax(c) <= 1 < np.nanmax(n):
            reason = f"{quote_value(c_name)} is only 0 or 1, so it could be one sample’s result"
            suggested = "" if is_vague else n_name
            raise state.build_error(f"{reason} or {counts}.", self.counts, n_column=suggested)
        if is_vague:
            state.notes.append(f"Read {counts} as samples. For unit tests, pass@k does not apply.")
        return results

    def _select_without_c(self, n_name: str, has_repeated_ids: bool) -> ResultColumns | None:
        profiles, n = self.profiles, self.profiles[n_name].row_scores
        is_named = bool(self.state.mapping.n_column)
        counts_samples = is_named or n_name not in names.MAY_COUNT_OTHER_THINGS
        has_verdict = any(profiles[name].is_pass_fail for name in self.scalars)
        if self.rates and (counts_samples or not has_verdict):
            if all(profiles[name].is_rate_of(n) for name in self.rates):
                return ResultColumns(Layout.RATES, self.rates, n_name)
            return ResultColumns(Layout.MEANS, self.rates)
        are_numbers = self.scalars and all(profiles[name].is_numeric for name in self.scalars)
        if are_numbers and any(name in names.MEAN for name in self.scalars):
            return ResultColumns(Layout.MEANS, self.scalars)
        if is_named:
            raise MissingOptionError(f"no column counts the passes out of {quote_value(n_name)}.")
        if not are_numbers or not counts_samples or has_repeated_ids or np.nanmax(n) <= 1:
            return None
        if any(profiles[name].has_fractions for name in self.scalars):
            return ResultColumns(Layout.MEANS, self.scalars)
        raise self.state.build_error(
            f"{quote_value(self.scalars[0])} could be one sample’s result, or summarize as many "
            f"samples as {quote_value(n_name)} gives.",
            self.scalars,
        )

    def _select_with_option_n(self) -> ResultColumns | None:
        n, scale, profiles = self.state.options.n, self.state.options.scale, self.profiles
        # A 0 or 1 under any name but a count's is one sample's result, whatever `options.n` is.
        if any(
            profiles[name].is_pass_fail
            and name not in self.rates
            and (name in names.VERDICT or name not in names.C)
            for name in self.scalars
        ):
            return None
        if n and self.rates and all(profiles[name].is_rate_of(n) for name in self.rates):
            return ResultColumns(Layout.RATES, self.rates)
        if scale or not self.counts or profiles[self.counts[0]].has_fractions:
            return None
        if self.counts[0] in names.VERDICT and np.nanmax(profiles[self.counts[0]].scores) <= 1:
            return None
        if n:
            return ResultColumns(Layout.COUNTS, self.counts)
        if self.counts[0] in names.C and self.scalars in ([], self.counts):
            reason = f"{quote_value(self.counts[0])} counts passes, so give n, each item’s samples."
            raise self.state.build_error(reason, self.counts, "n")
        return None


def parse_counts(state: TableState, results: ResultColumns, name: str) -> tuple[Ints, Ints, Ints]:
    """Return each row's n, its c from column `name`, and its number of errors."""
    table = state.table
    errored = np.zeros(table.row_count, np.int32)
    with locate_errors(table.locate):
        if results.n_name:
            n = table.columns[results.n_name].to_array(parse_count, np.int32)
        else:
            n = np.full(table.row_count, state.options.n, np.int32)
        if results.layout == Layout.RATES:
            c = (table.columns[name].to_array(parse_number) * n).round().astype(np.int32)
        else:
            c = table.columns[name].to_array(parse_count, np.int32)
        for errored_name in names.ERRORED.select_best(table.get_scalar_names())[:1]:
            column = state.assign_column(errored_name, ColumnRole.ERRORED)
            errored = column.to_array(lambda v: 0 if is_blank(v) else parse_count(v), np.int32)
    return n, c, errored
