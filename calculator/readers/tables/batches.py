"""Turns a table whose columns have their roles into named series of samples."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calculator.readers import limits
from calculator.readers.batch import SampleBatch, SeriesSpec
from calculator.readers.cells import is_blank, parse_number
from calculator.readers.column import Column
from calculator.readers.scoring import ErrorKind, expand_partial_letter
from calculator.readers.tables import names
from calculator.readers.tables.counts import parse_counts
from calculator.readers.tables.dialects import Dialect
from calculator.readers.tables.result_columns import ColumnProfile, Layout, ResultColumns
from calculator.readers.tables.results import apply_pass_value
from calculator.readers.tables.sample_columns import select_sample_columns
from calculator.readers.tables.series import SeriesSplitter
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import quote_value
from calculator.series import SeriesMetadata

BATCH_ROW_COUNT = 400_000  # bounds the temporary arrays


@dataclass(frozen=True)
class BatchBuilder:
    state: TableState
    dialect: Dialect
    results: ResultColumns
    splitter: SeriesSplitter
    ids: Column
    groupings: dict[str, Column]

    def iter_batches(self) -> Iterator[SampleBatch]:
        """Yield a batch for each result column in each series."""
        table, layout, codes = self.state.table, self.results.layout, self.splitter.codes
        series_count = int(codes.max()) + 1
        limits.check_series_count(series_count * self.results.series_count)
        if layout == Layout.MEANS:
            self.state.notes.append("Each result is already an item’s mean, so there is no pass@k.")
        for name in self.results.names:
            all_rows = self._build_batch(name)
            row_codes = np.repeat(codes, table.lengths[name]) if layout == Layout.LISTS else codes
            counts = parse_counts(self.state, self.results, name) if self.results.has_counts else ()
            for code in range(series_count):
                spec = self._build_spec(name, int(np.argmax(codes == code)))
                rows = np.flatnonzero(row_codes == code)
                for part in np.array_split(rows, 1 + len(rows) // BATCH_ROW_COUNT):
                    batch = all_rows if len(part) == len(row_codes) else all_rows.take_rows(part)
                    batch = replace(batch, spec=spec)
                    if counts:
                        batch = batch.expand_counts(*(column[part] for column in counts))
                    elif len(self.results.names) > 1 and not self.dialect.has_harness_scorers:
                        batch = self._drop_blank_results(batch, name)
                    yield batch

    def _build_batch(self, name: str) -> SampleBatch:
        state, table, layout = self.state, self.state.table, self.results.layout
        results = expand_partial_letter(apply_pass_value(state, name))
        spec = self._build_spec(name, 0)
        batch = SampleBatch(spec, self.ids, results, table.locate, groupings=self.groupings)
        if layout == Layout.LISTS:
            batch = batch.expand_rows(table.lengths[name], results)
        elif layout != Layout.SAMPLES:
            return batch
        columns = select_sample_columns(state, table.lengths.get(name))
        statuses = names.MAY_BE_CALL_STATUS.select_best(state.get_unused_names())
        if statuses and layout == Layout.SAMPLES and columns["error_kinds"] is None:
            has_failed = ColumnProfile(table.columns[statuses[0]]).row_scores == 0
            is_error = has_failed & results.to_array(is_blank, bool)
            columns["error_kinds"] = ErrorKind.UNKNOWN * is_error if is_error.any() else None
        if self.results.are_systems and not self.dialect.has_harness_scorers:
            columns = {"error_kinds": columns["error_kinds"]}  # the others belong to no one system
        if np.any(columns["error_kinds"] == ErrorKind.OUTAGE):
            state.notes.append("A fail whose error names an API outage is an errored sample.")
        return replace(batch, **columns)

    def _drop_blank_results(self, batch: SampleBatch, name: str) -> SampleBatch:
        """Among several result columns, a blank with no error means that the item was not run."""
        is_skipped = batch.results.to_array(is_blank, bool)
        if batch.error_kinds is not None:
            is_skipped &= batch.error_kinds == ErrorKind.NONE
        if not is_skipped.any():
            return batch
        self.state.notes.append(f"Left out the blank cells of {quote_value(name)} as not run.")
        return batch.take_rows(np.flatnonzero(~is_skipped))

    def _build_spec(self, name: str, row: int) -> SeriesSpec:
        """Describe the series of column `name` that `row` belongs to."""
        state, results, dialect = self.state, self.results, self.dialect

        def get_labels(role: ColumnRole) -> dict[str, str]:
            return {n: self.splitter.labels[n].get_cell(row) for n in state.get_names(role)}

        model = "".join(get_labels(ColumnRole.MODEL).values())
        benchmarks = get_labels(ColumnRole.BENCHMARK)
        scorer = "attempts" if results.layout == Layout.ATTEMPTS else name
        scorer = re.sub(r"^metrics?\.", "", scorer) if dialect.has_harness_scorers else scorer
        parts = [model] if model else []
        parts += [_format_series_label(*each) for each in get_labels(ColumnRole.SERIES).items()]
        if results.are_systems and not dialect.has_harness_scorers:
            parent, _, leaf = name.rpartition(".")
            parts.append(parent if parent and names.is_standard_result(leaf) else name)
            scorer = ""
        elif not parts or results.series_count > 1:
            parts.append(scorer.lower())
        parts += [task for n, task in benchmarks.items() if len(self.splitter.labels[n].values) > 1]
        clusters = [key for key in self.groupings if key in names.CLUSTER]
        metadata = SeriesMetadata(
            dialect.format,
            task="".join(benchmarks.values()),
            model=model,
            scorer=scorer,
            is_harness_scorer=dialect.has_harness_scorers,
            positional_ids=dialect.has_positional_ids or not state.get_names(ColumnRole.ITEM),
            scale=dialect.scale,
            scores_are_means=results.layout == Layout.MEANS or bool(names.ESTIMATE.search(name)),
            default_cluster=next(iter(clusters), state.default_cluster),
            column_roles=state.describe_roles(),
        )
        is_one_of_several = results.series_count > 1 and not state.mapping.result_columns
        is_secondary = is_one_of_several and name not in names.VERDICT and bool(scorer)
        return SeriesSpec(
            ", ".join(parts),
            metadata,
            is_optional=dialect.has_harness_scorers or is_secondary,
            requires_results=not dialect.has_harness_scorers,
        )


def _format_series_label(name: str, label: str) -> str:
    """A number or a boolean needs its column's name to be understood."""
    bare_labels = ("true", "false", "yes", "no", f"no {name}".lower())
    is_bare = not np.isnan(parse_number(label)) or label.lower() in bare_labels
    return f"{name}={label}" if is_bare else label or f"no {name}"
