"""Input that parses, but would give a wrong score or store a prompt if taken at face value."""

import io

import openpyxl
import pytest

from calculator.readers import ParseError
from calculator.series import Scale
from tests.readers.files import (
    count_by_item,
    count_by_series,
    get_error_message,
    list_scores,
    parse_file,
    parse_named_files,
    parse_paste,
    parse_series,
    to_jsonl,
)

PROMPT = "Book me a flight to Paris"


@pytest.mark.parametrize(
    ("row", "item"),
    [
        ({"unique_id": "algebra/1", "problem": PROMPT}, "algebra/1"),
        ({"question_id": "q1", "task": PROMPT}, "q1"),
        ({"uid": "t1", "task": PROMPT}, "text-"),
        ({"problem": PROMPT * 50}, "text-"),
    ],
)
def test_a_prompt_never_becomes_an_id_or_a_name(row, item):
    run = parse_file(to_jsonl(row | {"passed": True}, row | {"passed": False}))
    [(actual, counts)] = count_by_item(run.series[0]).items()
    assert (actual.startswith(item), counts) == (True, (2, 1, 0))
    assert "Paris" not in repr(run)


def test_an_outage_is_an_error_but_a_failed_assertion_is_a_fail():
    rows = (
        "a,false,RateLimitError 429\nb,false,AssertionError: 500\nc,true,RateLimitError (retried)"
    )
    expected = {"a": (1, 0, 1), "b": (1, 0, 0), "c": (1, 1, 0)}
    run = parse_file(f"id,passed,error\n{rows}")
    assert count_by_series(run) == {"passed": expected}
    assert run.series[0].metadata.notes[0].startswith("Beside 1 fail, the file has an error")


def test_ids_that_start_again_in_each_group_are_not_pooled():
    rows = "subject,id,correct\nlaw,0,0\nlaw,0,1\nmath,{},1\n"
    assert count_by_series(parse_file(rows.format(0))) == {
        "correct": {"law/0": (2, 1, 0), "math/0": (1, 1, 0)}
    }
    assert count_by_series(parse_file(rows.format(1))) == {
        "correct": {"0": (2, 1, 0), "1": (1, 1, 0)}
    }


@pytest.mark.parametrize(
    "content",
    [
        "name,n,c\na,10,9\nb,100,1\nTotal,110,10",
        "id,n,c\na,10,9\nb,100,1\nSum,110,10",
        "id,n,c\na,10,9\nb,10,2\nAverage,10,5.5",
        "id,n,c\na,10,9\nb,10,2\nTotal,20,11\nMean,10,5.5",
        "id,passed\na,1\nb,0\nTotal,1",
        "id,passed\na,yes\nb,no\nOverall,50%",
        "id,passed\na,1\nb,0\nAverage of both,0.5",
        "id,score\na,1\nb,0\nMean,0.5",
        "task,small,large\na,P,P\nb,F,P\nTotal,1,2",
    ],
)
def test_a_summary_row_is_no_item(content):
    run = parse_file(content)
    assert {len(series.items.ids) for series in run.series} == {2}
    assert "summary row" in run.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "id,n,c\na,10,9\nTotal:,110,10",
        "id,passed\na,1\nb,1\nTotal,0",
        "id,score\na,1\nb,0\nAverage,0.9",
        "id,n,c\na,10,9\nb,100,1\nAll,110,10",
    ],
)
def test_a_last_row_that_may_be_a_summary_is_refused(content):
    assert "totals" in get_error_message(content)


@pytest.mark.parametrize("item", ["sum", "two-sum", "running average", "mean_absolute_error"])
@pytest.mark.parametrize(
    "row", ["id,passed\na,0\nb,0\n{},0\nc,1", "id,n,c\na,5,5\nb,5,5\n{},5,5\nc,5,1"]
)
def test_an_item_that_matches_the_rows_above_by_chance_is_kept(item, row):
    assert item in parse_file(row.format(item)).series[0].items.ids


@pytest.mark.parametrize("rows", ["sum,10,9\nmean,10,1", "t1,5,1\nt2,5,1\nt3,10,2"])
def test_an_item_that_only_resembles_totals_is_kept(rows):
    assert len(parse_file(f"id,n,c\n{rows}").series[0].items.ids) == rows.count("\n") + 1


@pytest.mark.parametrize("column", ["total", "attempts"])
def test_a_column_that_may_count_something_else_is_not_taken_for_n(column):
    assert f"the passes out of “{column}”" in get_error_message(
        f"id,correct,{column}\n1,1,350\n2,0,420\n"
    )


def test_tau_bench_passes_at_full_marks_whatever_other_rewards_occur():
    trials = [{"task_id": item, "trial": 0, "reward": r} for item, r in enumerate([0.71, 0.83, 1])]
    metadata = parse_file(trials).series[0].metadata
    assert (metadata.pass_threshold, metadata.partial_count) == (1, 2)


def test_tasks_numbered_from_zero_are_positions():
    trials = [{"task_id": item, "trial": 0, "reward": 1} for item in range(3)]
    assert parse_file(trials).series[0].metadata.positional_ids


def test_the_order_of_files_does_not_change_the_task():
    row = to_jsonl({"doc_id": 0, "filter": "none", "metrics": ["acc"], "acc": 1})
    files = [
        ("samples_mmlu_law_2026-01-01.jsonl", row),
        ("samples_mmlu_art_2026-01-01.jsonl", row + "\n"),
    ]
    for order in (files, files[::-1]):
        assert parse_named_files(dict(order)).series[0].metadata.task == "mmlu_art, mmlu_law"


def test_a_hidden_sheet_is_not_scored():
    book = openpyxl.Workbook()
    for sheet, passed in ((book.active, 0), (book.create_sheet("final"), 1)):
        sheet.append(["id", "passed"])
        sheet.append(["a", passed])
    book.active.sheet_state = "hidden"
    book.active = 1
    book.save(saved := io.BytesIO())
    assert count_by_series(parse_file(saved.getvalue())) == {"passed": {"a": (1, 1, 0)}}


@pytest.mark.parametrize(
    "text",
    ["1,200,37\n2,200,0", "1 200 37\n2 200 0", "1\t3/200\n2\t4/200", "1. 3\n2. 4", "10,3\n10,4"],
)
def test_pasted_columns_are_not_more_items(text):
    with pytest.raises(ParseError, match="look like columns"):
        parse_paste(text, 200)


@pytest.mark.parametrize("text", ["3, 0, 7\n9, 2, 5", "3/9, 0/9\n7/9, 9/9\n2/9, 5/9"])
def test_a_list_of_counts_may_wrap(text):
    counts = count_by_item(parse_paste(text, 9).series[0]).values()
    assert [c for _, c, _ in counts] == [3, 0, 7, 9, 2, 5]


def test_counts_in_a_file_and_markdown_tables_are_read():
    assert count_by_series(parse_file("3/10\r\n0/5\r\n")) == {
        "passes": {"1": (10, 3, 0), "2": (5, 0, 0)}
    }
    markdown = "| id | passed |\n|:---|---:|\n| a | yes |\n"
    assert count_by_series(parse_file(markdown)) == {"passed": {"a": (1, 1, 0)}}


@pytest.mark.parametrize(
    "part",
    [
        "id,passed\na,0\nb,0\n",
        '\ufeff"id","correct"\r\na,0\r\nb,0\r\n',
        "| model | id | passed |\n| x | a | 0 |\n| x | b | 0 |\n",
    ],
)
@pytest.mark.parametrize("copy_count", [2, 20_000], ids=["csv", "pyarrow"])
def test_a_repeated_header_is_not_scored_as_a_pass(part, copy_count):
    assert "line 4 repeats the header" in get_error_message(part * copy_count)


@pytest.mark.parametrize("table", ["correct\ncorrect\nwrong", "id,passed\n1,passed\n2,failed"])
def test_a_result_may_equal_its_column_name(table):
    assert count_by_item(parse_series(table)) == {"1": (1, 1, 0), "2": (1, 0, 0)}


def test_totals_of_several_models_at_the_end_are_refused():
    rows = "x,a,1\nx,b,0\ny,a,1\ny,b,1\nx,Average,0.5\ny,Average,1"
    assert "line 7: the last rows look like totals" in get_error_message(f"model,id,passed\n{rows}")
    samples = parse_series("id,trial,passed\na,1,1\na,2,1\nAverage,1,0\nAverage,2,1")
    assert count_by_item(samples)["Average"] == (2, 1, 0)


def test_p_is_partial_credit_in_a_series_that_has_no_other_letter():
    run = parse_file("model,id,score\nx,a,C\nx,b,P\ny,a,P\ny,b,P")
    assert list(map(list_scores, run.series)) == [[1, 0.5], [0.5, 0.5]]


def test_percentages_are_not_rescaled_unless_they_exceed_100():
    series = parse_series("id,score\na,85%\nb,40%", scale=Scale(0, 100))
    assert (list_scores(series), series.metadata.scale) == ([0.85, 0.4], Scale(0, 1))
    assert parse_series("id,score\na,150%", scale=Scale(0, 2)).metadata.scale == Scale(0, 2)


def test_columns_with_similar_names_are_not_pooled():
    run = parse_file("id,Score,score,acc\na,1,0,1", result_columns=("Score", "score", "acc"))
    assert list(map(list_scores, run.series)) == [[1], [0], [1]]
    run = parse_file("id,passed,passed,passed (2)\na,1,0,1")
    assert list(map(list_scores, run.series))[:2] == [[1], [0]]


def test_a_score_with_a_comma_is_refused_if_its_scale_allows_thousands():
    table = "id;score\na;1,200\nb;3"
    assert "“1,200” could mean two things" in get_error_message(table, scale=Scale(0, 2000))
    assert list_scores(parse_series(table, scale=Scale(0, 5))) == [1.2, 3]
