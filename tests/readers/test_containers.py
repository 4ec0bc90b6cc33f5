"""Where a table's rows come from: JSON objects, Parquet, workbooks and large CSV files."""

import errno
import io
import subprocess
from compression import zstd

import pyarrow as pa
import pytest
from pyarrow import parquet

from calculator.readers import LimitExceededError, ParseError, limits
from calculator.readers.tables import from_csv
from tests.readers.files import (
    count_by_series,
    get_ambiguity,
    get_error_message,
    list_scores,
    parse_file,
    parse_series,
    to_jsonl,
    to_xlsx,
)

PASS, FAIL = (1, 1, 0), (1, 0, 0)
ROWS = [{"id": "a", "passed": True}, {"id": "b", "passed": False}]
COUNTS = {"a": PASS, "b": FAIL}


def to_parquet(rows):
    parquet.write_table(pa.Table.from_pylist(rows), output := io.BytesIO(), row_group_size=2)
    return output.getvalue()


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (zstd.compress(to_jsonl(*ROWS).encode()), {"passed": COUNTS}),
        (to_parquet(ROWS), {"passed": COUNTS}),
        (
            {"id": "run", "success": True, "config": [{"x": 1}], "data": {"rows": ROWS}},
            {"passed": COUNTS},
        ),
        ({"task": "t", "correct": 1, "total": 2, "samples": ROWS}, {"passed": COUNTS}),
        ({"x": ROWS, "y": [row | {"code": ""} for row in ROWS]}, {"x": COUNTS, "y": COUNTS}),
        ({"model": "m", "results": ROWS}, {"m": COUNTS}),
        ({"right": ROWS[:1], "wrong": ROWS[1:]}, {"passed": COUNTS}),
        ({"x": ROWS, "y": ROWS}, {"x": COUNTS, "y": COUNTS}),
        ({"a": {"passed": True}, "b": {"passed": False}}, {"passed": COUNTS}),
        ({"total": 2, "results": {"a": [True], "b": [False]}}, {"passed": COUNTS}),
        ({"task_id": "a", "passed": True, "messages": [{"role": "user"}]}, {"passed": {"a": PASS}}),
        ([row | {'a "b"\t': 1} for row in ROWS], {"passed": COUNTS}),
        ({"config": {"cot": True}, "results": {"a": True, "b": False}}, {"passed": COUNTS}),
        ({"a": {"passed": True, "key": 7}, "b": {"passed": False, "key": 7}}, {"passed": COUNTS}),
    ],
    ids=range(14),
)
def test_rows_are_found_in_any_container(content, expected):
    assert count_by_series(parse_file(content)) == expected


def test_a_summary_by_model_is_not_scored_as_items():
    assert "If it is a summary" in get_error_message(
        {"x": {"accuracy": 0.5}, "y": {"accuracy": 1.0}}
    )


def test_one_result_map_among_several_is_not_scored_alone():
    maps = {"base": {"a": True, "b": False}, "tuned": {"a": True, "b": True}}
    assert "“base”, “tuned” each hold results" in get_error_message(maps)


@pytest.mark.parametrize(
    "scores",
    [pa.array([0.7, 0.1], pa.float32()), pa.array([[0.7], [0.1]], pa.list_(pa.float32()))],
    ids=["scalars", "lists"],
)
def test_float32_scores_keep_their_decimal_value(scores):
    parquet.write_table(pa.table({"id": ["a", "b"], "score": scores}), output := io.BytesIO())
    assert list_scores(parse_series(output.getvalue())) == [0.7, 0.1]


def test_parquet_has_lists_structs_nulls_and_row_numbers():
    rows = [
        {"doc": {"id": n}, "score": [True, False], "pred": ["1", None], "cost": None}
        for n in range(3)
    ]
    assert count_by_series(parse_file(to_parquet(rows))) == {
        "score": dict.fromkeys("012", (2, 1, 0))
    }
    assert "row 3: the result is missing" in get_error_message(to_parquet([*ROWS, {"id": "c"}]))
    assert "cut short" in get_error_message(to_parquet(ROWS)[:-9])


def test_a_workbooks_error_cells_are_refused_as_in_csv():
    assert "line 3: “#REF!”" in get_error_message(
        to_xlsx(Run=[["id", "pass"], [1, 1], ["#REF!", "#REF!"]])
    )
    assert "“#N/A” is not a count" in get_error_message(
        to_xlsx(Run=[["id", "n", "c", "errors"], [1, 5, 2, "#N/A"]])
    )


def test_a_model_called_7_keeps_its_name_and_other_formulas_are_ignored():
    book = to_xlsx(Run=[["model", "id", "pass", "twice"], [7, 1, 1, "=2*C2"]])
    assert count_by_series(parse_file(book)) == {"7": {"1": PASS}}


def test_a_full_disk_is_not_reported_as_an_invalid_workbook(monkeypatch):
    run_process = subprocess.run
    with open("/dev/full", "wb") as full_disk:  # noqa: PTH123
        monkeypatch.setattr(
            subprocess,
            "run",
            lambda *a, **options: run_process(*a, **options | {"stdout": full_disk}),
        )
        with pytest.raises(OSError, match="No space") as error_info:
            parse_file(to_xlsx(Run=[["id", "pass"], [1, 1]]))
    assert error_info.value.errno == errno.ENOSPC


def test_a_header_may_be_longer_than_a_block():
    names = ",".join(f"response_{'x' * 300}_{number}" for number in range(1000))
    assert count_by_series(parse_file(f"{names},id,passed\n{',' * 1000}a,1")) == {
        "passed": {"a": PASS}
    }


def test_unknown_headings_are_found_above_quoted_line_breaks():
    table = 'Run 3\nref,text\n1,"a, b, c\nd, e, f, g"\n2,x\n3,y'
    assert list_scores(parse_series(table, result_columns=("ref",), pass_value="1")) == [1, 0, 0]


def test_a_file_with_no_header_is_refused_rather_than_losing_a_row():
    assert get_ambiguity("a,true\nb,false")
    assert "Add a header" in get_error_message(
        "a,true\nb,false", id_column="a", result_columns=("true",)
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (to_jsonl({"id": 1, "pass": 1, "x": "y" * 3 * limits.MIB}, *ROWS), "line 1 is larger than"),
        ('id,pass\n1,1\n"' + "y" * 3 * limits.MIB + '",1', "line 3 is larger than"),
    ],
    ids=["JSONL", "CSV"],
)
def test_an_oversized_record_is_named_as_such(monkeypatch, content, cause):
    monkeypatch.setattr(limits, "MAX_RECORD_BYTES", limits.MIB)
    assert cause in get_error_message(content, LimitExceededError)


@pytest.mark.parametrize(
    "row",
    [
        'x,1,"a ""b""\nc,0,d"',
        "x,1,a\r",
        'x, 1, "a, b"',
        'x,1,5" nail',
        ",,",
        "x,1,a,",
        'x,1,"a\nx,0,b',
        'x,1,"a\nx,0,"b"',
        "x,1",
        "x,?,a",
    ],
)
def test_pyarrow_and_the_csv_module_agree(monkeypatch, row):
    def get_outcome():
        try:
            return count_by_series(parse_file(content))
        except ParseError as error:
            return str(error)

    content = "id,passed,note\n" + "a,1,x\nb,0,y\n" * 9 + row + "\nc,1,z"
    expected = get_outcome()
    monkeypatch.setattr(from_csv, "MIN_ARROW_BYTES", 0)
    for batch_bytes in (20, 1000):
        monkeypatch.setattr(from_csv, "BATCH_BYTES", batch_bytes)
        assert get_outcome() == expected
