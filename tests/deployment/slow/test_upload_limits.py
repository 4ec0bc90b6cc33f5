"""Uploads at and past the limits, on a real server whose address space is capped at 1 GiB."""

import gzip
import json
import resource

import pytest

from tests.deployment.slow.measure import get_peak_memory_mib, list_workers, print_measurement
from tests.readers.files import make_inspect_log, make_inspect_sample, to_jsonl, to_zip
from tests.server import Server

MAX_PEAK_MIB = 600
MEMORY_CAP_BYTES = 2**30
MMLU_ITEM_COUNT = 14_042


def make_csv(header, rows):
    return {"results.csv": gzip.compress("\n".join([header, *rows]).encode(), 1)}


def make_mmlu_table(model_count):
    rows = (
        f"model-{model},subject-{item % 57},{item // 57},{item * model % 3 % 2},{item % 900},0.001"
        for model in range(model_count)
        for item in range(MMLU_ITEM_COUNT)
    )
    return make_csv("model,subject,id,correct,prompt_tokens,cost", rows)


def make_mmlu_files(model_count):
    return {
        f"samples_mmlu_s{subject}_2026-01-01T00-00-{model:02}.jsonl": to_jsonl(
            *(
                {
                    "doc_id": item,
                    "filter": "none",
                    "metrics": ["acc"],
                    "acc": item % 2,
                    "doc_hash": f"{subject}-{item}",
                }
                for item in range(246)
            )
        )
        for model in range(model_count)
        for subject in range(57)
    }


def make_swe_bench_reports(count):
    return {f"{n}.json": json.dumps({f"repo-{n}": {"resolved": n % 2 == 0}}) for n in range(count)}


def make_inspect_archive(sample_count):
    samples = [
        make_inspect_sample(n // 4, n % 4, "C", input="x " * 300) for n in range(sample_count)
    ]
    return {
        "run.eval": to_zip(
            {"header.json": make_inspect_log(), "summaries.json": json.dumps(samples)}
        )
    }


def make_cruxeval(item_count, padding_bytes=0):
    results = {f"sample_{item}": [True, False] for item in range(item_count)}
    content = json.dumps(
        {"raw_generations": "x" * padding_bytes, "raw_scored_generations": results}
    )
    return {"scored.json": gzip.compress(content.encode(), 1)}


# Each has its files, and the expected numbers of series and of items in the first.
ACCEPTED = {
    "MMLU for 140 models in one table": (lambda: make_mmlu_table(140), 140, MMLU_ITEM_COUNT),
    "MMLU for 50 models in 57 files each": (lambda: make_mmlu_files(50), 50, 57 * 246),
    "5,000 reports": (lambda: make_swe_bench_reports(5_000), 1, 5_000),
    "400,000 Inspect samples": (lambda: make_inspect_archive(400_000), 1, 100_000),
    "2,000,000 items of n and c": (
        lambda: make_csv(
            "id,n,c,errored", (f"benchmark/item-{n:07},9,{1 + n % 7},1" for n in range(2_000_000))
        ),
        1,
        2_000_000,
    ),
    "2,000,000 items with tokens": (
        lambda: make_csv(
            "id,passed,prompt_tokens,output_tokens",
            (f"q{n},1,{n % 900},7" for n in range(2_000_000)),
        ),
        1,
        2_000_000,
    ),
    "2,000,000 items in one JSON object": (lambda: make_cruxeval(2_000_000), 1, 2_000_000),
    "6,000,000 graded samples": (
        lambda: make_csv(
            "method,id,score,pred",
            (f"m{n % 2},q{n // 20},0.{n % 97},{n % 9}" for n in range(6_000_000)),
        ),
        2,
        300_000,
    ),
}
REFUSED = {
    "2,000,000 items": lambda: make_csv("id,passed", (f"{n},1" for n in range(3_000_000))),
    "2,000,000 items over all series": lambda: make_mmlu_table(150),
    "6,000,000 rows": lambda: make_csv("id,passed", (f"{n % 1000},1" for n in range(7_000_000))),
    "ids and labels": lambda: make_csv("id,passed", (f"{n:0400},1" for n in range(500_000))),
    "of memory": lambda: make_cruxeval(2_000_000, padding_bytes=180 * 2**20),
    "5,000 files": lambda: make_swe_bench_reports(5_001),
}


def upload_files(directory, files):
    """Return the response, with the worker's peak checked and a later request answered."""
    with Server(directory) as server, server.client(timeout=300) as client:
        workers = list_workers(server)
        for worker in workers:
            resource.prlimit(int(worker.name), resource.RLIMIT_AS, (MEMORY_CAP_BYTES,) * 2)
        parts = [("file", item) for item in files.items()]
        response = client.post("/runs/?format=json", files=parts)
        peak = get_peak_memory_mib(server)
        print_measurement(f"{response.elapsed.total_seconds():.1f} s, peak {peak} MiB")
        assert set(workers) <= set(list_workers(server))
        assert peak < MAX_PEAK_MIB
        assert client.get("/healthz").status_code == 200
        return response


@pytest.mark.parametrize("name", ACCEPTED)
def test_an_upload_within_the_limits_is_scored_in_bounded_memory(tmp_path, name):
    make_files, series_count, item_count = ACCEPTED[name]
    response = upload_files(tmp_path, make_files())
    assert response.status_code == 201, response.text[:500]
    series = response.json()["series"]
    assert (len(series), series[0]["items"]) == (series_count, item_count)


@pytest.mark.parametrize("limit", REFUSED)
def test_an_upload_past_a_limit_is_refused_with_that_limit(tmp_path, limit):
    response = upload_files(tmp_path, REFUSED[limit]())
    assert response.status_code in (400, 413)
    assert limit in response.text
