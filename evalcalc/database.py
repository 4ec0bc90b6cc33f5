"""Describes the configured database and its failures, and migrates it."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from django.conf import settings
from django.core.management import call_command
from django.db import Error, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from evalcalc.environment import exit_with_error

IDENTIFYING_PARAMETERS = ("dbname", "service", "host", "hostaddr", "port", "user")
PROJECT_APPS = ("calculator", "pricing")
DATA_TABLES = ("calculator_run", "pricing_price")
AUTO_VACUUM_FULL = 1


def describe_database() -> str:
    if connection.vendor == "sqlite":
        return f"the SQLite database {connection.settings_dict['NAME']}"
    params = connection.get_connection_params()
    pairs = (f"{name}={params[name]}" for name in IDENTIFYING_PARAMETERS if name in params)
    return f"the PostgreSQL database ({' '.join(pairs)})"


def is_disk_full(error: BaseException | None) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    if not isinstance(error, Error | sqlite3.Error):
        return False
    message = str(error)
    # SQLite reports only this much when it cannot create its journal files.
    if "disk I/O error" in message or "unable to open database file" in message:
        return shutil.disk_usage(settings.DATA_DIR).free < 2**20
    return "disk is full" in message or "No space left" in message


@contextmanager
def exit_on_failure(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, Error, sqlite3.Error) as error:
        cause = f"the disk is full ({error})" if is_disk_full(error) else error
        exit_with_error(f"cannot {action}: {cause}")


def connect_to_postgresql() -> Any:
    """Connect without the pool, which reports a timeout instead of the cause of a failure."""
    driver = connection.Database  # type: ignore[attr-defined]
    try:
        return driver.connect(**connection.get_connection_params())
    except driver.Error as error:
        exit_with_error(f"cannot connect to {describe_database()}. Check DATABASE_URL.\n{error}")


def has_evalcalc_tables() -> bool:
    return set(DATA_TABLES) <= set(connection.introspection.table_names())


def list_pending_migrations() -> list[str]:
    executor = MigrationExecutor(connection)
    loader = executor.loader
    for app, name in loader.applied_migrations.keys() - loader.disk_migrations.keys():
        if app in PROJECT_APPS:
            exit_with_error(
                f"a later version of evalcalc wrote this data (migration {app}.{name}). "
                "Install that version, or restore a backup from before the upgrade."
            )
    return [str(migration) for migration, _ in executor.migration_plan(loader.graph.leaf_nodes())]


def migrate_database() -> None:
    if list_pending_migrations():
        call_command("migrate", verbosity=0)
    if connection.vendor == "sqlite":
        _enable_auto_vacuum()


def _enable_auto_vacuum() -> None:
    """Make the file shrink when rows are deleted. The mode takes effect after one VACUUM."""
    # VACUUM needs disk space and a write lock. Without them, the next start tries again.
    with connection.cursor() as cursor, suppress(OperationalError):
        if cursor.execute("PRAGMA auto_vacuum").fetchone() != (AUTO_VACUUM_FULL,):
            cursor.execute(f"PRAGMA auto_vacuum = {AUTO_VACUUM_FULL}")
            cursor.execute("VACUUM")
