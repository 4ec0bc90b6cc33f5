"""Tables whose likeliest reading gives a false score, and ordinary tables that resemble them."""

import numpy as np
import pytest

from calculator.series import Scale
from tests.readers.files import get_ambiguity, get_error_message, list_scores, parse_file

ITEMS = range(20)
FIRST = [int(item < 14) for item in ITEMS]  # 70%
SECOND = [item % 2 for item in ITEMS]  # 50%
PREDICTIONS = [gold if is_right else 1 - gold for gold, is_right in zip(SECOND, FIRST, strict=True)]


def make_csv(**columns):
    rows = zip(ITEMS, *columns.values(), strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in [("id", *columns), *rows])


def spell_flags(flags, true_text, false_text):
    return [true_text if flag else false_text for flag in flags]


def compute_means(content, **options):
    run = parse_file(content, **options)
    return {series.name: round(np.mean(list_scores(series)), 4) for series in run.series}


def accept_suggestion(content, **options):
    """Return each series' mean under the mapping that the column picker suggests."""
    return compute_means(content, **vars(get_ambiguity(content)[1]), **options)


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {
                "gold": spell_flags(SECOND, "yes", "no"),
                "small": spell_flags(PREDICTIONS, "yes", "no"),
                "large": spell_flags(SECOND, "yes", "no"),
            },
            {"small": 0.7, "large": 1},
        ),
        ({"expected": SECOND, "result": PREDICTIONS}, {"result": 0.7}),
        ({"correct": SECOND, "predicted": PREDICTIONS}, {"predicted": 0.7}),
        (
            {"correct": spell_flags(SECOND, "A", "B"), "pred": spell_flags(PREDICTIONS, "A", "B")},
            {"pred": 0.7},
        ),
        ({"label": SECOND, "pred": PREDICTIONS, "score": [0.8] * 20}, {"pred": 0.7}),
        ({"label": SECOND, "prediction": PREDICTIONS}, {"prediction": 0.7}),
    ],
)
def test_predictions_are_compared_with_the_suggested_reference(columns, expected):
    assert accept_suggestion(make_csv(**columns)) == expected


@pytest.mark.parametrize(
    "columns",
    [
        {"gold": SECOND, "pred": PREDICTIONS, "correct": FIRST},
        {"answer": SECOND, "prediction": PREDICTIONS, "correct": FIRST},
        {"gold": SECOND, "pred": PREDICTIONS, "score": FIRST},
        {
            "expected": spell_flags(SECOND, "yes", "no"),
            "result": spell_flags(FIRST, "pass", "fail"),
        },
    ],
)
def test_a_graded_column_beside_a_reference_needs_no_mapping(columns):
    assert list(compute_means(make_csv(**columns)).values()) == [0.7]


def test_a_prediction_matches_whatever_its_case_and_a_blank_one_fails():
    table = "id,key,guess\na,Paris, paris\nb,8,8.0\nc,Rome,\nd,Rome,Oslo"
    mapping = {"result_columns": ("guess",), "reference_column": "key"}
    assert list_scores(parse_file(table, **mapping).series[0]) == [1, 1, 0, 0]
    assert "the result is missing" in get_error_message(table + "\ne,,", **mapping)
    assert "needs result columns" in get_error_message(table, reference_column="key")


def test_blanks_beside_only_passes_are_fails_once_the_pass_value_is_given():
    table = make_csv(small=spell_flags(SECOND, "✓", ""), large=spell_flags(FIRST, "✓", ""))
    assert "give “✓” as the pass value" in get_ambiguity(table)[0]
    assert accept_suggestion(table, pass_value="✓") == {"small": 0.5, "large": 0.7}


def test_a_scalar_that_needs_all_checks_is_the_result():
    rows = [
        {"id": i, "follows_all": bool(FIRST[i]), "follows": [True, bool(FIRST[i])]} for i in ITEMS
    ]
    assert compute_means(rows) == {"follows_all": 0.7}


def test_a_list_beside_its_criteria_is_one_sample():
    rows = [{"id": i, "scores": [1, FIRST[i]], "rubric": ["tone", "facts"]} for i in ITEMS]
    [series] = parse_file(rows).series
    assert list_scores(series) == spell_flags(FIRST, 1, 0.5)
    assert series.metadata.pass_threshold is None


def test_a_success_that_seldom_fails_beside_a_score_is_the_call_status():
    table = make_csv(success=[True] * 19 + [False], score=[*FIRST[:19], ""])
    [series] = parse_file(table, **vars(get_ambiguity(table)[1])).series
    assert (series.name, list_scores(series), series.samples.errored.sum()) == ("score", FIRST, 1)
    rows = [{"id": i, "success": i > 0, "grade": {"correct": FIRST[i]}} for i in ITEMS]
    assert accept_suggestion(rows) == {"grade.correct": 0.7}


def test_a_success_that_follows_the_score_is_the_result():
    table = make_csv(success=[True] * 19 + [False], score=[0.9] * 19 + [0.2])
    assert compute_means(table) == {"success": 0.95}
    assert parse_file(table).notes == ["Did not score the result columns “score”."]


@pytest.mark.parametrize(
    ("name", "words"), [("review", ("pass", "fail")), ("match", (True, False))]
)
def test_a_verdict_beside_a_graded_score_is_suggested(name, words):
    table = make_csv(accuracy=[0.3] * 20, **{name: spell_flags(FIRST, *words)})
    assert accept_suggestion(table) == {name: 0.7}


def test_counts_that_may_be_unit_tests_have_a_note():
    assert "For unit tests" in parse_file("id,passed,total\na,7,10").notes[0]
    assert not parse_file("id,passed,n\na,7,10").notes


@pytest.mark.parametrize("name", ["correct.1", "human_correct", "correct_tuned"])
def test_a_variant_of_the_verdict_is_a_series_or_is_named_in_a_note(name):
    columns = {"correct": FIRST, name: SECOND}
    assert compute_means(make_csv(**columns)) == {"correct": 0.7, name: 0.5}
    run = parse_file(make_csv(model=["m"] * 20, **columns))
    assert [series.name for series in run.series] == ["m"]
    assert f"Did not score the result columns “{name}”" in run.notes[0]


def test_a_boolean_accuracy_ranks_with_other_verdicts():
    table = make_csv(cause_accuracy=map(bool, FIRST), patch_success=map(bool, SECOND))
    assert compute_means(table) == {"cause_accuracy": 0.7, "patch_success": 0.5}


@pytest.mark.parametrize("name", ["not_correct", "expected_pass", "false_claims_of_success"])
def test_a_column_that_is_no_score_makes_no_series(name):
    assert compute_means(make_csv(actual_pass=FIRST, **{name: SECOND})) == {"actual_pass": 0.7}


@pytest.mark.parametrize(
    ("columns", "options", "expected"),
    [
        ({"attempts": [3] * 20, "passed": FIRST}, {}, {"passed": 0.7}),
        ({"correct_x": FIRST, "correct_y": SECOND}, {}, {"correct_x": 0.7, "correct_y": 0.5}),
        (
            {"category": spell_flags(FIRST, "correct", "vague")},
            {"pass_value": "correct"},
            {"category": 0.7},
        ),
        (
            {"correctness": [8] * 20, "overall": [6] * 20},
            {"scale": Scale(0, 10)},
            {"correctness": 8, "overall": 6},
        ),
    ],
)
def test_the_first_suggestion_gives_the_score(columns, options, expected):
    assert accept_suggestion(make_csv(**columns), **options) == expected


def test_a_label_that_spells_a_blank_is_its_own_series():
    table = "id,method,passed\na,,1\nb,,1\na,no method,0\nb,no method,0"
    assert compute_means(table) == {"no method": 1, "method=no method": 0}


def test_points_are_divided_by_their_maximum():
    assert compute_means("id,score,max_score\na,1,2\nb,10,10") == {"score": 0.75}
    assert compute_means("id,score,max_score\na,0.2,5\nb,1,5") == {"score": 0.6}
    assert compute_means("id,score,max_score\na,4,5\nb,error,5") == {"score": 0.4}
    table = "id,score,max_score\na,1,2\nb,0,2"
    assert compute_means(table) == {"score": 0.25}
    assert compute_means(table, scale=Scale(0, 1)) == {"score": 0.5}


@pytest.mark.parametrize(
    ("header", "footer"),
    [
        ("", "Accuracy,0.7\n"),
        ("", "Pass rate,70%\n"),
        ("", ",0.7\n"),
        ("", "mean,0.7\nstd,0.47\n"),
        ("", "count,20\nmean,0.7\nmin,0\nmax,1\n"),
        ("Average,0.7\n", ""),
    ],
)
def test_statistics_at_either_end_are_no_items(header, footer):
    run = parse_file(make_csv(score=FIRST).replace("\n", f"\n{header}", 1) + footer)
    assert list_scores(run.series[0]) == FIRST
    assert "summary row" in run.notes[0]


@pytest.mark.parametrize("label", ["Accuracy", "Pass rate"])
def test_the_rate_under_each_model_is_no_item(label):
    table = "id,model,correct\n"
    for model, results in {"a": FIRST, "b": [1] * 20}.items():
        table += "".join(f"{item},{model},{result}\n" for item, result in enumerate(results))
        table += f"{label},{model},{np.mean(results)}\n"
    run = parse_file(table)
    assert [list_scores(series) for series in run.series] == [FIRST, [1] * 20]
    assert "2 summary rows" in run.notes[0]


def test_an_item_called_accuracy_is_kept():
    [series] = parse_file(make_csv(score=FIRST) + "Accuracy,1\nAccuracy,0\n").series
    assert series.items.ids[20:] == ["Accuracy"]


def make_dated_csv(rows):
    return "id,date,correct\n" + "".join(
        f"{i},2026-01-0{day},{result}\n" for i, day, result in rows
    )


def test_runs_of_two_dates_are_kept_apart():
    rows = [*zip(ITEMS, [1] * 20, FIRST, strict=True), *zip(ITEMS, [2] * 20, SECOND, strict=True)]
    assert compute_means(make_dated_csv(rows)) == {"2026-01-01": 0.7, "2026-01-02": 0.5}


@pytest.mark.parametrize("is_sorted_by_item", [False, True])
@pytest.mark.parametrize("first_day_row_count", [7, 10, 30, 33])
def test_a_run_that_crosses_midnight_is_one_series(is_sorted_by_item, first_day_row_count):
    samples = [*enumerate(FIRST), *enumerate(SECOND)]
    samples = sorted(samples) if is_sorted_by_item else samples
    rows = [(i, 1 + (row >= first_day_row_count), x) for row, (i, x) in enumerate(samples)]
    assert compute_means(make_dated_csv(rows)) == {"correct": 0.6}


def test_an_item_with_the_name_of_a_statistic_is_kept():
    [series] = parse_file(make_csv(score=FIRST) + "max,1\nAverage,0.714\n").series
    assert series.items.ids[20:] == ["max"]


def make_retry_table(column, item_count=20):
    """Even items pass at once, and odd items on their second attempt."""
    rows = [f"{i},{a + 1},{int(a == i % 2)}" for i in range(item_count) for a in range(i % 2 + 1)]
    return "\n".join([f"id,{column},passed", *rows])


@pytest.mark.parametrize("column", ["attempt", "round", "iteration"])
def test_numbered_retries_are_suggested_as_series(column):
    assert accept_suggestion(make_retry_table(column)) == {f"{column}=1": 0.5, f"{column}=2": 1}


def test_retries_in_columns_suggest_the_first():
    assert accept_suggestion("id,try_1,try_2\na,1,\nb,0,1") == {"try_1": 0.5}


def test_retries_in_row_order_are_series_unless_they_may_be_chance():
    table = make_retry_table("timestamp")
    assert list(compute_means(table).values()) == [0.5, 1]
    assert "retries" in parse_file(table).notes[0]
    assert compute_means(table, attempt_column="") == {"passed": 0.6667}
    assert compute_means(make_retry_table("timestamp", 4)) == {"passed": 0.6667}


def test_rows_of_unit_tests_are_items_clustered_by_task():
    rows = [f"t{i},t{i}_{test},{int(test or i % 2)}" for i in range(600) for test in range(2)]
    table = "\n".join(["task_id,test_case,passed", *rows])
    [series] = parse_file(table, **vars(get_ambiguity(table)[1])).series
    assert len(series.items.ids) == 1200
    assert len(series.items.groupings[series.metadata.default_cluster].labels) == 600


def test_systems_with_their_own_ids_are_suggested_as_series():
    table = make_csv(approach=["base"] * 10 + ["tuned"] * 10, correct=FIRST)
    assert accept_suggestion(table) == {"base": 1, "tuned": 0.4}
    assert compute_means(table, series_column="") == {"correct": 0.7}
    uneven = make_csv(method=spell_flags(FIRST, "exact", "judge"), correct=FIRST)
    assert compute_means(uneven) == {"correct": 0.7}


def test_an_unknown_id_column_is_suggested():
    table = "attack_id,correct\na,1\na,0\nb,1\nb,1"
    assert get_ambiguity(table)[1].id_column == "attack_id"
    assert accept_suggestion(table) == {"correct": 0.75}


@pytest.mark.parametrize(("error_id", "expected"), [(20, (21, 1)), (19, (20, 0))])
def test_an_array_of_errors_adds_the_items_that_have_no_result(error_id, expected):
    results = [{"id": item, "correct": FIRST[item]} for item in ITEMS]
    [series] = parse_file({"errors": [{"id": error_id, "error": "503"}], "results": results}).series
    assert (len(list_scores(series)), series.samples.errored.sum()) == expected


@pytest.mark.parametrize(
    ("column", "is_correlated", "expected"),
    [("language", False, 40), ("split", True, 40), ("split", False, None)],
)
def test_an_id_under_two_groups_is_a_cluster_only_on_evidence(column, is_correlated, expected):
    rows = [
        f"{group},{item},{item % 2 if is_correlated or group == 'a' else item // 2 % 2}"
        for group in "ab"
        for item in range(40)
    ]
    [series] = parse_file("\n".join([f"{column},id,correct", *rows])).series
    clusters = series.items.groupings.get(series.metadata.default_cluster)
    assert (len(series.items.ids), clusters and len(clusters.labels)) == (80, expected)


def test_c_beside_f_is_a_letter_grade():
    assert "“C” is not a pass" in get_ambiguity("id,score\na,C\nb,F")[0]


def test_a_numeric_status_has_a_note():
    assert parse_file("id,status\na,0\nb,1").notes == [
        "Read a status of 1 as a pass, and 0 as a fail."
    ]


def test_an_empty_answer_column_keeps_no_answers():
    table = make_csv(pred=SECOND, passed=FIRST)
    assert parse_file(table, answer_column="").series[0].samples.answer_code is None
