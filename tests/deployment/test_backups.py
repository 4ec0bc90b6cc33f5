import os
import sqlite3
from contextlib import closing
from stat import S_IMODE
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

from tests.deployment.actions import (
    build_json_link,
    build_results_csv,
    execute_sql,
    get_input_rate,
    get_json,
    open_admin_client,
    set_input_rate,
    upload_run,
)
from tests.deployment.conftest import on_sqlite
from tests.deployment.manual import run_documented_command
from tests.deployment.stored_data import write_sqlite_database
from tests.server import Server

sqlite_only = pytest.mark.skipif(bool(os.environ.get("DATABASE_URL")), reason="SQLite only")


def create_links(admin):
    """Return the JSON of a run, a withdrawn price and the price that replaced it, by link."""
    links = [f"/runs/{upload_run(admin, build_results_csv(5000))['id']}/?k=1,5"]
    for rate in ("1.23456789", "7"):
        set_input_rate(admin, rate)
        links.append(get_json(admin)["link"])
    return {link: get_json(admin, link) for link in links}


def assert_links_unchanged(client, expected):
    assert {link: get_json(client, link) for link in expected} == expected


def count_rows(server, table):
    return execute_sql(server, f"SELECT count(*) FROM {table}")[0][0]


def get_database_name(server):
    return urlsplit(server.env["DATABASE_URL"]).path[1:] or f"{server.data_dir}/evalcalc.sqlite3"


@pytest.fixture(scope="session")
def backup(shared_server, shared_admin, tmp_path_factory):
    """A backup taken with the manual's command while the server runs."""
    directory = tmp_path_factory.mktemp("backups")
    upload_run(shared_admin)
    links = create_links(shared_admin)
    output = run_documented_command(shared_server, "backup", directory)
    runs, prices = (
        count_rows(shared_server, table) for table in ("calculator_run", "pricing_price")
    )
    (path,) = directory.iterdir()
    counts = f"{runs:,} runs and {prices:,} prices"
    return SimpleNamespace(path=path, links=links, output=output, counts=counts)


def test_a_backup_is_private_and_reports_its_database_and_counts(shared_server, backup):
    assert S_IMODE(backup.path.stat().st_mode) == 0o600
    assert backup.output.startswith(f"Backed up {backup.counts} from ")
    assert get_database_name(shared_server) in backup.output
    assert "password" not in backup.output


def test_the_documented_restore_starts_a_new_server(server, backup):
    output = run_documented_command(server, "restore", backup.path.parent)
    assert f"Restored {backup.counts} from " in output
    assert get_database_name(server) in output
    with server, open_admin_client(server) as admin:
        assert_links_unchanged(admin, backup.links)
        assert_links_unchanged(admin, create_links(admin))  # new rows get unused primary keys


@sqlite_only
def test_a_restore_while_serving_keeps_earlier_links_and_can_be_undone(
    shared_server, shared_admin, backup
):
    set_input_rate(shared_admin, 11)
    later_link = get_json(shared_admin)["link"]

    shared_server.run("restore", backup.path)
    assert_links_unchanged(shared_admin, backup.links)
    assert get_input_rate(shared_admin) == 7
    set_input_rate(shared_admin, 22)
    assert get_input_rate(shared_admin) == 22
    assert shared_admin.get(build_json_link(later_link)).status_code == 400
    assert execute_sql(shared_server, "PRAGMA journal_mode") == [("wal",)]

    shared_server.run("restore", *shared_server.data_dir.glob("before-restore-*"))
    assert get_input_rate(shared_admin, later_link) == 11


def test_a_truncated_backup_is_not_restored(shared_server, backup, tmp_path):
    truncated = tmp_path / "truncated"
    truncated.write_bytes(backup.path.read_bytes()[:-5000])
    assert "as a complete backup" in shared_server.run("restore", truncated, check=False).stderr
    assert count_rows(shared_server, "auth_user") == 1


def test_a_backup_never_replaces_a_file(shared_server):
    assert "exists already" in shared_server.run("backup", shared_server.log, check=False).stderr


def test_a_backup_of_a_database_without_data_is_refused(server):
    stderr = server.run("backup", "backup", check=False).stderr
    assert "Check EVALCALC_DATA_DIR and DATABASE_URL" in stderr
    assert get_database_name(server) in stderr


@on_sqlite
def test_a_backup_from_a_later_version_is_not_restored(server):
    path = write_sqlite_database("1.0.0", server.directory / "backup")
    with closing(sqlite3.connect(path, autocommit=True)) as database:
        database.execute("INSERT INTO django_migrations VALUES (999, 'pricing', '9999_later', '')")
    assert "a later version of evalcalc" in server.run("restore", path, check=False).stderr
    assert execute_sql(server, "SELECT name FROM sqlite_master") == []


@on_sqlite
def test_after_a_move_to_postgresql_no_command_falls_back_to_sqlite(postgresql_url, server, admin):
    links, path = create_links(admin), server.directory / "backup"
    admin.close()
    server.stop()
    server.run("backup", path)
    tables = ("auth_group_permissions", "django_admin_log", "pricing_price")
    expected_counts = [count_rows(server, table) for table in tables]

    server.env["DATABASE_URL"] = postgresql_url
    server.run("restore", path)
    assert [count_rows(server, table) for table in tables] == expected_counts
    with server, open_admin_client(server) as admin:
        assert_links_unchanged(admin, links)
        assert_links_unchanged(admin, create_links(admin))
    assert "has users or runs already" in server.run("restore", path, check=False).stderr

    for command in (["backup", "stale"], ["serve", "--port", server.port], ["createsuperuser"]):
        stderr = server.run(*command, check=False, DATABASE_URL="").stderr
        assert "DATABASE_URL is not set" in stderr
        assert get_database_name(server) in stderr


def test_a_postgresql_backup_is_restored_after_a_first_start(postgresql_url, backup, tmp_path):
    server = Server(tmp_path, postgresql_url)
    server.run("migrate")
    assert backup.counts in server.run("restore", backup.path).stdout
    assert count_rows(server, "auth_user") == 1


def test_postgresql_failures_name_their_cause(postgresql_url, shared_server, backup, tmp_path):
    stderr = shared_server.run("backup", tmp_path / "new", check=False, PATH=str(tmp_path)).stderr
    assert "pg_dump is not on PATH" in stderr
    stderr = Server(tmp_path).run("restore", backup.path, check=False).stderr
    assert "is a backup of PostgreSQL" in stderr
