"""The calculator, its table of models and the budget, through the real server."""

import time
from collections import Counter
from functools import partial
from random import Random
from tempfile import TemporaryDirectory

from tests.performance.client import PARTIAL, measure_milliseconds, measure_request_rate
from tests.performance.prices import GROW_LIST_SCRIPT
from tests.performance.table import print_head, print_row
from tests.server import Server

ROUND_COUNT = 5
INTERFACES = {"Page": ("", ""), "Partial": ("", PARTIAL), "JSON": ("&format=json", "")}

random = Random()


def list_model_slugs(server):
    with server.client() as client:
        return [each["model"] for each in client.get("/models/?format=json").json()["models"]]


def draw_tokens(prefix=""):
    names = ("prompt_tokens", "output_tokens")
    return "&".join(f"{prefix}{name}={random.randint(50, 5000)}" for name in names)


def draw_calculation(slugs, path="/"):
    """Every input is new, so that no chart is reused."""
    n = random.randint(1, 500)
    size = f"n={n}&c={random.randint(0, n)}&k={random.randint(1, n)}"
    cost = f"{draw_tokens()}&model={random.choice(slugs)}"
    return f"{path}?{size}&items={random.randint(20, 5000)}&{cost}"


def draw_judged_episodes(slugs):
    judge = f"judge_calls=6&{draw_tokens('judge_')}&judge_model={random.choice(slugs)}"
    return f"{draw_calculation(slugs)}&calls={random.randint(2, 200)}&cache=1&rpm=500&{judge}"


def draw_budget(slugs, row_count, model_count):
    """Every row is a cached episode with a judge."""
    rows = (
        f"{prefix}calls={random.randint(2, 60)}&{draw_tokens(prefix)}&{prefix}judge_calls=1"
        for prefix in (f"r{number}_" for number in range(1, row_count + 1))
    )
    models = ",".join(random.sample(slugs, model_count))
    return f"/budget/?models={models}&cache=1&rpm=500&{'&'.join(rows)}"


def print_request_rates(server):
    """The cases take turns, so that a busy moment does not favour one of them."""
    draw_address = partial(draw_calculation, list_model_slugs(server))
    cases = {
        "/healthz": (lambda: "/healthz", "", ""),
        "Partial, every input new": (draw_address, PARTIAL, "at least 0.25×"),
        "Partial, token counts new": (lambda: f"/?{draw_tokens()}", PARTIAL, "at least 0.25×"),
        "Page": (draw_address, "", ""),
        "JSON": (lambda: f"{draw_address()}&format=json", "", ""),
    }
    rates = Counter()
    for _ in range(ROUND_COUNT):
        for name, (build_address, headers, _) in cases.items():
            rates[name] += measure_request_rate(server, build_address, headers) / ROUND_COUNT
    print_head("Calculator, eight clients", "Requests a second", "Against /healthz", "Target")
    for name, (*_, target) in cases.items():
        print_row(name, f"{rates[name]:,.0f}", f"{rates[name] / rates['/healthz']:.2f}×", target)


def print_times(server, name, build_address, has_csv=False):
    interfaces = [*INTERFACES.values(), *([("&format=csv", "")] if has_csv else [])]
    times = [
        measure_milliseconds(server, lambda suffix=suffix: build_address() + suffix, headers)
        for suffix, headers in interfaces
    ]
    print_row(name, *(f"{each:.1f}" for each in times), *([] if has_csv else [""]))


def print_page_times(server):
    slugs = list_model_slugs(server)
    size = f"{len(slugs):,} listed models"
    print_times(server, f"Calculator, {size}", partial(draw_calculation, slugs))
    print_times(server, f"Cached, judged episodes, {size}", partial(draw_judged_episodes, slugs))
    print_times(server, f"Table of models, {size}", partial(draw_calculation, slugs, "/models/"))
    for row_count, model_count in [(10, 6), (20, 12)]:
        build_address = partial(draw_budget, slugs, row_count, model_count)
        print_times(
            server, f"Budget {row_count} × {model_count}, {size}", build_address, has_csv=True
        )


def measure_restart_seconds(server):
    server.stop()
    start = time.perf_counter()
    with server.launch().wait_until_ready().client() as client:
        client.get("/").raise_for_status()
    return time.perf_counter() - start


def main():
    with TemporaryDirectory() as directory, Server(directory) as server:
        print_request_rates(server)
        print_head("Median, ms", *INTERFACES, "CSV")
        print_page_times(server)
        restart = f"{1000 * measure_restart_seconds(server):.0f}"
        print_row("Restart to first answer", restart, "", "", "")
        server.run("shell", "--command", GROW_LIST_SCRIPT.replace("MODEL_COUNT", "2000"))
        print_page_times(server)
