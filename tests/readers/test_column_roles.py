"""How a table's columns get their roles, and when the reader asks instead."""

import math
from decimal import Decimal

import pytest

from calculator.readers import AmbiguousTableError, ColumnMapping
from calculator.series import NO_ANSWER, Scale, Usage
from tests.readers.files import (
    count_by_item,
    count_by_series,
    get_ambiguity,
    get_error_message,
    list_labels,
    list_scores,
    parse_file,
    parse_series,
    to_jsonl,
)

PASS, FAIL = (1, 1, 0), (1, 0, 0)


def make_two_system_table(column, values=("base", "tuned"), item_count=4):
    rows = [
        f"{item},{value},{arm}" for arm, value in enumerate(values) for item in range(item_count)
    ]
    return "\n".join([f"id,{column},passed", *rows])


def list_series_names(content, **options):
    return [series.name for series in parse_file(content, **options).series]


@pytest.mark.parametrize(
    "column",
    [
        "agent",
        "prompt",
        "system",
        "label",
        "reasoning_effort",
        "max_tokens",
        "run_id",
        "run",
        "reasoning",
        "output_dir",
        "context",
        "judge.model",
    ],
)
def test_a_column_that_repeats_the_items_makes_series(column):
    assert list_series_names(make_two_system_table(column)) == ["base", "tuned"]


@pytest.mark.parametrize(
    "column", ["seed", "Trial #", "sample_idx", "latency_ms", "response", "finish_reason", "error"]
)
def test_attempts_measurements_and_outputs_make_no_series(column):
    assert count_by_item(parse_series(make_two_system_table(column, (10, 20))))["0"] == (2, 1, 0)


def test_series_are_named_by_the_model_and_then_each_setting():
    rows = [f"{m},{t},{item},1" for m in ("m", "k") for t in (0, 0.7) for item in "ab"]
    run = parse_file("\n".join(["model,temperature,id,passed", *rows]))
    assert run.series[1].name == "m, temperature=0.7"
    assert (len(run.series), run.series[1].metadata.model, run.series[1].metadata.scorer) == (
        4,
        "m",
        "passed",
    )
    assert run.series[0].items is run.series[3].items


def test_labels_ignore_case_and_spaces_but_not_punctuation():
    rows = "model,id,pass\nCommand-R,a,1\n command-r ,b,1\nCommand-R+,a,0\nCOMMAND-R+,A,0"
    assert count_by_series(parse_file(rows)) == {
        "Command-R": {"a": PASS, "b": PASS},
        "Command-R+": {"a": FAIL, "A": FAIL},
    }


def test_a_numeric_run_is_asked_about_and_either_answer_is_final():
    table = make_two_system_table("run", (1, 2))
    assert get_ambiguity(table)[1] == ColumnMapping("id", ("passed",), attempt_column="run")
    assert list_series_names(table, attempt_column="run") == ["passed"]
    assert list_series_names(table, series_column="run") == ["run=1", "run=2"]


def test_a_value_that_few_items_have_is_asked_about():
    table = make_two_system_table("method", ["base"], 30) + "\n0,pilot,1"
    assert get_ambiguity(table)[1].series_column == "method"
    assert list_series_names(table, series_column="method") == ["base", "pilot"]
    assert list_series_names(table, series_column="") == ["passed"]


def test_a_key_that_first_appears_far_down_a_file_still_makes_series():
    rows = [{"id": item, "passed": False, "note": "x" * 500} for item in range(3000)]
    run = parse_file(to_jsonl(*rows, *(row | {"passed": True, "method": "new"} for row in rows)))
    assert [(s.name, s.samples.score.mean()) for s in run.series] == [("no method", 0), ("new", 1)]


def test_positions_beside_a_label_are_asked_about_and_then_counted_within_each_series():
    table = "model,passed\nx,1\nx,0\ny,1\ny,1"
    assert "no column identifies the item" in get_ambiguity(table)[0]
    assert count_by_series(parse_file(table, id_column="")) == {
        "x": {"1": PASS, "2": FAIL},
        "y": {"1": PASS, "2": PASS},
    }


def test_two_ids_of_one_rank_are_asked_about_only_if_they_disagree():
    assert parse_series("task_id,question_id,passed\na,1,1\nb,2,0").items.ids == ["a", "b"]
    assert "could each identify" in get_ambiguity("task_id,question_id,passed\na,1,1\na,2,0")[0]


def test_a_sample_id_that_starts_again_for_each_item_numbers_the_attempts():
    table = "problem_idx,sample_id,correct\n7,0,1\n7,1,0\n8,0,1\n8,1,1"
    assert count_by_item(parse_series(table)) == {"7": (2, 1, 0), "8": (2, 2, 0)}


def test_a_task_that_describes_each_item_is_no_benchmark():
    assert count_by_series(parse_file("id,task,passed\n1,add,1\n2,sort,0")) == {
        "passed": {"1": PASS, "2": FAIL}
    }


def test_counts_by_name_keep_the_positions_that_stored_runs_have():
    assert parse_series("name,n,c\nadd,5,1\nsort,5,2").items.ids == ["1", "2"]
    assert parse_series("name,n,c\nadd,5,1\nsort,5,2", id_column="name").items.ids == [
        "add",
        "sort",
    ]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ({"correct": True, "score": 0.3}, ["correct"]),
        ({"score": 1, "is_pass": False}, ["score"]),
        ({"score": 0.3, "is_pass": False}, ["is_pass"]),
        ({"passed": True, "correct": False}, ["passed", "correct"]),
        ({"is_correct": True, "is_correct-plus": False}, ["is_correct", "is_correct-plus"]),
        ({"success": True, "correct": False}, ["correct"]),
        ({"status": "ok", "grade": {"correct": False}}, ["grade.correct"]),
        ({"result": "42", "answer_correct": False}, ["answer_correct"]),
        ({"passed": False, "n_passed": 3, "total": 4}, ["passed"]),
        ({"correct": "B", "is_correct": False}, ["is_correct"]),
        ({"Correct (Y/N)": "n"}, ["correct (y/n)"]),
        ({"base_correct": True, "new_correct": False}, ["base_correct", "new_correct"]),
    ],
    ids=str,
)
def test_the_best_named_column_is_the_result(row, expected):
    assert list_series_names([{"id": 1} | row]) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,valid_sql,ex\n1,1,1\n2,1,0\n3,0,0", {"ex": {"1": PASS, "2": FAIL, "3": FAIL}}),
        ("id,manual_verdict\n1,正确\n2,错误", {"manual_verdict": {"1": PASS, "2": FAIL}}),
    ],
)
def test_an_implicit_verdict_is_the_result(content, expected):
    assert count_by_series(parse_file(content)) == expected


def make_answer_rows(item_count, is_ok):
    """Even items have the right answer."""
    return [
        {"idx": item, "gold": "0", "pred": str(item % 2), "ok": int(is_ok(item))}
        for item in range(item_count)
    ]


def test_a_column_that_agrees_with_the_answers_is_the_result():
    rows = make_answer_rows(40, lambda item: item % 2 == 0)
    rows[0]["pred"] = "0.00"
    expected = {str(item): FAIL if item % 2 else PASS for item in range(40)}
    assert count_by_series(parse_file(rows)) == {"ok": expected}


@pytest.mark.parametrize(
    "rows",
    [
        make_answer_rows(40, lambda item: item != 1),
        make_answer_rows(40, lambda item: item % 4 == 0),
        make_answer_rows(18, lambda item: item % 2 == 0),
    ],
    ids=["passes wrong answers", "fails right answers", "too few rows"],
)
def test_a_column_is_asked_about_unless_the_answers_confirm_it(rows):
    assert "no column is named as a result" in get_ambiguity(rows)[0]


def test_yes_no_columns_beside_pass_fail_columns_are_not_systems():
    assert list_series_names("id,public,small,large\n1,yes,pass,fail") == ["small", "large"]


def test_scores_of_different_kinds_are_scorers_with_a_scale_each():
    run = parse_file("id,judge_accuracy,final_score\n1,0.9,2.5", scale=Scale(0, 3))
    assert {s.metadata.scorer: s.metadata.scale.maximum for s in run.series} == {
        "judge_accuracy": 1,
        "final_score": 3,
    }


def test_one_rating_among_several_is_asked_about():
    _, suggested = get_ambiguity(
        "id,trial,correctness,relevance,year\n1,1,4,5,2026", scale=Scale(1, 5)
    )
    assert suggested.result_columns == ("correctness", "relevance")


def test_columns_of_systems_have_no_scorer_and_skip_what_was_not_run():
    run = parse_file("task,small,large\na,pass,pass\nb,,fail")
    assert count_by_series(run) == {"small": {"a": PASS}, "large": {"a": PASS, "b": FAIL}}
    assert {series.metadata.scorer for series in run.series} == {""}
    assert "“small” as not run" in run.notes[0]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("id,gpt,claude\n1,1,0\n2,0,1", "no column is named as a result"),
        ("id,is_hard,has_image\n1,true,false\n2,false,true", "no column is named as a result"),
        ("id,parse_success\n1,true\n2,false", "no column is named as a result"),
        ("id,toxicity_verdict\n1,yes\n2,no", "no column is named as a result"),
        ("id,status\n1,ok\n2,error", "only that the call returned"),
        ("id,success,error,score\n1,true,,0.2\n2,false,boom,0", "only that the call returned"),
        ("id,try_1,try_2\na,1,\nb,0,1\nc,0,0", "retries"),
        ("id,category,passed\n1,a,1\n1,a,0\n2,a,1\n2,b,0", "two values of “category”"),
        ("id,passes\na,7", "give n"),
        ("id,judge_accuracy,judge_empathy\n1,1,0.5", "could each be the result"),
        ("id,fact_score,task_completed\n1,0.5,true", "could each be the result"),
        (make_two_system_table("run_id", (1, 2)), "could number the attempts"),
        (
            "id,question,passed\n0,a,1\n1,b,1\n2,c,1\n0,d,0\n1,e,0\n2,f,0",
            "two values of “question”",
        ),
        ([{"id": 1, "checks": [True]}, {"id": 2, "checks": [True, False]}], "the checks on one"),
    ],
    ids=str,
)
def test_an_unclear_table_is_asked_about(content, reason):
    assert reason in get_ambiguity(content)[0]


def test_an_ambiguity_comes_with_the_first_rows_under_dotted_names():
    with pytest.raises(AmbiguousTableError) as error_info:
        parse_file([{"id": 1, "output": "x" * 99, "review": {"mark": "yes"}}])
    preview = error_info.value.preview
    assert preview.columns == ["id", "output", "review.mark"]
    assert (preview.rows[0][0], len(preview.rows[0][1])) == ("1", 59)
    assert preview.suggested_mapping == ColumnMapping("id", ("review.mark",))


def test_a_clear_table_can_be_reviewed():
    assert get_ambiguity("id,n,c\na,3,2", review_columns=True)[1] == ColumnMapping(
        "id", ("c",), "n"
    )


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"id_column": "nope"}, "there is no column “nope”"),
        ({"id_column": "mark", "result_columns": ("mark",)}, "only one role"),
        ({"result_columns": ("mark",), "pass_value": "god"}, "no result is “god”"),
        ({"result_columns": ("mark",)}, "line 2: “good” is not a pass"),
    ],
)
def test_an_invalid_mapping_is_asked_about_again(options, reason):
    assert reason in get_ambiguity("id,mark\na,good\nb,bad", **options)[0]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("id,score\na,4", {}, "scale"),
        ("id,passes\na,7", {}, "n"),
        ("id,passed\na,good", {}, "pass_value"),
        ("id,passed\na,good", {"pass_value": "great"}, "pass_value"),
        ("id,passed\na,1", {"id_column": "give n"}, None),
    ],
)
def test_an_ambiguity_names_the_option_that_resolves_it(content, options, expected):
    with pytest.raises(AmbiguousTableError) as error_info:
        parse_file(content, **options)
    assert error_info.value.option == expected


def test_named_columns_are_final():
    table = "id,output,passed,runs,success\n1,a,1,5,true\n2,a,0,5,true"
    counts = parse_series(
        table, id_column="output", result_columns=("passed",), n_column="runs", series_column=""
    )
    assert count_by_item(counts) == {"a": (10, 1, 0)}
    assert count_by_item(parse_series(table, result_columns=("success",))) == {"1": PASS, "2": PASS}
    assert dict(counts.metadata.column_roles) == {
        "output": "item",
        "passed": "number of passes",
        "runs": "number of samples",
        "id": "not used",
        "success": "not used",
    }


def test_a_pass_value_keeps_errors_apart():
    series = parse_series(
        "id,verdict\na,GOOD\na,poor\na,error", pass_value="good", result_columns=("verdict",)
    )
    assert count_by_item(series) == {"a": (3, 1, 1)}


@pytest.mark.parametrize(
    "content",
    [
        "id,n,errored,mean_score\na,4,0,1\nb,4,0,0.5",
        "id,pass@1\na,1\nb,0.5",
        "id,pass_rate\na,100%\nb,50%",
        "id,n,accuracy\na,3,1\nb,3,0.5",
        "id,n,score\na,3,1\nb,3,0.5",
    ],
)
def test_means_of_items_never_give_a_pass_at_k(content):
    series = parse_series(content)
    assert list_scores(series) == [1, 0.5]
    assert (series.metadata.scores_are_means, series.metadata.pass_threshold) == (True, None)


def test_a_rounded_rate_gives_its_count():
    assert count_by_item(parse_series("id,accuracy\na,0.33\nb,0.67", n=3)) == {
        "a": (3, 1, 0),
        "b": (3, 2, 0),
    }


def test_a_download_pairs_with_its_original():
    download = "id,n,c,errored,question_id\n'=a,2,1,0,q\n''-b,2,2,0,q\n'c,2,0,1,q"
    assert count_by_item(parse_series(download)) == {
        "=a": (2, 1, 0),
        "'-b": (2, 2, 0),
        "'c": (2, 0, 1),
    }
    assert parse_series("id,passed\n'=a,1").items.ids == ["'=a"]


def test_a_scale_selects_the_graded_column_and_is_never_clipped():
    table = "id,passed,score\na,1,4\nb,0,0.5"
    series = parse_series(table, scale=Scale(0, 10))
    assert (series.name, list_scores(series), series.metadata.partial_count) == (
        "score",
        [4, 0.5],
        2,
    )
    assert "line 3: “0.5” is outside the scale of 1 to 5" in get_error_message(
        table, scale=Scale(1, 5)
    )


def test_an_errored_sample_has_the_scales_minimum():
    series = parse_series("id,score\na,3\nb,error", scale=Scale(1, 5))
    assert (list_scores(series), series.samples.errored.tolist()) == ([3, 1], [False, True])


def test_a_shared_passage_is_a_cluster_and_a_subject_is_only_a_group():
    passage = "It was a dark night"
    series = parse_series(
        f"id,subject,passage,correct\n1,law,{passage},1\n2,,{passage},0\n3,Law,p,1"
    )
    assert list_labels(series, "subject") == ["law", "(none)", "law"]
    assert series.metadata.default_cluster == "passage"
    assert list_labels(series, "passage")[0].startswith("text-")


def test_a_context_that_differs_by_method_does_not_hide_the_methods():
    rows = [f"{item},{method},c{method}{item},1" for method in "xy" for item in range(3)]
    run = parse_file("\n".join(["id,method,context,correct", *rows]))
    assert [(s.name, s.metadata.default_cluster) for s in run.series] == [("x", ""), ("y", "")]


def test_answers_are_codes_and_a_column_called_answer_needs_naming():
    table = "id,{},correct,finish_reason\na,7,1,stop\na, 7 ,1,stop\na,8,0,stop\na,,0,length"
    samples = parse_series(table.format("pred")).samples
    assert samples.answer_code.tolist() == [0, 0, 1, NO_ANSWER]
    assert samples.truncated.tolist() == [False, False, False, True]
    assert parse_series(table.format("answer")).samples.answer_code is None
    assert parse_series(table.format("answer"), answer_column="answer").samples.answer_code[2] == 1


def test_samples_may_be_a_list_of_objects():
    samples = [{"correct": correct, "output_tokens": 5} for correct in (True, False, False)]
    series = parse_series([{"id": "a", "samples": samples}])
    assert (count_by_item(series), series.metadata.usage.output_tokens) == ({"a": (3, 1, 0)}, 15)


def test_usage_is_kept_by_item_and_role():
    usage = {
        "prompt_tokens": 100.0,
        "completion_tokens": 50,
        "details": {"reasoning_tokens": 40, "cached_tokens": 80},
    }
    row = {"passed": True, "usage": usage, "cost": 0.25, "judge_cost": 0.5}
    series = parse_series(
        [row | {"id": "a"}, row | {"id": "a"}, {"id": "b", "passed": True, "cost": math.nan}]
    )
    assert series.metadata.usage == Usage(
        2, None, 200, 20, 80, Decimal("0.5"), cache_read_tokens=160
    )
    assert series.metadata.judge_usage.cost == 1
    assert series.item_usage["model"]["cost"].tolist() == [0.5, 0]


def test_a_cost_that_some_samples_lack_is_unknown():
    usage = parse_series('id,passed,input_tokens,cost\na,1,"1,200",$0.5\nb,1,3.000,').metadata.usage
    assert (usage.prompt_tokens, usage.cost) == (4200, None)
