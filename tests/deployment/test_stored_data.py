"""Data that each released version wrote must open, with the figures that its links gave."""

import sqlite3
from contextlib import closing

import pytest

from tests.deployment.actions import execute_sql, open_admin_client, upload_run
from tests.deployment.stored_data import (
    STORED_DIRECTORY,
    VERSIONS,
    assert_figures_unchanged,
    load_unmigrated,
    write_sqlite_database,
)

LIST_MIGRATIONS = "SELECT app, name FROM django_migrations"


def assert_serves_stored_data(version, server):
    with server, open_admin_client(server) as admin:
        assert_figures_unchanged(version, admin)
        upload_run(admin)


@pytest.mark.parametrize("version", VERSIONS)
def test_an_upgrade_keeps_the_figures_and_first_backs_up_sqlite(server, version):
    load_unmigrated(version, server)
    migrations_before = execute_sql(server, LIST_MIGRATIONS)
    assert_serves_stored_data(version, server)

    is_migrated = execute_sql(server, LIST_MIGRATIONS) != migrations_before
    backups = list(server.data_dir.glob("before-migration-*.sqlite3"))
    assert len(backups) == (is_migrated and not server.env["DATABASE_URL"])
    for path in backups:
        with closing(sqlite3.connect(path)) as backup:
            assert backup.execute(LIST_MIGRATIONS).fetchall() == migrations_before


def test_a_migration_that_failed_halfway_resumes(server):
    load_unmigrated("1.0.0", server)
    ((details,),) = execute_sql(
        server, "SELECT CAST(details AS text) FROM calculator_series WHERE id = 3"
    )
    execute_sql(server, "UPDATE calculator_series SET details = '{}' WHERE id = 3")
    assert server.run("migrate", check=False).returncode == 1
    assert execute_sql(server, "SELECT count(*) FROM calculator_series") == [(2,)]

    execute_sql(server, f"UPDATE calculator_series_v1 SET details = '{details}' WHERE id = 3")
    assert_serves_stored_data("1.0.0", server)


def test_a_1_0_0_sqlite_backup_is_restored_to_either_database(server):
    path = write_sqlite_database("1.0.0", server.directory / "backup")
    content = path.read_bytes()
    assert "Restored 4 runs and " in server.run("restore", path).stdout
    assert path.read_bytes() == content
    assert_serves_stored_data("1.0.0", server)


def test_a_1_0_0_postgresql_backup_is_restored(server, postgresql_url):
    assert "Restored 4 runs and " in server.run("restore", STORED_DIRECTORY / "1.0.0.pgdump").stdout
    assert_serves_stored_data("1.0.0", server)
