import gzip

import pytest

from calculator.readers import ParseError
from calculator.series import FileReport, Usage
from tests.readers.files import (
    count_by_series,
    list_labels,
    make_inspect_log,
    make_inspect_sample,
    make_lm_eval_row,
    parse_named_files,
    to_jsonl,
)

PASS, FAIL = (1, 1, 0), (1, 0, 0)
FIRST, SECOND = "id,passed\n1,1\n2,0\n", "id,passed\n2,1\n3,0\n"


def make_log(item, **header):
    usage = {"lab/m": {"input_tokens": 10, "output_tokens": 2}}
    return make_inspect_log(make_inspect_sample(item, 1, "C", model_usage=usage), **header)


def test_files_that_share_no_item_are_shards():
    run = parse_named_files({"a": FIRST, "b": to_jsonl({"id": 3, "correct": True})})
    assert count_by_series(run) == {"passed": {"1": PASS, "2": FAIL, "3": PASS}}
    assert "Joined 2 files as shards" in run.notes[0]


def test_files_that_share_items_are_separate_series():
    run = parse_named_files({"a.csv": FIRST, "b.csv": SECOND})
    assert count_by_series(run) == {
        "a.csv: passed": {"1": PASS, "2": FAIL},
        "b.csv: passed": {"2": PASS, "3": FAIL},
    }
    assert "share items" in run.notes[0]


def test_merging_pools_samples():
    run = parse_named_files({"a": FIRST, "b": SECOND, "c": [{"id": 2.0, "pass": 1}]}, merge=True)
    assert count_by_series(run) == {"passed": {"1": PASS, "2": (3, 2, 0), "3": FAIL}}
    assert "Merged 3 files" in run.notes[0]


@pytest.mark.parametrize("merge", [False, True])
def test_models_named_in_tables_are_never_pooled(merge):
    files = {"a": "model,id,pass\nx,1,1", "b": "model,id,pass\ny,1,0"}
    assert count_by_series(parse_named_files(files, merge)) == {"x": {"1": PASS}, "y": {"1": FAIL}}


@pytest.mark.parametrize("merge", [False, True])
def test_the_same_file_twice_is_refused_even_if_one_is_gzipped(merge):
    with pytest.raises(ParseError, match="b: this is the same file as “a”"):
        parse_named_files({"a": FIRST, "b": gzip.compress(FIRST.encode())}, merge)


def test_lm_eval_subjects_join_and_keep_the_ids_that_they_have_alone():
    files = {
        "samples_mmlu_law_2025-01-02T03-04.jsonl": to_jsonl(make_lm_eval_row(0, acc=1)),
        "samples_mmlu_art_2025-01-02T03-04.jsonl": to_jsonl(make_lm_eval_row(0, acc=0)),
    }
    alone = [parse_named_files({name: text}).series[0].items.ids[0] for name, text in files.items()]
    assert count_by_series(parse_named_files(files)) == {
        "acc,none": dict(zip(alone, [PASS, FAIL], strict=True))
    }


def test_shards_add_up_their_usage():
    (series,) = parse_named_files({"a": make_log(1), "b": make_log(2)}).series
    assert series.metadata.usage == Usage(2, None, 20, 4)


@pytest.mark.parametrize("other", [make_log(2, task="riddles"), make_log(2, model="lab/other")])
def test_different_runs_are_not_shards(other):
    run = parse_named_files({"a": make_log(1), "b": other})
    assert list(count_by_series(run)) == ["a: match", "b: match"]
    assert "they differ in" in run.notes[0]


@pytest.mark.parametrize(
    ("other", "reason"), [(make_log(1, task="riddles"), "tasks differ"), (FIRST, "formats differ")]
)
def test_different_runs_cannot_be_merged(other, reason):
    with pytest.raises(ParseError, match=f"b: this cannot be merged with “a”: their {reason}"):
        parse_named_files({"a": make_log(1), "b": other}, merge=True)


def test_series_names_are_short_and_unique():
    names = list(
        count_by_series(
            parse_named_files({f"{'x' * 300}{n}{'y' * 300}": FIRST + f"{n},1" for n in "abc"})
        )
    )
    assert len(names) == 3
    assert max(map(len, names)) <= 200


def test_an_error_names_the_file_that_has_it():
    with pytest.raises(ParseError, match=r"^b, line 4"):
        parse_named_files({"a": FIRST, "b": SECOND + "4,?"})


def test_every_bad_file_is_named():
    with pytest.raises(ParseError) as error_info:
        parse_named_files({"a": FIRST, "b": "", "c": "id,x\n1,2", "d": SECOND, "e": '{"id": 1'})
    assert [message[:2] for message in error_info.value.args] == ["b:", "c:", "e,"]
    assert max(map(len, error_info.value.args)) < 120


def test_shards_are_a_grouping_and_each_file_reports_its_series():
    run = parse_named_files({"a": FIRST, "b": "id,passed\n3,1"})
    assert list_labels(run.series[0], "file") == ["a", "a", "b"]
    assert run.files == [FileReport(name, "Table", ("passed",)) for name in "ab"]


def test_shards_can_be_kept_apart():
    assert len(parse_named_files({"a": FIRST, "b": "id,passed\n3,1"}, merge=False).series) == 2


def test_shards_of_each_model_and_each_id_prefix_are_joined_apart():
    logs = {f"{m}{item}": make_log(item, model=m) for m in "xy" for item in (1, 2)}
    assert list(count_by_series(parse_named_files(logs))) == ["x: match", "y: match"]
    tables = {f"{p}{n}": f"id,pass\n{p}/{n}1,1\n{p}/{n}2,1" for p, n in ["A1", "A2", "B1"]}
    assert [len(series.items.ids) for series in parse_named_files(tables).series] == [4, 2]


def make_lm_eval_files(tasks, **fields):
    return {
        f"samples_{task}_2026-01-01T00-00-00.jsonl": to_jsonl(
            *(
                make_lm_eval_row(number, acc=acc) | fields | {"doc": task}
                for number, acc in enumerate(results)
            )
        )
        for task, results in tasks.items()
    }


def test_a_family_has_its_subjects_as_groups_and_their_unweighted_mean():
    (series,) = parse_named_files(
        make_lm_eval_files({"mmlu_law": [1, 1, 1], "mmlu_art": [0]})
    ).series
    assert list_labels(series, "subject") == ["law", "law", "law", "art"]
    assert "mean of the 2 subjects is 50.00%" in series.metadata.notes[0]


@pytest.mark.parametrize(
    ("tasks", "fields"),
    [
        (["arc_easy", "arc_challenge"], {}),
        (["gsm8k", "gsm8k_cot"], {}),
        (["leaderboard_bbh_navigate", "leaderboard_gpqa_main"], {}),
        (["truthfulqa_mc1", "truthfulqa_mc2"], {"doc_hash": "same"}),
    ],
)
def test_tasks_that_only_start_alike_stay_apart(tasks, fields):
    assert (
        len(parse_named_files(make_lm_eval_files(dict.fromkeys(tasks, (1,)), **fields)).series) == 2
    )


def test_tables_of_several_benchmarks_merge_benchmark_by_benchmark():
    table = "dataset,id,pass\none,1,1\ntwo,1,{}"
    run = parse_named_files({"a": table.format(0), "b": table.format(1)}, merge=True)
    assert count_by_series(run) == {"pass, one": {"1": (2, 2, 0)}, "pass, two": {"1": (2, 1, 0)}}


def test_a_series_is_unfinished_if_any_of_its_files_says_so():
    assert (
        not parse_named_files({"a": make_log(1), "b": make_log(2)}).series[0].metadata.is_unfinished
    )
    job = {"stats": {"evals": {"a__b": {"exception_stats": {"E": ["t__X"]}}}}, "n_total_trials": 2}
    for files in [
        {"a": make_log(1), "b": make_log(2, status="cancelled")},
        {"a": {"resolved_ids": ["a"], "unresolved_ids": [], "incomplete_ids": ["b"]}},
        {"a": job},
    ]:
        assert parse_named_files(files).series[0].metadata.is_unfinished
