"""Comparisons of two 300,000-item runs, in sequence and abandoned."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

import pytest

from tests.deployment.actions import get_json, send_request, upload_run
from tests.deployment.slow.measure import (
    get_cpu_seconds,
    get_memory_mib,
    get_peak_memory_mib,
    print_measurement,
    time_calculation_ms,
)

ITEM_COUNT = 300_000


def build_shuffled_csv(seed):
    """The two runs list their items in different orders, so pairing must decode the ids."""
    generator = random.Random(seed)
    items = generator.sample(range(ITEM_COUNT), ITEM_COUNT)
    rows = (f"benchmark/item-{item},30,{generator.randrange(31)}\n" for item in items)
    return f"id,n,c\n{''.join(rows)}".encode()


@pytest.fixture
def compare_link(server):
    """Restart the server after the uploads, so that its peak memory is the comparisons'."""
    with server, server.client() as client:
        a, b = (upload_run(client, build_shuffled_csv(seed))["id"] for seed in range(2))
        client.close()
        server.stop()
    server.launch().wait_until_ready()
    return f"/compare/?a={a}&b={b}"


def test_repeated_and_abandoned_comparisons_cost_little_more_than_one(server, compare_link):
    with server.client() as client:
        idle_mib, cpu_before = get_memory_mib(server), get_cpu_seconds(server)
        assert client.get(f"{compare_link}&k=1").status_code == 200
        one_peak_mib, one_cpu_seconds = (
            get_peak_memory_mib(server),
            get_cpu_seconds(server) - cpu_before,
        )

        with ThreadPoolExecutor(32) as pool:  # so that later requests rotate over many threads
            list(pool.map(lambda _: get_json(client), range(200)))
        for k in range(1, 31):
            assert client.get(f"{compare_link}&k={k}").status_code == 200
        thirty_peak_mib = get_peak_memory_mib(server)
    print_measurement(
        f"largest worker: {idle_mib} MiB idle, a peak of {one_peak_mib} for one comparison and "
        f"{thirty_peak_mib} for thirty, and {get_memory_mib(server)} afterwards"
    )

    with server.client() as client:
        cpu_before, latencies = get_cpu_seconds(server), []
        connections = [send_request(server.port, f"GET {compare_link}&k={k}") for k in range(1, 21)]
        time.sleep(one_cpu_seconds / 4)
        for connection in connections:
            latencies.append(time_calculation_ms(client))  # asserts 200, so the pool has room
            connection.close()
        assert client.get(compare_link).status_code == 200
        cpu_seconds, peak_mib = get_cpu_seconds(server) - cpu_before, get_peak_memory_mib(server)
    print_measurement(
        f"twenty abandoned: {cpu_seconds:.1f} CPU s against {one_cpu_seconds:.2f} for one, a peak "
        f"of {peak_mib} MiB; calculator median {median(latencies)} ms, slowest {max(latencies)}"
    )
    assert thirty_peak_mib <= 1.5 * one_peak_mib
    assert peak_mib <= 1.5 * one_peak_mib
    assert cpu_seconds < 10 * one_cpu_seconds
    assert max(latencies) < 1000
