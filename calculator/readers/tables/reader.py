"""Reads any table. It asks where a mapping is unclear, and never pools rows on a guess."""

from collections.abc import Iterator
from dataclasses import replace

from calculator.readers import limits
from calculator.readers.batch import SampleBatch
from calculator.readers.column import Column
from calculator.readers.decoding.source import Source
from calculator.readers.errors import MissingOptionError
from calculator.readers.tables import items, references, series, validation
from calculator.readers.tables.batches import BatchBuilder
from calculator.readers.tables.dialects import Dialect, select_dialect
from calculator.readers.tables.loading import load_tables
from calculator.readers.tables.results import ResultSelector
from calculator.readers.tables.state import TableState
from calculator.readers.tables.summary_rows import drop_summary_rows


def matches(source: Source) -> bool:
    return True


def read_samples(source: Source) -> Iterator[SampleBatch]:
    for sheet_name, table in load_tables(source):
        dialect = select_dialect(source, table)
        options = replace(source.options, mapping=dialect.fill_mapping(source.options.mapping))
        state = TableState(table, options, source.notes)
        try:
            batches = _assign_roles(state, dialect)
        finally:
            source.preview = state.build_preview()
        if options.review_columns:
            raise MissingOptionError("these are the columns that would be read.")
        for batch in batches.iter_batches():
            name = f"{sheet_name}: {batch.spec.name}" if sheet_name else batch.spec.name
            yield replace(batch, spec=replace(batch.spec, name=name))


def _assign_roles(state: TableState, dialect: Dialect) -> BatchBuilder:
    validation.check_named_columns(state)
    if id_name := items.select_id_column(state):
        drop_summary_rows(state, id_name)
    if state.mapping.reference_column:
        references.grade_predictions(state, state.mapping.reference_column)
    ids = items.build_ids(state, id_name)
    limits.check_item_count(len(ids.values))
    selector = ResultSelector(state)
    results = selector.select_results(has_repeated_ids=len(ids.values) < len(ids))
    if id_name:
        items.check_ids_are_not_row_numbers(state, id_name, ids)
    splitter = series.SeriesSplitter(state)
    splitter.split_by_named_columns(id_name, ids)
    ids, groupings = items.join_groups(state, results, ids, splitter.codes)
    series.select_attempt_columns(state, ids)
    try:
        splitter.split_by_other_columns(ids)
    except MissingOptionError:  # a `round` that holds retries must not be suggested as the attempt
        validation.check_retries(state, results, ids, splitter)
        raise
    if id_name:
        items.check_ids_have_one_question(state, id_name, ids, splitter.codes)
    if results.has_counts:
        validation.check_counts(state, results, ids, splitter.codes)
        if id_name and items.requires_positional_ids(state, results, id_name, ids):
            del state.roles[id_name]
            ids = Column.from_positions(len(ids))
    else:
        if not dialect.has_harness_scorers:
            validation.resolve_blank_results(state, results)
        validation.check_samples(state, results, ids, splitter.codes)
        validation.check_retries(state, results, ids, splitter)
        if not id_name:
            ids = items.number_rows_within_series(ids, splitter.codes)
    results = selector.add_other_results(results, is_split=bool(splitter.labels))
    return BatchBuilder(state, dialect, results, splitter, ids, groupings)
