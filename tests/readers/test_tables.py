import gzip

import pytest

from tests.readers.files import count_by_series, get_error_message, parse_file, to_jsonl, to_xlsx

CLEAN = "id,passed\ncafé,true\ncafé,true\ncafé,false\n7,false\n"
EXPECTED_COUNTS = {"passed": {"café": (3, 2, 0), "7": (1, 0, 0)}}
ROWS = [("café", True), ("café", True), ("café", False), (7.0, False)]
RECORDS = [{"ID": item, "Passed": passed} for item, passed in ROWS]

ENCODED_TABLES = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.strip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "title": 'Run 3, "final\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,\n"),
    "padding": CLEAN.replace(",", " , ").replace("id", " Task ID").replace("passed", "PASSED"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "words": CLEAN.replace("true", "YES").replace("false", "Fail"),
    "numbers": CLEAN.replace(",", ";").replace("true", "1.0").replace("false", "0,0"),
    "float ids": CLEAN.replace("7", "7.0"),
    "gzip": gzip.compress(CLEAN.encode("utf-16")),
    "JSON": RECORDS,
    "JSONL": to_jsonl(*RECORDS),
    "JSONL in UTF-16": to_jsonl(*RECORDS).encode("utf-16"),
    "xlsx": to_xlsx(Results=[["Run 3"], [], ["id", "passed"], *ROWS]),
}


@pytest.mark.parametrize("variant", ENCODED_TABLES)
def test_every_way_of_saving_a_table_gives_the_same_counts(variant):
    assert count_by_series(parse_file(ENCODED_TABLES[variant])) == EXPECTED_COUNTS


@pytest.mark.parametrize("item", ["日本語", "Ünï©ødé", "€¥£→←", "😀😀", "Привет"])
def test_utf8_is_not_mistaken_for_another_encoding(item):
    assert count_by_series(parse_file(f"{item}\nid,pass\n" + f"{item},1\n" * 30_000)) == {
        "pass": {item: (30_000, 30_000, 0)}
    }


def test_correct_is_a_count_beside_an_n_column():
    assert count_by_series(parse_file("id,n,correct\na,10,2\nb,1e1,0.0\n")) == {
        "correct": {"a": (10, 2, 0), "b": (10, 0, 0)}
    }


def test_counts_without_ids_are_numbered():
    (series,) = parse_file("n,c\n5,1\n5,2\n").series
    assert series.items.ids == ["1", "2"]
    assert series.metadata.positional_ids


def test_repeated_rows_of_counts_are_added_with_a_note():
    run = parse_file("id,n,c,errors\na,5,2,1\na,5,3,\n")
    assert count_by_series(run) == {"c": {"a": (10, 5, 1)}}
    assert "added up" in run.notes[-1]


def test_a_model_column_splits_series():
    run = parse_file("model,id,score\nx,a,1\ny,a,0\nx,a,0\nx,b,1\n")
    assert count_by_series(run) == {"x": {"a": (2, 1, 0), "b": (1, 1, 0)}, "y": {"a": (1, 0, 0)}}
    assert run.series[1].metadata.model == "y"


@pytest.mark.parametrize("column", ["benchmark", "dataset", "task"])
def test_benchmarks_that_share_ids_are_not_pooled(column):
    assert count_by_series(parse_file(f"model,{column},doc_id,pass\nx,one,1,1\nx,two,1,0\n")) == {
        "x, one": {"1": (1, 1, 0)},
        "x, two": {"1": (1, 0, 0)},
    }


def test_partial_credit_and_errors_are_counted_as_fails():
    run = parse_file("id,score,error\na,0.5,\na,error,\na,,timed out\na,1,\n")
    assert count_by_series(run) == {"score": {"a": (4, 1, 2)}}
    assert run.series[0].metadata.partial_count == 1


def test_a_completion_may_be_longer_than_a_block():
    text = 'id,code,passed\na,"' + "x,\n" * 200_000 + '",1\nb,y,maybe\n'
    assert get_error_message(text).startswith("results, line 200,003: “maybe”")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,score\na,1\n\nb,good\n", "results, line 4: “good” is not a pass, a fail or a score"),
        ("id,score\na,2\n", "line 2: “2” is outside the scale of 0 to 1"),
        ("Title\nid,passed\na,\n", "line 3: the result is missing"),
        ("id,passed\n,1\n", "line 2: the item’s id is missing"),
        ("id,passed,note\na,1,x\nb,1", "line 3 has 2 cells"),
        ("id,passed\na,1,0\n", "line 2 has 3 cells"),
        ('id,passed\na,1\n"b,1\nc,1\n', "line 3: a quoted cell is cut short"),
        ("id,n,c\na,5,6\n", "line 2: there are more passes than the 5 samples"),
        ("id,n,c\na,0,0\n", "line 2: n is 0"),
        ("id;n;c\na;1.000;1\n", "line 2: “1.000” could mean two things"),
        ("id,n,c\na,5,-1\n", "line 2: “-1” is not a count"),
        ("id,n,c\na,5,1\nTotal,5,1\n", "line 3: “Total” looks like a row of totals"),
        ("id,n,passed\na,1,1\na,2,0\n", "could be one sample’s result"),
        ("id,n,score\na,5,1\n", "summarize as many samples as “n”"),
        ("a,1\nb,0\n", "no column is named as a result"),
        ("model,id,pass\nx,a,1\n,b,1\n", "line 3: some rows name a model"),
        ("id,passed\n", "no results"),
        ("", "empty"),
        (
            to_jsonl({"id": 1, "pass": 1}) + "\n" + to_jsonl({"id": 2}),
            "line 3: the result is missing",
        ),
        (to_jsonl({"id": 1, "pass": 1}) + '{"id": 2, "pa', "line 2: the JSON is cut short"),
        (to_jsonl({"id": 1, "pass": 1}, {"id": [], "pass": 1}), "line 2: expected"),
        ([{"id": 1, "pass": 1}, {"id": 2, "pass": "?"}], "entry 2: “?”"),
        ('[\n{"id": 1,\n"pass" 1}]', "line 3: the JSON is not valid"),
        ("// run 3\n" + to_jsonl({"id": 1, "pass": 1}), "line 2 is JSON"),
        ({"accuracy": 0.5}, "no result for each item"),
    ],
)
def test_an_ambiguous_table_is_refused_with_the_cause_and_the_line(content, message):
    assert message in get_error_message(content)


def test_an_error_far_down_a_file_has_the_right_line():
    rows = to_jsonl(*[{"id": number, "pass": 1} for number in range(50_000)])
    assert "line 50,001:" in get_error_message(rows + to_jsonl({"id": 1, "pass": "?"}))


def test_each_sheet_with_the_same_header_is_a_series_and_a_note_names_the_rest():
    header = ["id", "pass"]
    run = parse_file(
        to_xlsx(Notes=[["hello"]], A=[header, [1, 1]], B=[header, [1, 0]], Blank=[header])
    )
    assert count_by_series(run) == {"A: pass": {"1": (1, 1, 0)}, "B: pass": {"1": (1, 0, 0)}}
    assert "Read “A”, “B”, and left out the sheets “Notes”, “Blank”." in run.notes


def test_an_error_in_a_workbook_names_its_sheet_and_row():
    cells = {"B3": "id", "C3": "pass", "B4": "two\nlines", "C4": 1, "B5": "b", "C5": "?"}
    assert get_error_message(to_xlsx(cells, Run=[])).startswith("results, sheet “Run”, line 5: “?”")


@pytest.mark.parametrize("thousands", ["1 200", "1\N{NO-BREAK SPACE}200", "1'200"])
def test_thousands_grouped_by_spaces_are_counts(thousands):
    assert count_by_series(parse_file(f"id;n;c\na;{thousands};7\n")) == {"c": {"a": (1200, 7, 0)}}
