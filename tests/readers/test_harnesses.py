from decimal import Decimal

import pytest

from calculator.readers import ParseError
from calculator.series import Usage
from tests.readers.files import (
    count_by_item,
    count_by_series,
    get_error_message,
    list_scores,
    make_lm_eval_row,
    parse_file,
    parse_named_files,
    parse_series,
    to_jsonl,
)


def test_human_eval_counts_identical_lines_as_separate_samples():
    passing = {"task_id": "T/0", "completion": "x", "passed": True}
    run = parse_file(to_jsonl(passing, passing, passing | {"passed": False}))
    assert count_by_series(run) == {"passed": {"T/0": (3, 2, 0)}}
    assert run.series[0].metadata.format == "human-eval"


def test_one_line_is_enough_for_jsonl():
    assert count_by_series(parse_file(to_jsonl({"task_id": 7, "passed": True}))) == {
        "passed": {"7": (1, 1, 0)}
    }


def test_evalplus_plus_needs_base_too():
    pairs = [("pass", "pass"), ("pass", "fail"), ("fail", "pass"), ("timeout", None)]
    samples = [{"base_status": base, "plus_status": plus} for base, plus in pairs]
    run = parse_file({"eval": {"T/0": samples}, "pass_at_k": {"plus": {"pass@1": 0.25}}})
    assert count_by_series(run) == {"base": {"T/0": (4, 2, 0)}, "plus": {"T/0": (4, 1, 0)}}
    assert [[(s.k, s.value) for s in each.metadata.stated] for each in run.series] == [
        [],
        [(1, 0.25)],
    ]


def test_older_evalplus_is_read_the_same_way():
    base = [["success", [True]], ["success", []], ["timed out", []]]
    plus = [["success", [True]], ["failed", [False]], ["success", []]]
    run = parse_file({"eval": {"T/0": {"files": ["a", "b", "c"], "base": base, "plus": plus}}})
    assert count_by_series(run) == {"base": {"T/0": (3, 2, 0)}, "plus": {"T/0": (3, 1, 0)}}


@pytest.mark.parametrize(
    "item",
    [
        [{"base_status": "pass", "plus_status": None}],
        {"base": [["success", []]], "plus": []},
        {"base": [["success", []]], "plus": [None]},
    ],
)
def test_plus_tests_that_were_not_run_are_not_zero(item):
    run = parse_file({"eval": {"T/0": item}})
    assert count_by_series(run) == {"base": {"T/0": (1, 1, 0)}}
    assert "not run" in run.notes[0]


def test_bigcodebench_is_not_confused_by_its_solutions():
    samples = [{"solution": '{"base": 1}', "status": status} for status in ("pass", "timeout")]
    assert count_by_series(parse_file({"eval": {"B/1": samples}})) == {"status": {"B/1": (2, 1, 0)}}


def test_livecodebench_counts_each_graded_list():
    run = parse_file([{"question_id": "1_A", "graded_list": [True, False, True], "pass@1": 0.67}])
    assert count_by_series(run) == {"graded_list": {"1_A": (3, 2, 0)}}


def test_cruxeval_keeps_the_score_that_it_states():
    run = parse_file({"raw_scored_generations": {"s": [False] * 3}, "pass_at_5": 100.0})
    assert count_by_series(run) == {"scored": {"s": (3, 0, 0)}}
    assert [(s.k, s.value) for s in run.series[0].metadata.stated] == [(5, 1.0)]


def test_tau_bench_tells_passes_partial_credit_and_crashes_apart():
    trials = [(0.9999999, {}), (0.99, {}), (0.0, {"error": "boom"}), (0, {})]
    run = parse_file([{"task_id": 0, "trial": 0, "reward": r, "info": info} for r, info in trials])
    assert count_by_series(run) == {"reward": {"0": (4, 1, 1)}}
    assert run.series[0].metadata.partial_count == 1


def test_tau2_counts_broken_runs_and_only_the_agents_tokens():
    call = {"usage": {"prompt_tokens": 100, "completion_tokens": 7}}
    messages = [call | {"role": role} for role in ("assistant", "user", "assistant")]
    run = {"task_id": "t", "reward_info": {"reward": 1.0}, "agent_cost": 0.1, "messages": messages}
    failed = run | {"reward_info": {"reward": 0.0}}
    simulations = [
        run,
        failed | {"termination_reason": "too_many_errors"},
        failed | {"termination_reason": "infrastructure_error"},
        {"task_id": "t", "reward_info": None, "agent_cost": None},
    ]
    run = parse_file({"info": {"agent_info": {"llm": "m"}}, "simulations": simulations})
    assert count_by_series(run) == {"reward": {"t": (4, 1, 2)}}
    assert run.series[0].metadata.usage == Usage(
        3, 6, 600, 42, cost=Decimal("0.3"), first_prompt_tokens=300, min_first_prompt_tokens=100
    )
    assert run.series[0].metadata.judge_usage.prompt_tokens == 300
    assert run.series[0].metadata.model == "m"


def test_swe_bench_counts_every_instance():
    lists = {
        "resolved": "a",
        "unresolved": "b",
        "error": "c",
        "empty_patch": "d",
        "incomplete": "e",
    }
    report = {f"{name}_ids": [item] for name, item in lists.items()}
    run = parse_file(report | {"completed_ids": ["a", "b", "c"], "total_instances": 5})
    fail = (1, 0, 0)
    assert count_by_series(run) == {
        "resolved": {"a": (1, 1, 0), "b": fail, "c": (1, 0, 1), "d": fail, "e": fail}
    }


def test_swe_bench_reports_on_single_instances():
    run = parse_file({"a": {"patch_exists": True, "resolved": True}, "b": {"resolved": False}})
    assert count_by_series(run) == {"resolved": {"a": (1, 1, 0), "b": (1, 0, 0)}}


def test_lm_eval_has_a_series_for_each_metric_and_filter():
    rows = [make_lm_eval_row(0, "strict", em=0.0), make_lm_eval_row(0, "loose", em=1.0, acc=True)]
    run = parse_file(to_jsonl(*rows), "samples_gsm8k_cot_2025-01-02T03-04-05.6.jsonl")
    assert count_by_series(run) == {
        "em,strict": {"gsm8k_cot/0": (1, 0, 0)},
        "em,loose": {"gsm8k_cot/0": (1, 1, 0)},
        "acc,loose": {"gsm8k_cot/0": (1, 1, 0)},
    }
    assert run.series[0].metadata.positional_ids


def test_repeats_in_older_lm_eval_are_filters_and_not_samples():
    rows = [{"doc_id": 0, "resps": [], "doc_hash": "f", "acc": value} for value in (1.0, 0.0)]
    assert count_by_series(parse_file(to_jsonl(*rows))) == {
        "acc,filter 1": {"0": (1, 1, 0)},
        "acc,filter 2": {"0": (1, 0, 0)},
    }


def test_lm_eval_keeps_a_graded_metric_last_and_leaves_out_an_unbounded_one():
    rows = [make_lm_eval_row(number, f1=1.0, em=1, bleu=0) for number in range(10_000)]
    run = parse_file(to_jsonl(*rows, make_lm_eval_row(10_000, f1=0.7, em=0, bleu=31.5)))
    assert [(s.name, s.metadata.pass_threshold) for s in run.series] == [
        ("em,none", 1),
        ("f1,none", None),
    ]
    assert "Left out “bleu,none”. At line 10,001: “31.5” is outside" in run.notes[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (to_jsonl(*[{"task_id": "T/0", "completion": "x"}] * 2), "ungraded"),
        ({"eval": {"a": [{"status": "pass"}], "b": []}}, "item “b”: the item has no graded"),
        ({"eval": {"a": [{"status": "pass"}] * 2, "b": [{"status": "odd"}]}}, "item “b”: “odd”"),
        ({"raw_scored_generations": {"a": [True], "b": [0.5]}}, "item “b”: expected `bool`"),
        ([{"pass@1": 0.5, "detail": {}}, {"0": [[True]]}, [["{}"]]], "_eval_all.json"),
        ([{"question_id": 1, "output_list": [], "code_list": []}], "ungraded"),
        ([{"task_id": 0, "trial": 0, "reward": 7}], "entry 1: “7” is outside the scale"),
        ({"simulations": [{"task_id": "t", "reward_info": None}]}, "ungraded"),
        ({"resolved_ids": ["a"], "total_instances": 300}, "counts 300 instances but names only 1"),
        ({"resolved_ids": ["a"]}, "total is unknown"),
        (
            to_jsonl(make_lm_eval_row(0, ppl=1), make_lm_eval_row(1, ppl=-7)),
            "line 2: “-7” is outside",
        ),
        (to_jsonl(make_lm_eval_row(0), make_lm_eval_row(1)), "no results"),
        ({"results": {}, "configs": {}}, "--log_samples"),
    ],
)
def test_the_wrong_file_of_a_harness_is_refused_with_the_cause(content, message):
    assert message in get_error_message(content)


def test_tau2_ids_that_are_numbers_are_positions_in_their_domain():
    simulations = [{"task_id": item, "reward_info": {"reward": 1}} for item in ("2", "48")]
    info = {"environment_info": {"domain_name": "airline"}}
    metadata = parse_series({"info": info, "simulations": simulations}).metadata
    assert (metadata.task, metadata.positional_ids) == ("airline", True)


def test_a_table_with_tau_benchs_fields_and_a_method_is_not_pooled():
    rows = [{"task_id": t, "trial": 0, "reward": 1, "method": m} for m in "xy" for t in range(2)]
    assert list(count_by_series(parse_file(rows))) == ["x", "y"]


def test_a_named_column_overrules_a_harness():
    rows = [make_lm_eval_row(0, acc=1) | {"mine": "no"}]
    assert count_by_series(parse_file(rows, result_columns=("mine",))) == {"mine": {"0": (1, 0, 0)}}


def test_a_renamed_lm_eval_file_has_the_same_content_hashes():
    rows = to_jsonl(*(make_lm_eval_row(number, acc=1) | {"doc_hash": "h"} for number in range(2)))
    original, renamed = (parse_series(rows, n).items for n in ("samples_x_2026-01-01.jsonl", "x"))
    assert original.ids != renamed.ids
    assert original.content_hashes.tolist() == renamed.content_hashes.tolist()


def test_a_pass_at_k_that_does_not_determine_c_is_kept_as_what_it_is():
    series = parse_series([make_lm_eval_row(0, **{"pass@2": 1.0})])
    assert (series.name, series.metadata.scores_are_means) == ("pass@2,none", True)


def test_terminal_bench_has_errors_and_unknown_tokens():
    trial = {"task_id": "t", "trial_name": "t.1", "total_output_tokens": 0}
    trials = [
        trial | {"is_resolved": None, "total_input_tokens": 0},
        trial | {"is_resolved": True, "total_input_tokens": 9},
    ]
    series = parse_series({"results": trials, "resolved_ids": ["t"], "pass_at_k": {"2": 1.0}})
    assert count_by_item(series) == {"t": (2, 1, 1)}
    assert (series.metadata.usage, series.metadata.stated[0].k) == (Usage(1, None, 9, 0), 2)


def test_harbor_counts_a_trial_with_no_reward_and_keeps_a_reward_beside_an_exception():
    evaluation = {
        "reward_stats": {"reward": {"1.0": ["a__b__X1"], "0.0": ["a__b__X2"]}},
        "exception_stats": {"AgentTimeoutError": ["a__b__X1", "c__X3"]},
    }
    series = parse_series({"stats": {"evals": {"agent__m__bench": evaluation}, "cost_usd": 1}})
    assert count_by_item(series) == {"a__b": (2, 1, 0), "c": (1, 0, 1)}
    metadata = series.metadata
    assert (metadata.model, metadata.task, metadata.usage.cost, series.item_usage) == (
        "m",
        "bench",
        1,
        {},
    )


def test_harbor_trials_are_shards_even_if_one_has_no_reward():
    trials = {
        "1": {
            "task_name": "a",
            "trial_name": "a__X",
            "verifier_result": {"rewards": {"reward": 1}},
        },
        "2": {"task_name": "b", "trial_name": "b__Y", "verifier_result": None},
    }
    assert count_by_series(parse_named_files(trials)) == {
        "reward": {"a": (1, 1, 0), "b": (1, 0, 1)}
    }


def test_promptfoo_has_a_series_for_each_prompt_and_provider():
    def make_result(provider, prompt, reason):
        fields = {"provider": {"id": provider}, "promptIdx": prompt, "vars": {"q": "secret"}}
        return fields | {"success": reason == 0, "failureReason": reason, "error": "x"}

    results = [make_result("lab:m", 0, 0), make_result("lab:m", 1, 1), make_result("k", 2, 2)]
    run = parse_file({"results": {"results": results}})
    assert {name: [*items.values()] for name, items in count_by_series(run).items()} == {
        "lab:m, prompt 1": [(1, 1, 0)],
        "lab:m, prompt 2": [(1, 0, 0)],
        "k": [(1, 0, 1)],
    }
    assert "secret" not in repr(run)


def test_deepeval_tells_apart_cases_of_one_name_and_charges_the_judge():
    metric = {"name": "Bias", "success": True, "evaluationModel": "j", "evaluationCost": 0.5}
    cases = [
        {"name": "t", "input": text, "success": True, "metricsData": [metric]} for text in "ab"
    ]
    overall, bias = parse_file({"testRunData": {"testCases": cases}}).series
    assert (len(overall.items.ids), bias.metadata.scorer) == (2, "Bias")
    metadata = overall.metadata
    assert (metadata.usage, metadata.judge_model, metadata.judge_usage.cost) == (None, "j", 1)


def test_a_deepeval_metric_called_success_is_its_own_series():
    case = {"name": "t", "success": False, "metricsData": [{"name": "success", "success": True}]}
    assert count_by_series(parse_file({"testRunData": {"testCases": [case]}})) == {
        "success": {"t": (1, 0, 0)},
        "success (metric)": {"t": (1, 1, 0)},
    }


def test_evalscope_pools_repeats_but_never_subsets():
    scores = [{"value": {"acc": value}, "extracted_prediction": "4"} for value in (1, 0)]
    rows = to_jsonl(
        *(
            {"sample_score": {"score": s, "sample_id": n, "group_id": 0}}
            for n, s in enumerate(scores)
        )
    )
    series = parse_series(rows)
    assert (count_by_item(series), series.samples.answer_code.tolist()) == (
        {"0": (2, 1, 0)},
        [0, 0],
    )
    with pytest.raises(ParseError, match="their tasks differ"):
        parse_named_files({"law.jsonl": rows, "art.jsonl": rows + "\n"}, merge=True)


def test_nemo_skills_files_merge_by_line_with_their_answers():
    files = {
        f"output-rs{seed}.jsonl": [
            {"symbolic_correct": answer == "7", "predicted_answer": answer, "t": seed}
        ]
        for seed, answer in enumerate("787")
    }
    (series,) = parse_named_files(files, merge=True).series
    assert (count_by_item(series), series.samples.answer_code.tolist()) == (
        {"1": (3, 2, 0)},
        [0, 1, 0],
    )


def test_qwen_math_copies_of_each_question_are_its_samples():
    rows = [
        {"idx": index, "question": "ab"[index % 2], "gt_cot": "", "code": [""], "pred": ["1"]}
        | {"score": [index == 0]}
        for index in range(4)
    ]
    assert count_by_item(parse_series(rows)) == {"a": (2, 1, 0), "b": (2, 0, 0)}


def test_verl_maps_signed_rewards():
    rows = [{"input": "q", "output": "a", "score": score, "step": 1} for score in (-1.0, 1.0)]
    assert count_by_item(parse_series(rows)) == {"q": (2, 1, 0)}


def test_ragas_has_a_graded_series_for_each_metric_and_a_blank_is_an_error():
    run = parse_file("user_input,response,faithfulness,context_recall\nq1,a,0.8,1\nq2,a,,0.25")
    assert [(s.name, list_scores(s)) for s in run.series] == [
        ("faithfulness", [0.8, 0]),
        ("context_recall", [1, 0.25]),
    ]
    assert run.series[0].samples.errored.tolist() == [False, True]


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ("<!DOCTYPE html><html></html>", "a row for each sample"),
        ({"resolved": ["a"], "no_generation": []}, "Upload the run report"),
        ([{"instance_id": "a", "model_patch": "diff"}], "upload its run report"),
        ({"results": {}, "config_general": {}}, "--save-details"),
    ],
)
def test_a_known_file_with_no_results_says_what_to_upload(content, advice):
    assert advice in get_error_message(content)


def test_older_lighteval_has_no_pass_at_k_for_a_metric_over_several_samples():
    metrics = {"pass@1:1_samples": 1.0, "pass@1:4_samples": 0.5}
    run = parse_file([{"example": "q", "full_prompt": "q", "metrics": metrics}])
    assert {s.name: s.metadata.scores_are_means for s in run.series} == dict(
        zip(metrics, [False, True], strict=True)
    )


def test_nemo_skills_judge_ends_with_its_verdict():
    rows = [
        {"problem": "p", "judgement": f"{'Reasoning. ' * 50}Judgement: {v}"} for v in ("Yes", "No")
    ]
    assert count_by_item(parse_series(rows)) == {"p": (2, 1, 0)}
