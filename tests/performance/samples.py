"""Large, realistic result files. `SAMPLES[name](size)` gives about `size` bytes, always the same.

Each name is also a fitting file name. For packed formats, `size` is about the unpacked size.
"""

import csv
import io
import json
import random
import zipfile
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import openpyxl
import pyarrow as pa
from pyarrow import parquet

HUMAN_EVAL_SIZE = 49_000_000  # 164 items with 200 samples each

CODE_LINES = [
    '    """Return the items that match, in their first order."""',
    "    if not numbers:\n        return []",
    "    for index, value in enumerate(numbers):",
    "        seen[value] = seen.get(value, 0) + 1",
    "        if abs(value - other) < threshold and index != position:",
    '            raise ValueError(f"unexpected value: {value!r}")',
    "    # Sorting first keeps equal values next to each other",
    "    result = sorted(set(numbers), key=lambda x: (len(str(x)), x))",
    '    return "\\n".join(str(part).strip() for part in result)',
]
WORDS = "the order was changed so I will check your booking and then confirm a refund of $40, if"


class ContentGenerator:
    def __init__(self) -> None:
        self.random = random.Random(0)

    def make_code(self, lines: int) -> str:
        return "\n".join(self.random.choices(CODE_LINES, k=lines))

    def make_prose(self, words: int) -> str:
        return " ".join(self.random.choices(WORDS.split(), k=words))

    def draw_result(self, item: int) -> bool:
        return self.random.random() < (item * 0.618) % 1

    def make_usage(self) -> dict[str, int]:
        return {
            "prompt_tokens": self.random.randrange(500, 9000),
            "completion_tokens": self.random.randrange(20, 900),
        }

    def make_messages(self, turns: int) -> list[dict[str, Any]]:
        return [
            {
                "role": role,
                "content": self.make_prose(40),
                "tool_calls": None,
                "usage": self.make_usage(),
            }
            for role in ["user", "assistant"] * turns
        ]


def fill_entries(
    size: int, make_entry: Callable[[int], Any], indent: int | None = None
) -> Iterator[Any]:
    """Return as many entries as take up `size` bytes of JSON."""
    entry_size = len(json.dumps([make_entry(index) for index in range(20)], indent=indent)) / 20
    return map(make_entry, range(max(1, round(size / entry_size))))


def encode_jsonl(rows: Iterator[Any]) -> bytes:
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def encode_json(value: Any, indent: int | None = None) -> bytes:
    return json.dumps(value, indent=indent).encode()


def make_human_eval(size: int) -> bytes:
    generator = ContentGenerator()
    n = max(1, round(200 * size / HUMAN_EVAL_SIZE))
    return encode_jsonl(
        {
            "task_id": f"HumanEval/{item}",
            "completion": generator.make_code(24),
            "result": "passed" if passed else "failed: AssertionError",
            "passed": passed,
        }
        for item in range(164)
        for passed in (generator.draw_result(item) for _ in range(n))
    )


def make_table_rows(count: int) -> Iterator[dict[str, Any]]:
    """Four models, with five samples of each item."""
    generator = ContentGenerator()
    for model in ("small", "medium", "large", "large-tuned"):
        for index in range(max(1, count // 4)):
            yield {
                "model": model,
                "task_id": f"task/{index // 5}",
                "passed": generator.draw_result(index // 5),
                "seconds": round(generator.random.expovariate(0.2), 3),
            }


def make_table_csv(size: int) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(next(make_table_rows(1))))
    writer.writeheader()
    writer.writerows(make_table_rows(size // 31))
    return text.getvalue().encode()


def make_table_xlsx(size: int) -> bytes:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Results")
    sheet.append(list(next(make_table_rows(1))))
    for row in make_table_rows(size // 200):
        sheet.append(list(row.values()))
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def key_by_task(size: int, item: Callable[[int], Any], indent: int | None = None) -> dict[str, Any]:
    return {f"Task/{index}": value for index, value in enumerate(fill_entries(size, item, indent))}


def make_evalplus(size: int) -> bytes:
    generator = ContentGenerator()

    def make_sample(item: int) -> dict[str, Any]:
        return {
            "task_id": f"Task/{item}",
            "solution": generator.make_code(16),
            "base_status": "pass" if generator.draw_result(item) else "fail",
            "plus_status": "pass" if generator.draw_result(item) else "fail",
            "base_fail_tests": [],
            "plus_fail_tests": [[[1.5, 2.0, 3.25], 0.5]],
        }

    return encode_json(
        {"eval": key_by_task(size, lambda item: [make_sample(item) for _ in range(50)])}
    )


def make_evalplus_old(size: int) -> bytes:
    generator = ContentGenerator()

    def make_results(item: int, tests: int) -> list[Any]:
        return [
            ["success" if generator.draw_result(item) else "failed", [True] * tests]
            for _ in range(50)
        ]

    def make_task(item: int) -> dict[str, Any]:
        return {"nfiles": 50, "base": make_results(item, 8), "plus": make_results(item, 200)}

    return encode_json({"eval": key_by_task(size, make_task)})


def make_bigcodebench(size: int) -> bytes:
    generator = ContentGenerator()

    def make_sample(item: int) -> dict[str, Any]:
        passed = generator.draw_result(item)
        return {
            "solution": generator.make_code(25),
            "status": "pass" if passed else "fail",
            "details": {}
            if passed
            else {f"test_{case}": generator.make_code(6) for case in range(3)},
        }

    return encode_json(
        {"eval": key_by_task(size, lambda item: [make_sample(item) for _ in range(5)], 2)}, 2
    )


def make_livecodebench(size: int) -> bytes:
    generator = ContentGenerator()

    def make_question(item: int) -> dict[str, Any]:
        return {
            "question_content": generator.make_prose(250),
            "question_id": f"{item}_A",
            "output_list": [generator.make_code(20) for _ in range(10)],
            "code_list": [generator.make_code(15) for _ in range(10)],
            "graded_list": [generator.draw_result(item) for _ in range(10)],
            "metadata": [json.dumps({"execution time": 0.02})] * 10,
        }

    return encode_json(list(fill_entries(size, make_question, 4)), 4)


def make_cruxeval(size: int) -> bytes:
    generator = ContentGenerator()
    items = range(max(1, size // 290))
    outputs = {f"sample_{i}": [generator.make_prose(4) for _ in range(10)] for i in items}
    scored = {f"sample_{i}": [generator.draw_result(i) for _ in range(10)] for i in items}
    return encode_json({"raw_generations": outputs, "raw_scored_generations": scored})


INSPECT_HEADER = {"status": "success", "eval": {"task": "sums", "model": "lab/model"}, "plan": {}}


def make_inspect_summary(generator: ContentGenerator, index: int) -> dict[str, Any]:
    prompt, output = generator.make_usage().values()
    value = "C" if generator.draw_result(index // 5) else "I"
    return {
        "id": index // 5 + 1,
        "epoch": index % 5 + 1,
        "input": generator.make_prose(50),
        "target": "42",
        "metadata": {},
        "scores": {
            "match": {"value": value, "answer": "42", "explanation": generator.make_prose(30)}
        },
        "model_usage": {"lab/model": {"input_tokens": prompt, "output_tokens": output}},
        "total_time": 0.978,
        "completed": True,
        "turn_count": 2,
    }


def make_inspect_json(size: int) -> bytes:
    generator = ContentGenerator()

    def make_sample(index: int) -> dict[str, Any]:
        event = {"event": "span_begin", "timestamp": "2025-01-01T00:00:00", "working_start": 4.5}
        return make_inspect_summary(generator, index) | {
            "messages": generator.make_messages(2),
            "events": [event] * 17,
        }

    return encode_json(INSPECT_HEADER | {"samples": list(fill_entries(size, make_sample, 2))}, 2)


def make_inspect_eval(size: int) -> bytes:
    generator = ContentGenerator()
    summaries = list(fill_entries(size, lambda index: make_inspect_summary(generator, index)))
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_ZSTANDARD) as log:
        for each in summaries:
            log.writestr(f"samples/{each['id']}_epoch_{each['epoch']}.json", encode_json(each))
        log.writestr("summaries.json", encode_json(summaries))
        log.writestr("header.json", encode_json(INSPECT_HEADER))
    return saved.getvalue()


def make_lm_eval(size: int) -> bytes:
    generator = ContentGenerator()

    def make_row(index: int) -> dict[str, Any]:
        return {
            "doc_id": index // 2,
            "doc": {"question": generator.make_prose(45), "answer": generator.make_prose(50)},
            "target": "42",
            "arguments": {
                "gen_args_0": {"arg_0": generator.make_prose(150), "arg_1": {"until": ["\n"]}}
            },
            "resps": [[generator.make_prose(60)]],
            "filtered_resps": ["42"],
            "filter": ("strict-match", "flexible-extract")[index % 2],
            "metrics": ["exact_match"],
            **{f"{part}_hash": generator.random.randbytes(32).hex() for part in ("doc", "prompt")},
            "exact_match": float(generator.draw_result(index // 2)),
        }

    return encode_jsonl(fill_entries(size, make_row))


def make_tau_bench(size: int) -> bytes:
    generator = ContentGenerator()

    def make_trial(index: int) -> dict[str, Any]:
        return {
            "task_id": index // 4,
            "reward": float(generator.draw_result(index // 4)),
            "info": {"task": {"instruction": generator.make_prose(80)}, "user_cost": 0.004},
            "traj": generator.make_messages(15),
            "trial": index % 4,
        }

    return encode_json(list(fill_entries(size, make_trial, 2)), 2)


def make_tau2(size: int) -> bytes:
    generator = ContentGenerator()

    def make_simulation(index: int) -> dict[str, Any]:
        return {
            "task_id": f"[data_issue]case_{index // 4}",
            "termination_reason": "user_stop",
            "agent_cost": 0.035,
            "reward_info": {"reward": float(generator.draw_result(index // 4))},
            "messages": generator.make_messages(15),
        }

    info = {"agent_info": {"llm": "model"}, "environment_info": {"domain_name": "telecom"}}
    return encode_json(
        {"info": info, "simulations": list(fill_entries(size, make_simulation, 2))}, 2
    )


def make_swe_bench_instances(size: int) -> bytes:
    generator = ContentGenerator()

    def make_report(item: int) -> dict[str, Any]:
        tests = {"success": [f"tests/test_core.py::test_{i}" for i in range(60)], "failure": []}
        return {"resolved": generator.draw_result(item), "tests_status": {"PASS_TO_PASS": tests}}

    return encode_json(key_by_task(size, make_report, 4), 4)


def make_swe_bench_report(size: int) -> bytes:
    ids = [f"owner__project-{number}" for number in range(max(10, min(size // 96, 400_000)))]
    kinds = ["resolved_ids", "unresolved_ids", "error_ids", "empty_patch_ids"]
    lists = {kind: list(islice(ids, start, None, 4)) for start, kind in enumerate(kinds)}
    completed = lists["resolved_ids"] + lists["unresolved_ids"]
    totals = {"total_instances": len(ids), "submitted_ids": ids, "completed_ids": completed}
    return encode_json(totals | lists, 4)


def make_table_parquet(size: int) -> bytes:
    parquet.write_table(
        pa.Table.from_pylist(list(make_table_rows(size // 31))), output := io.BytesIO()
    )
    return output.getvalue()


def make_score_lists(size: int) -> bytes:
    generator = ContentGenerator()

    def make_row(item: int) -> dict[str, Any]:
        return {
            "idx": item,
            "question": generator.make_prose(40),
            "code": [generator.make_prose(60) for _ in range(16)],
            "pred": [str(generator.random.randrange(4)) for _ in range(16)],
            "score": [generator.draw_result(item) for _ in range(16)],
        }

    return encode_jsonl(fill_entries(size, make_row))


def make_promptfoo(size: int) -> bytes:
    generator = ContentGenerator()

    def make_result(index: int) -> dict[str, Any]:
        return {
            "provider": {"id": f"lab:model-{index % 2}"},
            "promptIdx": index % 2,
            "vars": {"question": f"Question {index // 6}"},
            "response": {"output": generator.make_prose(300), "tokenUsage": {"prompt": 90}},
            "success": generator.draw_result(index // 6),
        }

    return encode_json({"results": {"results": list(fill_entries(size, make_result, 2))}}, 2)


SAMPLES: dict[str, Callable[[int], bytes]] = {
    "human-eval.jsonl": make_human_eval,
    "table.csv": make_table_csv,
    "table.xlsx": make_table_xlsx,
    "table.jsonl": lambda size: encode_jsonl(make_table_rows(size // 80)),
    "table.json": lambda size: encode_json(list(make_table_rows(size // 80))),
    "table.parquet": make_table_parquet,
    "score-lists.jsonl": make_score_lists,
    "promptfoo.json": make_promptfoo,
    "evalplus.json": make_evalplus,
    "evalplus-old.json": make_evalplus_old,
    "bigcodebench.json": make_bigcodebench,
    "livecodebench.json": make_livecodebench,
    "cruxeval.json": make_cruxeval,
    "inspect.json": make_inspect_json,
    "inspect.eval": make_inspect_eval,
    "lm-eval.jsonl": make_lm_eval,
    "tau-bench.json": make_tau_bench,
    "tau2.json": make_tau2,
    "swe-bench-instances.json": make_swe_bench_instances,
    "swe-bench-report.json": make_swe_bench_report,
}
