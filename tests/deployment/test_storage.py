"""Admins see storage filling up, and get disk space back by deleting old runs."""

import random
import shutil
from types import SimpleNamespace

import pytest

from calculator.models import Run, Storage
from tests.deployment.actions import execute_sql, get_json, upload_run
from tests.pages import extract_text, find_href, parse_html

RUNS_PATH = "/admin/calculator/run/"
INSERT_OLD_RUNS = """
    WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 5100)
    INSERT INTO calculator_run
        (id, name, uploaded_at, is_listed, notes, files, size, browser, manage_key)
    SELECT 'old' || n, 'old', '2020-01-01 00:00:00', false, '[]', '[]', 1000, '', '' FROM numbers
"""


def read_form_fields(html, selector):
    """Return each name's values, since the selection repeats one name."""
    fields = {}
    for field in parse_html(html).select(f"{selector} input[name]"):
        fields.setdefault(field["name"], []).append(field.get("value", ""))
    return fields


def request_deletion(client, path, **changes):
    """Select every run that the list matches, and return the confirmation page."""
    fields = read_form_fields(client.get(path).text, "#changelist-form")
    fields |= {"action": "delete_selected", "index": 0, "select_across": 1}
    return client.post(path, data=fields | changes).text


def confirm_deletion(client, path, confirmation):
    assert client.post(path, data=read_form_fields(confirmation, "#content")).status_code == 302
    return extract_text(client.get(path).text, ".messagelist")


def get_disk_bytes(server):
    if server.env["DATABASE_URL"]:
        return execute_sql(server, "SELECT pg_database_size(current_database())")[0][0]
    return sum(path.stat().st_size for path in server.data_dir.glob("evalcalc.sqlite3*"))


def test_deleting_thousands_of_old_runs_returns_their_disk_space(shared_server, shared_admin):
    generator = random.Random(0)
    rows = "".join(f"{generator.randbytes(150).hex()},1,1\n" for _ in range(40_000))
    large_run = upload_run(shared_admin, f"id,n,c\n{rows}".encode())  # 6 MB once compressed
    recent_run = upload_run(shared_admin)  # stored after it, so truncating a file cannot help
    execute_sql(
        shared_server,
        f"UPDATE calculator_run SET uploaded_at = '2020-02-01' WHERE id = '{large_run['id']}'",
    )
    execute_sql(shared_server, INSERT_OLD_RUNS)
    if not shared_server.env["DATABASE_URL"]:
        execute_sql(shared_server, "PRAGMA wal_checkpoint(TRUNCATE)")
    bytes_before = get_disk_bytes(shared_server)

    path = RUNS_PATH + find_href(shared_admin.get(RUNS_PATH).text, "A year")
    confirmation = request_deletion(shared_admin, path)
    assert "Delete 5,101 runs (" in extract_text(confirmation)
    assert "from 2020-01-01 to 2020-02-01" in extract_text(confirmation)
    assert confirm_deletion(shared_admin, path, confirmation).startswith("Deleted 5,101 runs (")

    assert get_disk_bytes(shared_server) < bytes_before - 5_000_000
    assert shared_admin.get(large_run["link"]).status_code == 404
    assert get_json(shared_admin, recent_run["link"])["series"] == recent_run["series"]
    assert confirm_deletion(shared_admin, path, confirmation) == "These runs are deleted already."


def test_a_deletion_spares_runs_that_its_confirmation_did_not_count(shared_admin):
    def get_statuses():
        return [shared_admin.get(run["link"]).status_code for run in runs]

    runs, path = (
        [upload_run(shared_admin, name="scratch") for _ in range(3)],
        f"{RUNS_PATH}?q=scratch",
    )
    confirmation = request_deletion(
        shared_admin, path, select_across=0, _selected_action=runs[1]["id"]
    )
    assert confirm_deletion(shared_admin, path, confirmation).startswith("Deleted 1 run (")
    assert get_statuses() == [200, 404, 200]

    confirmation = request_deletion(shared_admin, path)
    runs.append(upload_run(shared_admin, name="scratch"))
    assert confirm_deletion(shared_admin, path, confirmation).startswith("Deleted 2 runs (")
    assert get_statuses() == [404, 404, 404, 200]


def test_an_unknown_age_selects_no_run(site, admin_client):
    run_id = site.create_run([1, 0])
    assert run_id in admin_client.get(RUNS_PATH).text
    assert run_id not in admin_client.get(f"{RUNS_PATH}?older_than=old").text


@pytest.mark.parametrize("path", ["/admin/", RUNS_PATH, "/admin/calculator/storage/"])
def test_admin_pages_warn_when_the_cap_or_the_disk_is_nearly_full(
    site, admin_client, monkeypatch, path
):
    def get_status_text(used_mib, free_mib):
        Run.objects.update(size=used_mib * 2**20)
        monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=free_mib * 2**20))
        return extract_text(admin_client.get(path, follow=True).text, "#storage")

    site.create_run([1, 0])
    Storage.objects.update(cap=100)
    assert get_status_text(used_mib=79, free_mib=2048) == (
        "Saved runs use 79.0 MiB of the 100.0 MiB cap. The server’s disk has 2.0 GiB free."
    )
    assert "Storage is nearly full" in get_status_text(used_mib=80, free_mib=2048)
    assert "The disk is nearly full" in get_status_text(used_mib=1, free_mib=500)
