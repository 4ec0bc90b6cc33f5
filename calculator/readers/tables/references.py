"""Tables of predictions and references, whose yes/no or 0/1 answers resemble results."""

import numpy as np

from calculator.readers.cells import format_label, hash_answer
from calculator.readers.column import join_columns
from calculator.readers.tables import names
from calculator.readers.tables.result_columns import ColumnProfile
from calculator.readers.tables.state import ColumnRole, TableState
from calculator.readers.text import quote_value, quote_values


def grade_predictions(state: TableState, reference_name: str) -> None:
    """Replace each result column by whether it equals the reference."""
    columns, result_names = state.table.columns, state.mapping.result_columns
    if not result_names or result_names[0] in state.table.lengths:
        raise state.build_error("a reference needs result columns with a prediction in each row.")
    state.roles[reference_name] = ColumnRole.ANSWER_KEY
    for name in result_names:
        cells, keys = (columns[n].map_values(format_label) for n in (name, reference_name))
        columns[name] = join_columns(cells, keys, lambda a, b: a.lower() == b.lower() if b else "")
    state.notes.append(f"A prediction passes if it equals {quote_value(reference_name)}.")


def check_results_are_not_answers(state: TableState, result_names: list[str]) -> None:
    """Ask if the results may be predictions, the reference or a confidence, or there are none."""
    table = state.table
    keys = names.ANSWER_KEY.select_best(table.get_scalar_names())
    found = {n: table.numbers[n] for n in table.numbers if n in names.PREDICTION}
    found = {name: hashes for name, hashes in found.items() if name not in table.lengths}
    is_graded = any(map(names.is_graded_result, result_names))
    if keys and result_names and not is_graded:
        found = {name: table.columns[name].to_array(hash_answer) for name in result_names}
    has_own_key = bool(keys) or any(map(names.may_be_reference, table.names))
    keys = keys if has_own_key else [n for n in result_names if names.get_key(n) == "correct"]
    for name, hashes in found.items() if keys else ():
        key_hashes, values = table.columns[keys[0]].to_array(hash_answer), hashes[~np.isnan(hashes)]
        if has_own_key and is_graded:  # a grade gives full marks for an exact match
            scores = ColumnProfile(table.columns[result_names[0]]).row_scores[hashes == key_hashes]
            is_prediction = ((scores > 0) & (scores < 0.99)).sum() > max(len(scores) / 2, 5)
        else:
            is_prediction = np.isin(values, key_hashes).all() and (values != values[:1]).any()
        if is_prediction:
            reason = f"{quote_value(name)} may hold predictions of the column {quote_values(keys)}."
            reason += " If the table is already graded, choose its result and no reference."
            raise state.build_error(reason, list(found), reference_column=keys[0])
