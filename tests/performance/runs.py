"""A run, a comparison and a ranking through each interface of the real server."""

from functools import partial
from itertools import combinations, cycle
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from tests.performance.client import PARTIAL, measure_milliseconds
from tests.performance.table import print_head, print_row
from tests.server import Server
from tests.stats.votes import sample_columns

random, rng = Random(), np.random.default_rng()
pick_k = partial(random.randint, 1, 5)


def upload_rows(client, head, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    response = client.post("/runs/?format=json", files={"file": "\n".join([head, *rows]).encode()})
    return response.raise_for_status().json()["id"]


def upload_counts(client, item_count, model_count=1):
    """Ids are shuffled and n varies, so that no shortcut applies."""
    items = np.concatenate([rng.permutation(item_count) for _ in range(model_count)])
    n = rng.integers(10, 40, len(items))
    c = rng.binomial(n, rng.beta(0.6, 0.6, len(items)))
    models = (f"model-{index // item_count}" for index in range(len(items)))
    ids, subjects = (f"task/{item}" for item in items), (f"s{item % 57}" for item in items)
    return upload_rows(client, "model,id,subject,n,c", models, ids, subjects, n, c)


def upload_graded(client, item_count):
    items = np.arange(4 * item_count) // 4
    scores = rng.beta(2, 1, len(items)).round(2)
    ids, passages = (f"task/{item}" for item in items), (f"p{item // 8}" for item in items)
    return upload_rows(client, "id,passage,score", ids, passages, scores)


def upload_votes(client, item_count, n):
    items, answers, is_correct, *_ = sample_columns(item_count, n, seed=None)
    return upload_rows(
        client, "id,pred,correct", (f"q{item}" for item in items), answers, is_correct
    )


def print_times(server, name, address, target=""):
    """`address` has {k} where each request puts a new value."""
    interfaces = [("", ""), ("", PARTIAL), ("&format=json", ""), ("&format=csv", "")]
    times = (
        measure_milliseconds(server, lambda s=suffix: address.format(k=pick_k()) + s, headers)
        for suffix, headers in interfaces
    )
    print_row(name, *(f"{time:.0f}" for time in times), target)


def main():
    with TemporaryDirectory() as directory, Server(directory) as server, server.client() as client:
        print_head("Median, ms", "Page", "Partial", "JSON", "CSV", "Target")
        targets = {1_000: ("30", ""), 100_000: ("150; CSV 100", "30"), 1_000_000: ("", "")}
        for item_count, (run_target, comparison_target) in targets.items():
            a, b = (upload_counts(client, item_count) for _ in "ab")
            size = f"{item_count:,} items"
            print_times(
                server,
                f"Run in 57 groups, {size}",
                f"/runs/{a}/?k={{k}}&group_by=subject",
                run_target,
            )
            print_times(
                server, f"Comparison, {size}", f"/compare/?a={a}&b={b}&k={{k}}", comparison_target
            )
        pairs = cycle(combinations([upload_counts(client, 100_000) for _ in range(6)], 2))
        milliseconds = measure_milliseconds(
            server, lambda: "/compare/?a={}&b={}".format(*next(pairs))
        )
        print_row(
            "Comparison, 100,000 items, first request", f"{milliseconds:.0f}", "", "", "", "30"
        )
        graded = upload_graded(client, 100_000)
        print_times(
            server, "Graded and clustered run, 100,000 items", f"/runs/{graded}/?threshold=0.{{k}}"
        )
        for item_count, model_count, target in ((164, 49, "50"), (14_042, 50, "500")):
            address = f"/rank/?runs={upload_counts(client, item_count, model_count)}&k={{k}}"
            print_times(
                server, f"Ranking, {model_count} models × {item_count:,} items", address, target
            )
        for item_count, n, k, target in ((500, 64, 16, "300"), (30, 1024, 256, "500")):
            address = f"/runs/{upload_votes(client, item_count, n)}/?metric=majority&k={k}"
            print_times(server, f"maj@{k}, {item_count} items of {n:,} samples", address, target)
