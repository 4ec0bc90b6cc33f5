"""Which item each row belongs to, and how items are grouped."""

import re

import numpy as np

from calculator.readers.cells import format_label, is_blank, normalize_ids
from calculator.readers.column import (
    NESTED_VALUE,
    Column,
    Ints,
    combine_codes,
    count_pairs,
    join_columns,
    join_in_blocks,
    sort_distinct,
)
from calculator.readers.errors import MissingOptionError, ParseError, locate_errors
from calculator.readers.tables import names
from calculator.readers.tables.dialects import is_download
from calculator.readers.tables.result_columns import ColumnProfile, Layout, ResultColumns
from calculator.readers.tables.results import apply_pass_value
from calculator.readers.tables.series import compute_modal_share, normalize_labels
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import (
    FINGERPRINT_PREFIX,
    compute_fingerprint,
    quote_value,
    quote_values,
    shorten_text,
)

# A run's CSV download puts an apostrophe before an id that a spreadsheet would run as a formula.
GUARDED_ID = re.compile(r"'['\s]*[=+\-@＝＋－＠]")


def select_id_column(state: TableState) -> str | None:
    """Return None if only its position identifies a row."""
    table, named = state.table, state.mapping.id_column
    if named is None:
        unused = [name for name in state.get_unused_names() if not _is_row_counter(state, name)]
        found = names.ID.select_best(unused) or names.QUESTION.select_best(unused)
        # An id that is blank in every row is an error, not a reason to use the position.
        found = found or names.PRIMARY_ID.select_best(
            n for n in table.columns if not names.get_depth(n) and n not in table.lengths
        )
    else:
        found = [named] if named else []
    if not found:
        return None
    first = state.assign_column(found[0], ColumnRole.ITEM)
    for other in (table.columns[name] for name in found[1:]):
        pair_count = count_pairs(first.codes, other.codes)
        if not pair_count == len(first.values) == len(other.values):
            raise MissingOptionError(f"{quote_values(found)} could each identify the item.")
    return found[0]


def _is_row_counter(state: TableState, name: str) -> bool:
    """Whether `index` numbers the rows, or `sample_id` numbers the attempts at each item."""
    key, columns = names.get_key(name), state.table.columns
    column = columns[name]
    if key == "index":
        return len(column.values) == len(column) and str(column.values[0]) in ("0", "1")
    others = [columns[n] for n in state.get_unused_names() if n in names.UNIQUE_ITEM_ID]
    return key == "sampleid" and any(
        count_pairs(column.codes, other.codes) > max(len(column.values), len(other.values))
        for other in others
    )


def check_ids_have_one_question(
    state: TableState, id_name: str, ids: Column, series_codes: Ints
) -> None:
    """Numbering may start again in a table that joins several sources."""
    if state.mapping.id_column or id_name not in names.GENERIC_ID:
        return
    for name in state.get_unused_names():
        if names.get_key(name) in ("question", "problem"):
            item_codes, item_rows = combine_codes(series_codes, ids.codes)
            questions = state.table.columns[name]
            if count_pairs(item_codes, questions.codes) > len(item_rows):
                raise MissingOptionError(
                    f"one {quote_value(id_name)} has two values of {quote_value(name)}, "
                    "so either could identify the item."
                )


def build_ids(state: TableState, id_name: str | None) -> Column:
    table = state.table
    if id_name is None:
        return Column.from_positions(table.row_count)
    ids = table.columns[id_name]
    if is_download(table):
        ids = ids.map_values(lambda text: text[1:] if GUARDED_ID.match(str(text)) else text)
    if NESTED_VALUE in ids.values:
        location = table.locate(ids.find_row(ids.values.index(NESTED_VALUE)))
        raise ParseError(f"{location}: expected one value as the id, got several.")
    with locate_errors(table.locate):
        ids = normalize_ids(ids)
    may_hold_prompts = id_name in names.MAY_HOLD_PROMPTS or id_name not in names.PRIMARY_ID
    has_fingerprints = may_hold_prompts and any(
        f"\n{FINGERPRINT_PREFIX}" in text for text in join_in_blocks(ids.values, "\n")
    )
    if has_fingerprints:
        state.notes.append("Ids that read like prompts are kept only as fingerprints.")
    if has_fingerprints or id_name in names.QUESTION:
        ids, used_names = _join_references(state, ids)
        state.roles |= dict.fromkeys(used_names, ColumnRole.REFERENCE)
    return ids


def _join_references(state: TableState, questions: Column) -> tuple[Column, list[str]]:
    """Tell apart the rows of a question that has two references, such as two images."""
    used_names = []
    for name in state.get_unused_names():
        if name in names.REFERENCE:
            references = state.table.columns[name].map_values(format_label)
            _, rows = combine_codes(questions.codes, references.codes)
            is_shared = (np.bincount(questions.codes[rows]) > 1)[questions.codes]
            if is_shared.any():
                used_names.append(name)
                suffixes = [f"/{compute_fingerprint(value)[-8:]}" for value in references.values]
                codes = np.where(is_shared, references.codes.astype(np.int32) + 1, 0)
                questions = join_columns(questions, Column(codes, ["", *suffixes]), "{}{}".format)
    return questions, used_names


def check_ids_are_not_row_numbers(state: TableState, id_name: str, ids: Column) -> None:
    is_unique = len(ids.values) == len(ids)
    if state.mapping.id_column or id_name not in names.GENERIC_ID or not is_unique:
        return
    for name in state.get_unused_names():
        if name in names.QUESTION or (name in names.ID and name not in names.ATTEMPT):
            questions, _ = _join_references(state, state.table.columns[name])
            is_complete = not any(map(is_blank, questions.values))
            if is_complete and len(questions.values) > 1 and np.bincount(questions.codes).min() > 1:
                del state.roles[id_name]
                state.roles[name] = ColumnRole.ITEM
                raise MissingOptionError(
                    f"{quote_value(id_name)} never repeats while every {quote_value(name)} does, "
                    "so either could identify the item."
                )


def requires_positional_ids(
    state: TableState, results: ResultColumns, id_name: str, ids: Column
) -> bool:
    """Stored runs of a table such as name,n,c have positions as ids, and new ones must pair."""
    has_primary_n = names.N.is_top_ranked(results.n_name or "")
    is_guessed = state.mapping.id_column is None and id_name not in names.PRIMARY_ID
    is_unique = len(ids.values) == len(ids)
    return results.layout == Layout.COUNTS and has_primary_n and is_guessed and is_unique


def number_rows_within_series(positions: Column, series_codes: Ints) -> Column:
    codes = np.zeros(len(positions), np.int32)
    for code in range(int(series_codes.max()) + 1):
        is_own = series_codes == code
        codes[is_own] = np.arange(np.count_nonzero(is_own))
    return Column(codes, positions.values[: codes.max() + 1])


def join_groups(
    state: TableState, results: ResultColumns, ids: Column, series_codes: Ints
) -> tuple[Column, dict[str, Column]]:
    """Return the ids, prefixed by any group that they repeat under, and the groupings."""
    named = state.mapping.group_column
    found = [n for n in state.get_unused_names() if n in names.GROUP or n in names.CLUSTER]
    groupings = {}
    for name in state.select_all_columns(named, found):
        labels = normalize_labels(state.table.columns[name])
        has_label = labels.to_array(bool, bool)
        if not has_label.any():
            continue
        pair_count = count_pairs(labels.codes[has_label], ids.codes[has_label])
        is_never_shared = pair_count == len(labels.values) - ("" in labels.values)
        if name != named and name in names.CLUSTER and is_never_shared:
            continue  # it describes one item or one sample, as a retrieved context does
        item_codes = combine_codes(series_codes, ids.codes)[0][has_label]
        item_count = len(sort_distinct(item_codes))
        repeats_ids = count_pairs(item_codes, labels.codes[has_label]) > item_count
        if name != named and repeats_ids and names.get_key(name) == "context":
            continue  # more likely a setting, such as with or without, than a passage
        state.roles[name] = ColumnRole.GROUP
        groupings[shorten_text(name, 80)] = labels
        if repeats_ids:
            joined = join_columns(labels, ids, lambda label, item: f"{label}/{item}")
            shares = [compute_modal_share(series_codes, each.codes) for each in (ids, joined)]
            if name != named and name in names.MAY_DESCRIBE_SAMPLES and shares[1] < shares[0]:
                raise MissingOptionError(
                    f"some ids come under two values of {quote_value(name)}, which could be a "
                    "group of items, a series or a property of each attempt."
                )
            if state.default_cluster:  # an id is one question only within this group
                clusters = groupings[state.default_cluster]
                groupings[state.default_cluster] = join_columns(labels, clusters, "{}/{}".format)
            elif name in names.SHARES_ITEMS or _are_correlated(state, results, ids, joined, labels):
                state.default_cluster = f"id across {shorten_text(name, 60)}"
                groupings[state.default_cluster] = ids
            ids, state.roles[name] = joined, ColumnRole.GROUP_IN_ID
    return ids, groupings


def _are_correlated(
    state: TableState, results: ResultColumns, ids: Column, items: Column, labels: Column
) -> bool:
    """Whether the `items` that share an id score alike, by three standard errors."""
    if results.layout not in (Layout.SAMPLES, Layout.MEANS):
        return False
    column = apply_pass_value(state, results.names[0])
    scores = np.nan_to_num(ColumnProfile(column).row_scores)
    scores -= (np.bincount(labels.codes, scores) / np.bincount(labels.codes))[labels.codes]
    codes, rows = combine_codes(items.codes, ids.codes)
    residuals = np.bincount(codes, scores) / np.bincount(codes)
    sums, squares, fourths = (np.bincount(ids.codes[rows], residuals**power) for power in (1, 2, 4))
    return bool((sums**2 - squares).sum() > 3 * np.sqrt(2 * abs(squares**2 - fourths).sum()) + 1e-9)
