"""A large database from 1.0.0, migrated under a memory measurement and repeated kills."""

import json
import sqlite3
from contextlib import suppress
from pathlib import Path

import numpy as np
import psycopg
import pytest

from tests.deployment.actions import execute_sql, get_json, open_admin_client, wait_until
from tests.deployment.slow.measure import print_measurement, read_memory_mib
from tests.deployment.stored_data import assert_figures_unchanged, load_unmigrated

RUN_COUNT, ITEM_COUNT = 40, 100_000
INSERT_RUN = """
    INSERT INTO calculator_run (id, name, uploaded_at, notes, size, browser, manage_key)
    VALUES (?, 'large', '2027-01-01 00:00:00', '[]', ?, '', '')
"""
INSERT_SERIES = """
    INSERT INTO calculator_series (run_id, name, details, item_ids, item_counts)
    SELECT ?, name, details, ?, ? FROM calculator_series WHERE id = 1
"""


def insert_large_runs(server):
    """Write 1.0.0's format, and return each run's expected totals by id."""
    ids = json.dumps([f"benchmark/split/item-{item:012}" for item in range(ITEM_COUNT)]).encode()
    generator, expected = np.random.default_rng(0), {}
    for index in range(RUN_COUNT):
        n = generator.integers(2, 20, ITEM_COUNT)
        c = generator.binomial(n, 0.4)
        errored = generator.binomial(n - c, 0.05)
        run_id, counts = f"{index:024}", np.stack([n, c, errored]).astype("<i4").tobytes()
        execute_sql(server, INSERT_RUN, run_id, 1000 + len(ids) + len(counts))
        execute_sql(server, INSERT_SERIES, run_id, ids, counts)
        totals = {"samples": n.sum(), "passes": c.sum(), "errored": errored.sum()}
        expected[run_id] = totals | {"items": ITEM_COUNT, "mean": pytest.approx((c / n).mean())}
    return expected


def count_converted_series(server):
    with suppress(sqlite3.OperationalError, psycopg.errors.UndefinedTable):
        return execute_sql(server, "SELECT count(*) FROM calculator_itemset")[0][0]
    return 0


def get_master_peak_mib(server):
    return read_memory_mib(Path("/proc", str(server.process.pid)), "VmHWM")


def get_used_mib(server):
    return int(execute_sql(server, "SELECT sum(size) FROM calculator_run")[0][0]) // 2**20


def test_a_large_migration_survives_kills_in_bounded_memory(server):
    load_unmigrated("1.0.0", server)
    expected = insert_large_runs(server)
    mib_before = get_used_mib(server)

    early_peaks_mib = []
    for threshold in (7, 11):
        server.launch()
        wait_until(lambda threshold=threshold: count_converted_series(server) >= threshold, 120)
        early_peaks_mib.append(get_master_peak_mib(server))
        server.kill()
        assert count_converted_series(server) < RUN_COUNT

    server.launch().wait_until_ready()
    peak_mib = get_master_peak_mib(server)
    print_measurement(
        f"{mib_before} MiB of runs became {get_used_mib(server)}; peak {peak_mib} MiB, "
        f"and {early_peaks_mib} MiB after a few runs"
    )
    with open_admin_client(server) as admin:
        assert_figures_unchanged("1.0.0", admin)
        for run_id, totals in expected.items():
            (series,) = get_json(admin, f"/runs/{run_id}/")["series"]
            assert {name: series[name] for name in totals} == totals
    assert peak_mib - max(early_peaks_mib) < mib_before / 3
    if not server.env["DATABASE_URL"]:
        assert (server.data_dir / "evalcalc.sqlite3").stat().st_size < mib_before * 2**20 / 2
