"""How each reader compares with plain Python on the same file, in one process."""

import csv
import io
import json
import time
import zipfile
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
from pyarrow import parquet

from calculator.readers import ReadOptions, parse_files
from tests.performance.samples import SAMPLES
from tests.performance.table import print_head, print_row

SIZE = 5_000_000
ROUND_COUNT = 3


def run_usual_script(content):
    """Score a human-eval file as its own harness does."""
    n, c = Counter(), Counter()
    for line in io.BytesIO(content):
        row = json.loads(line)
        n[row["task_id"]] += 1
        c[row["task_id"]] += row["passed"]

    def estimate_pass_at_k(n, c, k):
        return 1.0 if n - c < k else 1 - np.prod(1 - k / np.arange(n - c + 1, n + 1))

    return [np.mean([estimate_pass_at_k(n[item], c[item], k) for item in n]) for k in (1, 10, 100)]


def count_csv(content):
    n, c = Counter(), Counter()
    for model, item, passed, _ in csv.reader(io.TextIOWrapper(io.BytesIO(content), newline="")):
        n[model, item] += 1
        c[model, item] += passed == "True"


def load_lines(content):
    for line in io.BytesIO(content):
        json.loads(line)


def load_members(content):
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        json.loads(archive.read(name))


def load_cells(content):
    list(openpyxl.load_workbook(io.BytesIO(content), read_only=True).active.values)


BASELINES = {
    ".jsonl": ("json.loads per line", load_lines),
    ".json": ("json.loads", json.loads),
    ".eval": ("zipfile and json.loads", load_members),
    ".csv": ("csv.reader and a Counter", count_csv),
    ".xlsx": ("openpyxl", load_cells),
    ".parquet": ("to_pylist", lambda content: parquet.read_table(io.BytesIO(content)).to_pylist()),
}


def measure_fastest(*jobs, round_count=ROUND_COUNT):
    """Return each job's best time. They alternate, so that a busy moment favours none."""

    def measure_seconds(job):
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    rounds = [list(map(measure_seconds, jobs)) for _ in range(round_count)]
    return [min(times) for times in zip(*rounds, strict=True)]


def parse_content(name, content):
    parse_files([(name, io.BytesIO(content))], ReadOptions())


def main():
    print_head("Reader, in-process", "MB", "ms", "Against", "Time ratio")
    for name, make_content in SAMPLES.items():
        content = make_content(SIZE // 3 if name.endswith(".xlsx") else SIZE)
        label, baseline = BASELINES[Path(name).suffix]
        theirs, ours = measure_fastest(
            partial(baseline, content), partial(parse_content, name, content)
        )
        print_row(
            name, f"{len(content) / 1e6:.1f}", f"{ours * 1000:.0f}", label, f"{ours / theirs:.2f}×"
        )
