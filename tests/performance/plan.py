"""The planner through each interface, on the real server. `keystrokes` times it in a browser."""

from functools import partial
from random import Random
from tempfile import TemporaryDirectory

from tests.performance.client import PARTIAL, measure_milliseconds
from tests.performance.table import print_head, print_row
from tests.server import Server

TWO_MODELS_AND_JUDGE = (
    "b_model=anthropic/claude-haiku-5-5&calls=50&prompt_tokens=90000&cache=1&judge_calls=1"
)
INTERFACES = (("", ""), ("", PARTIAL), ("&format=json", ""))

random = Random()


def build_address(query, suffix):
    gap, budget = random.randint(1, 200) / 10, random.randint(5, 50_000)
    return f"/plan/?gap={gap}&budget={budget}&{query}{suffix}"


def upload_pilot(client, item_count):
    sample_counts = (random.randint(200, 250) for _ in range(item_count))
    rows = (
        f"task/{index},{n},{round(n * random.betavariate(0.6, 0.6))}\n"
        for index, n in enumerate(sample_counts)
    )
    content = f"id,n,c\n{''.join(rows)}".encode()
    return client.post("/runs/?format=json", files={"file": content}).json()["id"]


def main():
    with TemporaryDirectory() as directory, Server(directory) as server, server.client() as client:
        cases = {
            "164 items": "items=164",
            "A million items": "items=1000000",
            "Ten million items, k = 250": "items=10000000&k=250",
            "A million items, two models, episodes, judge": f"items=1000000&{TWO_MODELS_AND_JUDGE}",
            "Exactly 30 items, k = 10": "items=30&k=10&scope=fixed",
        }
        for item_count, k in ((1000, 1), (10_000, 100), (100_000, 10)):
            pilot = upload_pilot(client, item_count)
            cases[f"Pilot of {item_count:,} items, k = {k}"] = f"pilot={pilot}&k={k}"
        print_head("Plan, ms", "Page", "Partial", "JSON")
        for name, query in cases.items():
            times = (
                measure_milliseconds(server, partial(build_address, query, suffix), headers)
                for suffix, headers in INTERFACES
            )
            print_row(name, *(f"{each:.1f}" for each in times))


if __name__ == "__main__":
    main()
