import math
import zipfile
from decimal import Decimal

import pytest

from calculator.series import Scale, Usage
from tests.readers.files import (
    count_by_series,
    get_error_message,
    make_inspect_log,
    make_inspect_sample,
    parse_file,
    to_zip,
)

VALUES = ["C", True, "yes", 1.0, "1", "I", "N", 0, False, "P", 0.5, math.nan]
SAMPLES = [make_inspect_sample("a", epoch, value) for epoch, value in enumerate(VALUES)]
ERRORED = {"id": "b", "epoch": 1, "error": {"message": "boom"}}
MEMBERS = {"header.json": make_inspect_log(), "summaries.json": [*SAMPLES, ERRORED]}


def parse_metadata(log):
    return parse_file(log).series[0].metadata


@pytest.mark.parametrize(
    "log",
    [make_inspect_log(*SAMPLES, ERRORED), to_zip(MEMBERS), to_zip(MEMBERS, zipfile.ZIP_DEFLATED)],
    ids=["json", "zstd", "deflate"],
)
def test_values_become_passes_fails_partial_credit_and_errors(log):
    assert count_by_series(parse_file(log)) == {"match": {"a": (12, 5, 1), "b": (1, 0, 1)}}
    assert (
        parse_metadata(log).partial_count,
        parse_metadata(log).task,
        parse_metadata(log).model,
    ) == (2, "sums", "lab/m")


def test_a_dict_gives_a_series_for_each_key_that_fits_the_scale():
    scored = make_inspect_sample("a", 1, {"exact": 1, "short": False, "words": 70})
    run = parse_file(make_inspect_log(scored, make_inspect_sample("a", 2, math.nan)))
    assert count_by_series(run) == {
        "match.exact": {"a": (2, 1, 1)},
        "match.short": {"a": (2, 0, 1)},
    }
    assert "Left out “match.words”" in run.notes[0]


def test_an_unfinished_log_is_read_from_its_journal_and_the_last_entry_counts():
    run = parse_file(
        to_zip(
            {
                "_journal/start.json": {"eval": {"task": "sums"}},
                "_journal/summaries/10.json": [make_inspect_sample("b", 1, "C")],
                "_journal/summaries/9.json": [ERRORED, make_inspect_sample("b", 2, "I")],
            }
        )
    )
    assert count_by_series(run) == {"match": {"b": (2, 1, 0)}}
    assert run.notes == ["The run did not finish: the log holds 2 samples."]
    assert run.series[0].metadata.is_unfinished


@pytest.mark.parametrize(("ids", "positional"), [([2, 1], True), (["a"], False), ([907], False)])
def test_ids_from_one_to_n_are_positions(ids, positional):
    log = make_inspect_log(*[make_inspect_sample(item, 1, "C") for item in ids])
    assert parse_metadata(log).positional_ids is positional


def test_usage_adds_cached_tokens_splits_reasoning_and_leaves_out_a_grader():
    own = {
        "input_tokens": 100,
        "input_tokens_cache_read": 20,
        "input_tokens_cache_write": 3,
        "output_tokens": 50,
        "reasoning_tokens": 40,
        "total_cost": 0.25,
    }
    usage = {"lab/m": own, "lab/judge": {"input_tokens": 9999}}
    sample = make_inspect_sample("a", 1, "C", model_usage=usage, turn_count=3)
    assert parse_metadata(make_inspect_log(sample, ERRORED)).usage == Usage(
        1, None, 123, 10, 40, Decimal("0.25"), 20, 3
    )


def test_a_model_that_grades_itself_is_charged_only_for_its_answers():
    usage = {
        "model_usage": {"lab/m": {"input_tokens": 90}},
        "role_usage": {"grader": {"input_tokens": 60}},
    }
    log = make_inspect_log(make_inspect_sample("a", 1, "C", **usage))
    log["eval"]["model_roles"] = {"grader": {"model": "lab/m"}}
    assert parse_metadata(log).usage.prompt_tokens == 30


def test_an_older_log_has_usage_only_in_its_header():
    stats = {"model_usage": {"lab/m": {"input_tokens": 620, "output_tokens": 20}}}
    assert parse_metadata(make_inspect_log(*SAMPLES, stats=stats)).usage == Usage(12, None, 620, 20)


def test_stated_scores_come_with_a_reason_only_where_it_explains_the_difference():
    summaries = [
        {
            "name": "match",
            "scorer": "match",
            "reducer": name,
            "metrics": {"accuracy": {"value": value}},
        }
        for name, value in [("mean", 6 / 11), ("pass_at_2", 0.7), ("max", 0.9)]
    ]
    stated = parse_metadata(make_inspect_log(*SAMPLES, results={"scores": summaries})).stated
    assert [(each.k, each.value) for each in stated] == [(1, 6 / 11), (2, 0.7)]
    assert "errored" in stated[0].why_different
    assert stated[1].why_different == ""


@pytest.mark.parametrize(
    ("log", "message"),
    [
        (make_inspect_log(samples=None), "no samples"),
        (make_inspect_log({"id": 1, "epoch": 1}), "ungraded"),
        (make_inspect_log(make_inspect_sample("a", 1, 7)), "item “a”: “7” is outside the scale"),
        (to_zip(MEMBERS)[:-30], "cut short"),
        (to_zip({"results.csv": "id,pass\na,1"}), "unpack it"),
    ],
    ids=["empty", "ungraded", "unscaled", "cut", "other zip"],
)
def test_a_log_without_passes_and_fails_is_refused(log, message):
    assert message in get_error_message(log)


def make_model_event(model, input_tokens, **fields):
    usage = {"input_tokens": input_tokens, "output_tokens": 1}
    return {"event": "model", "model": model, "output": {"usage": usage}, **fields}


@pytest.mark.parametrize(
    ("start", "fields"),
    [
        ({"event": "span_begin", "type": "scorer", "id": "s"}, {"span_id": "s"}),
        ({"event": "step", "type": "scorer", "action": "begin"}, {}),
        ({"event": "tool", "output": 7}, {"role": "judge"}),
    ],
)
def test_events_tell_a_grader_from_the_same_model_answering(start, fields):
    own_calls = [make_model_event("lab/m", 10), make_model_event("lab/m", 30)]
    events = [*own_calls, start, make_model_event("lab/m", 500, **fields)]
    metadata = parse_metadata(make_inspect_log(make_inspect_sample(1, 1, "C", events=events)))
    assert metadata.usage == Usage(1, 2, 40, 2, first_prompt_tokens=10, min_first_prompt_tokens=10)
    assert (metadata.judge_model, metadata.judge_usage.prompt_tokens) == ("lab/m", 500)


@pytest.mark.parametrize(("tokens", "expected"), [(12.0, 12), (math.nan, 0), (-5, 0), ("x", 0)])
def test_an_invalid_token_count_does_not_refuse_the_log(tokens, expected):
    usage = {"lab/m": {"input_tokens": tokens, "output_tokens": 1}}
    log = make_inspect_log(make_inspect_sample(1, 1, "C", model_usage=usage))
    assert parse_metadata(log).usage.prompt_tokens == expected


def test_a_samples_own_member_says_whether_it_was_truncated():
    members = {
        "header.json": make_inspect_log(),
        "summaries.json": [make_inspect_sample(item, 1, "I") for item in "ab"],
        "samples/b_epoch_1.json": {"output": {"choices": [{"stop_reason": "max_tokens"}]}},
    }
    assert parse_file(to_zip(members)).series[0].samples.truncated.tolist() == [False, True]
    assert parse_file(to_zip(MEMBERS)).series[0].samples.truncated is None


@pytest.mark.parametrize("method", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
def test_members_of_any_size_and_order_keep_their_own_sample(method):
    def make_member(item):
        choices = [{"stop_reason": "max_tokens" if item % 3 else "stop"}]
        return {"input": "x" * 150_000 * item, "output": {"choices": choices}}

    members = {f"samples/{item}_epoch_1.json": make_member(item) for item in range(9, 0, -1)}
    members["samples/4_epoch_1.json"] = "{not JSON"
    del members["samples/2_epoch_1.json"]
    summaries = [make_inspect_sample(item, 1, "I") for item in range(1, 10)]
    log = to_zip(members | {"header.json": make_inspect_log(), "summaries.json": summaries}, method)
    truncated = parse_file(log).series[0].samples.truncated.tolist()
    assert truncated == [item in (1, 5, 7, 8) for item in range(1, 10)]


@pytest.mark.parametrize("original", [b"max_tokens", b"\x28\xb5\x2f\xfd"], ids=["text", "frame"])
def test_a_damaged_member_is_reported(original):
    log = to_zip({"samples/b_epoch_1.json": {"stop_reason": "max_tokens"}} | MEMBERS)
    assert "damaged" in get_error_message(log.replace(original, b"?" * len(original), 1))


def test_the_cluster_of_stderr_is_the_default_cluster():
    samples = [
        make_inspect_sample(n, 1, "C", metadata={"story": n // 2, "subject": "law", "note": "x"})
        for n in range(4)
    ]
    log = make_inspect_log(*samples)
    log["eval"]["scorers"] = [{"metrics": [{"name": "stderr", "options": {"cluster": "story"}}]}]
    (series,) = parse_file(log).series
    assert (series.metadata.default_cluster, [*series.items.groupings]) == (
        "story",
        ["story", "subject"],
    )


def test_a_scale_applies_only_to_the_scorers_that_need_it():
    log = make_inspect_log(make_inspect_sample(1, 1, {"rating": 7, "exact": 1}))
    scales = {s.name: s.metadata.scale for s in parse_file(log, scale=Scale(0, 10)).series}
    assert scales == {"match.rating": Scale(0, 10), "match.exact": Scale(0, 1)}
