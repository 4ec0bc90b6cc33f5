import gzip
import json
import math
from contextlib import suppress
from dataclasses import asdict
from unittest.mock import patch

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from calculator.readers import ParseError
from calculator.readers.decoding import json_blocks, json_quirks, json_text
from tests.readers.files import (
    count_by_series,
    make_inspect_log,
    make_inspect_sample,
    make_lm_eval_row,
    parse_file,
    parse_paste,
    to_bytes,
    to_jsonl,
    to_xlsx,
    to_zip,
)

USAGE = {"lab/m": {"input_tokens": 5, "total_cost": 0.5}}
SAMPLES = [
    make_inspect_sample(1, 1, {"a": "C"}, model_usage=USAGE),
    make_inspect_sample(2, 1, math.nan),
]
SUMMARY = {"name": "a", "scorer": "match", "metrics": {"mean": {"value": 1.0}}}
CALL = {"role": "assistant", "usage": {"prompt_tokens": 1}}
DOCUMENTS = {
    "table": [{"id": 1, "model": "m", "n": 2, "c": 1}, {"id": "b", "model": "k", "n": 2, "c": 0}],
    "evalplus": {
        "eval": {"a": [{"base_status": "pass", "plus_status": "fail"}]},
        "pass_at_k": {"base": {"pass@1": 1.0}},
    },
    "old evalplus": {"eval": {"a": {"base": [["success", []]], "plus": [["failed", []]]}}},
    "bigcodebench": {"eval": {"a": [{"status": "pass"}]}},
    "livecodebench": [{"question_id": "a", "graded_list": [True, False]}],
    "cruxeval": {"raw_scored_generations": {"a": [True]}, "pass_at_1": 100.0},
    "inspect": make_inspect_log(*SAMPLES, results={"scores": [SUMMARY]}),
    "lm-eval": [make_lm_eval_row(0, acc=1.0), make_lm_eval_row(1, acc=0.0)],
    "tau-bench": [{"task_id": 0, "trial": 0, "reward": 1.0, "info": {}}],
    "tau2": {"simulations": [{"task_id": "a", "reward_info": {"reward": 1}, "messages": [CALL]}]},
    "terminal-bench": {
        "results": [
            {"task_id": "a", "trial_name": "a.1", "is_resolved": True, "total_input_tokens": 5}
        ],
        "accuracy": 1.0,
    },
    "harbor": {
        "stats": {
            "evals": {
                "a__m__d": {"reward_stats": {"reward": {"1.0": ["t__x"]}}, "metrics": [{"mean": 1}]}
            },
            "cost_usd": 1,
        }
    },
    "harbor trial": {"task_name": "t", "verifier_result": {"rewards": {"reward": 1}}},
    "promptfoo": {
        "results": {
            "results": [
                {
                    "success": True,
                    "provider": {"id": "p"},
                    "vars": {"q": 1},
                    "response": {"tokenUsage": {"prompt": 1}},
                }
            ]
        }
    },
    "deepeval": {
        "testCases": [
            {
                "name": "a",
                "success": True,
                "metricsData": [{"name": "m", "success": True, "evaluationModel": "j"}],
            }
        ]
    },
    "evalscope": [{"input": "q", "sample_score": {"score": {"value": {"acc": 1}}, "group_id": 0}}],
    "lm-eval pass@k": [make_lm_eval_row(0, **{"pass@1": 0.5})],
    "nested table": {
        "model": "m",
        "rows": [
            {
                "question": "q",
                "gts": [1],
                "trial": trial,
                "subject": "s",
                "grade": {"correct": True},
                "cost": 1,
                "error": None,
            }
            for trial in (0, 1)
        ],
    },
    "lists": [{"idx": 0, "score": [True, False], "pred": ["1", None], "is_correct": True}],
    "rates": [{"id": "a", "n": 4, "pass_rate": 0.5}, {"id": "mean", "n": 4, "pass_rate": 0.25}],
    "keyed rows": {"a": {"passed": True}, "b": {"passed": False}},
    "swe-bench": {"total_instances": 2, "resolved_ids": ["a"], "error_ids": ["b"]},
    "swe-bench instances": {"a": {"resolved": True}, "b": {"resolved": False}},
}
TEXTS = {name: to_bytes(document) for name, document in DOCUMENTS.items()} | {
    "csv": b'model,id,passed\r\nm,"a,1",true\r\nk,b,0\r\n',
    "utf-16": "id;n;c\né;3;1\n".encode("utf-16"),
    "human-eval": to_jsonl(
        *[{"task_id": "a", "completion": "\ud83d", "passed": True}] * 3
    ).encode(),
}
PACKED = {
    "gzip": gzip.compress(TEXTS["csv"], mtime=0),
    "eval": to_zip({"header.json": make_inspect_log(), "summaries.json": SAMPLES}),
}

SPECIAL_TEXT = st.text(st.sampled_from('a1 ,:"\\[]{}\n\0é\ud83d'), max_size=6) | st.just('a": NaN,')
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | SPECIAL_TEXT
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(SPECIAL_TEXT, inner, max_size=3),
    max_leaves=6,
)


def make_deterministic_settings(example_count):
    return settings(
        suppress_health_check=[HealthCheck.function_scoped_fixture],
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=example_count,
    )


@st.composite
def corrupt_bytes(draw, content):
    start = draw(st.integers(0, len(content)))
    end = draw(st.integers(start, start + 4) | st.just(len(content)))
    return content[:start] + draw(st.binary(max_size=4)) + content[end:]


@st.composite
def replace_random_value(draw, value):
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    changed = value.copy()
    changed[key] = draw(replace_random_value(value[key]))
    return changed


def assert_valid_or_refused(caplog, parse_input, *arguments, expects_no_log=True):
    """Expect valid samples or a short refusal, and only text that a database can store."""
    try:
        run = parse_input(*arguments)
    except ParseError as error:
        assert not (expects_no_log and caplog.records), caplog.text
        texts = list(error.args)
    else:
        texts = list(run.notes)
        for series in run.series:
            samples, metadata = series.samples, series.metadata
            assert len(set(series.items.ids)) == len(set(samples.item_index)) > 0
            assert samples.repeat_count.min() >= 1
            assert ((samples.score >= 0) & (samples.score <= 1)).all()
            json.dumps(asdict(metadata), allow_nan=False, default=str)
            texts += [series.name, metadata.task, metadata.model, metadata.scorer]
            texts += [*series.items.ids, *dict(metadata.column_roles)]
    finally:
        caplog.clear()
    assert all(b"\0" not in text.encode() and len(text) < 2000 for text in texts)


@pytest.mark.parametrize("name", TEXTS | PACKED)
def test_the_files_to_be_damaged_start_out_readable(name):
    assert parse_file((TEXTS | PACKED)[name]).series


@make_deterministic_settings(500)
@given(st.sampled_from(list(TEXTS.values())).flatmap(corrupt_bytes))
def test_corrupted_text_is_read_or_refused(caplog, content):
    assert_valid_or_refused(caplog, parse_file, content)


@make_deterministic_settings(200)
@given(st.sampled_from(list(PACKED.values())).flatmap(corrupt_bytes))
def test_corrupted_archives_are_read_or_refused(caplog, content):
    assert_valid_or_refused(caplog, parse_file, content, expects_no_log=False)


@make_deterministic_settings(15)
@given(corrupt_bytes(to_xlsx(Run=[["id", "pass"], [1, 1]])))
def test_corrupted_workbooks_are_read_or_refused(caplog, content):
    assert_valid_or_refused(caplog, parse_file, content, expects_no_log=False)


@make_deterministic_settings(700)
@given(st.sampled_from(list(DOCUMENTS.values())).flatmap(replace_random_value))
def test_any_value_at_any_path_is_read_or_refused(caplog, document):
    assert_valid_or_refused(caplog, parse_file, json.dumps(document))


@make_deterministic_settings(200)
@given(st.text("0123/,.- \n\te[\0\ud83d", max_size=12), st.none() | st.integers(-1, 40))
def test_any_paste_is_read_or_refused(caplog, text, n):
    assert_valid_or_refused(caplog, parse_paste, text, n)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_a_document_that_is_cut_anywhere_is_never_scored(name):
    scored = []
    for end in range(0, len(TEXTS[name]), 3):
        with suppress(ParseError):
            scored.append(count_by_series(parse_file(TEXTS[name][:end])))
    assert scored == []


def standardize_value(value):
    if isinstance(value, list):
        return list(map(standardize_value, value))
    if isinstance(value, dict):
        return {standardize_value(key): standardize_value(each) for key, each in value.items()}
    if isinstance(value, str):
        return value.replace("\ud83d", "\ufffd")
    return "" if isinstance(value, float) and not math.isfinite(value) else value


@make_deterministic_settings(200)
@given(st.lists(VALUES, max_size=8), st.integers(4, 40), st.sampled_from([None, 1]))
def test_an_array_read_in_pieces_is_the_array_that_json_reads(values, block, indent):
    with (
        patch.object(json_blocks, "BLOCK_SIZE", block),
        patch.object(json_quirks, "BLOCK_SIZE", block),
        patch.object(json_text, "has_many_values", lambda text: len(text) == len(whole)),
        patch.object(json_text, "check_value_count"),
    ):
        whole = json.dumps(values, indent=indent).encode()
        actual = [
            row for batch in json_blocks.decode_array(whole, msgspec.Raw) for row in batch.rows
        ]
    assert [json.loads(bytes(row)) for row in actual] == standardize_value(values)


def test_a_document_too_large_to_decode_at_once_gives_the_same_counts():
    graded = {f'a"{number}\\': [True] * 700 + [False] * 400 for number in range(1000)}
    actual = count_by_series(parse_file(json.dumps({"raw_scored_generations": graded})))
    assert actual == {"scored": dict.fromkeys(graded, (1100, 700, 0))}
