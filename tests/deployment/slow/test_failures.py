import os
import random
import re
import shutil
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psycopg
import pytest

from tests.deployment.actions import (
    ADD_PRICE_PATH,
    CALCULATION_LINK,
    build_results_csv,
    execute_sql,
    get_input_rate,
    get_json,
    open_admin_client,
    post_file,
    post_price,
    set_input_rate,
    start_upload,
    upload_run,
    wait_until,
)
from tests.deployment.postgres import USER, Postgres
from tests.deployment.programs import require
from tests.deployment.slow.measure import list_open_files, print_measurement
from tests.pages import extract_text, get_form_values
from tests.server import Server

ITEM_COUNT = 20_000  # large enough to be spooled to disk


def test_ten_kills_lose_no_acknowledged_write_and_leave_nothing_half_done(server, admin):
    server.env["TMPDIR"] = str(server.data_dir)
    content = build_results_csv(ITEM_COUNT).replace(b"\n", b",unsaved-text\n")
    content = content.replace(b"unsaved-text", b"completion", 1)  # the heading
    runs, rates, next_rate, generator = [], [], count(1), random.Random(0)

    def send_run(client):
        runs.append(upload_run(client, content)["id"])

    def send_price(client):
        rate = next(next_rate)
        set_input_rate(client, rate, standard_output=rate)
        rates.append(rate)

    def repeat_until_killed(send):
        with server.client(cookies=admin.cookies) as client, suppress(httpx2.TransportError):
            while True:
                send(client)

    for _ in range(10):
        with ThreadPoolExecutor(4) as pool, start_upload(server.port, 2**24, content * 4):
            try:
                wait_until(lambda: any("(deleted)" in name for name in list_spooled_files(server)))
                write_counts = len(runs), len(rates)
                senders = pool.map(repeat_until_killed, [send_run, send_price] * 2)
                wait_until(
                    lambda before=write_counts: len(runs) > before[0] and len(rates) > before[1]
                )
                time.sleep(generator.uniform(0, 0.5))
            finally:
                server.kill()
            list(senders)
        wait_until(lambda: is_port_free(server.port))
        server.launch().wait_until_ready()

    saved_runs = [run for (run,) in execute_sql(server, "SELECT id FROM calculator_run")]
    assert set() < set(runs) <= set(saved_runs)
    assert {get_json(admin, f"/runs/{run}/")["series"][0]["items"] for run in saved_runs} == {
        ITEM_COUNT
    }
    columns = "standard_input, standard_output, withdrawn_at"
    prices = execute_sql(server, f"SELECT {columns} FROM pricing_price WHERE entered_by = 'admin'")
    assert set() < set(rates) <= {rate for rate, _, _ in prices}
    assert all(rate == output for rate, output, _ in prices)
    assert [get_input_rate(admin)] == [rate for rate, _, withdrawn in prices if not withdrawn]
    files = [path for path in server.data_dir.rglob("*") if path.is_file()]
    assert [path for path in files if b"unsaved-text" in path.read_bytes()] == []
    print_measurement(
        f"{len(runs)} runs and {len(rates)} prices were acknowledged, and all are there"
    )


def list_spooled_files(server):
    return [name for name in list_open_files(server) if name.startswith(f"{server.data_dir}/#")]


def is_port_free(port):
    """Killed workers hold the port for a moment longer than their parent."""
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True


@pytest.fixture
def small_disk():
    require(os.geteuid() == 0, "root, to mount a small file system")
    with TemporaryDirectory() as directory:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", directory], check=True)
        yield Path(directory)
        subprocess.run(["umount", "--lazy", directory], check=True)


@contextmanager
def fill_disk(disk, free_bytes=0):
    with (disk / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(disk).free - free_bytes)
    yield
    (disk / "filler").unlink()


def assert_disk_is_full(response):
    assert response.status_code == 507
    assert "disk is full" in response.text


def test_a_full_disk_gives_a_clear_error_and_needs_no_restart(small_disk, tmp_path):
    server = Server(tmp_path, EVALCALC_DATA_DIR=str(small_disk))
    with server, server.client() as anonymous_client:
        with fill_disk(small_disk):  # before SQLite has started its journal
            assert_disk_is_full(post_file(anonymous_client))
        server.create_admin()
        with open_admin_client(server) as admin:
            before, form = get_json(admin), get_form_values(admin.get(ADD_PRICE_PATH).text)
            with fill_disk(small_disk):
                assert_disk_is_full(post_file(admin))
                assert_disk_is_full(post_file(admin, build_results_csv(ITEM_COUNT)))
                assert_disk_is_full(post_price(admin, form | {"standard_input": 77}))
                backup = server.run("backup", small_disk / "backup", check=False)
                assert "the disk is full" in backup.stderr
                assert get_json(admin) == before
            upload_run(admin, build_results_csv(ITEM_COUNT))
            set_input_rate(admin, 77)
            assert get_input_rate(admin) == 77


@pytest.mark.parametrize("free_kib", [0, 40, 1000])
def test_a_full_disk_at_the_first_start_is_named_as_the_cause(small_disk, tmp_path, free_kib):
    server = Server(tmp_path, EVALCALC_DATA_DIR=str(small_disk))
    with fill_disk(small_disk, free_bytes=free_kib * 1024):
        stderr = server.run("serve", "--port", server.port, check=False).stderr
    assert re.fullmatch("evalcalc: .*(the disk is full|No space left).*\n", stderr)
    assert "DATABASE_URL" not in stderr
    with server, server.client() as client:
        upload_run(client)


def test_a_full_disk_under_postgresql_gives_the_same_error(small_disk, tmp_path):
    with Postgres() as postgres:
        tables = small_disk / "tables"
        tables.mkdir()
        shutil.chown(tables, USER)
        with psycopg.connect(postgres.url, autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{tables}'")
            connection.execute("ALTER DATABASE postgres SET default_tablespace = small")
        with Server(tmp_path, postgres.url) as server, server.client() as client:
            with fill_disk(small_disk):
                assert_disk_is_full(post_file(client, build_results_csv(ITEM_COUNT)))
                get_json(client)
            upload_run(client, build_results_csv(ITEM_COUNT))


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_database_restart_gives_a_clear_error_and_needs_no_restart_of_ours(server, postgres):
    def get_status(_=None):
        with server.client() as client:
            return client.get(CALCULATION_LINK).status_code

    with server, server.client() as client:
        with ThreadPoolExecutor(32) as pool:  # so that there are many connections to lose
            assert set(pool.map(get_status, range(200))) == {200}
        postgres.stop()
        start, page = time.monotonic(), client.get(CALCULATION_LINK)
        print_measurement(
            f"while it is down: {page.status_code} after {time.monotonic() - start:.1f} s"
        )
        health = client.get("/healthz")
        postgres.start()
        assert (page.status_code, health.status_code) == (503, 200)
        assert "The database is not answering" in extract_text(page.text)
        failures = [code for code in map(get_status, range(100)) if code != 200]
        print_measurement(f"once it is back: {len(failures)} of the next 100 requests failed")
        assert failures in ([], [503])  # from the other worker's dead connection
        upload_run(client)
