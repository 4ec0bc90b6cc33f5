"""Writes and verifies consistent copies of the database, while it is in use."""

import os
import re
import shutil
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.db import connection
lazy from psycopg.conninfo import make_conninfo

from calculator.presentation.formatting import format_quantity
from evalcalc import database
from evalcalc.database import DATA_TABLES

POSTGRESQL_SIGNATURE = b"PGDMP"
COPY_PATTERN = re.compile(rb"COPY .+?\.(\w+) \(")
# Django adds the first three for psycopg. The password goes in the environment, hidden from `ps`.
NON_CONNINFO_PARAMETERS = {"context", "cursor_factory", "prepare_threshold", "password"}


@dataclass(frozen=True)
class BackupSummary:
    run_count: int
    price_count: int

    def __str__(self) -> str:
        runs = format_quantity(self.run_count, "run")
        return f"{runs} and {format_quantity(self.price_count, 'price')}"


def write_backup(path: Path) -> BackupSummary:
    # Renamed last, so that a file at `path` is always complete and verified.
    with TemporaryDirectory(dir=path.parent) as directory:
        temporary_path = Path(directory, "backup")
        temporary_path.touch(mode=0o600)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(temporary_path)])
        else:
            run_postgresql_client("pg_dump", "--format=custom", f"--file={temporary_path}")
        summary = verify_backup(temporary_path)
        temporary_path.rename(path)
    return summary


def write_automatic_backup(name: str) -> None:
    path = settings.DATA_DIR / f"{name}.sqlite3"
    with database.exit_on_failure(f"back up {database.describe_database()} to {path}"):
        if database.has_evalcalc_tables():
            print(f"Kept a backup of {write_backup(path)} as {path}", flush=True)


def back_up_before_migration() -> None:
    # Named after the migration, so that restarts after a failed one do not fill the disk.
    if connection.vendor == "sqlite" and (pending := database.list_pending_migrations()):
        write_automatic_backup(f"before-migration-{pending[0]}")


def is_postgresql_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(POSTGRESQL_SIGNATURE)) == POSTGRESQL_SIGNATURE


def open_sqlite_backup(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True))


def verify_backup(path: Path) -> BackupSummary:
    """Read the whole file, and raise OSError or sqlite3.Error unless it is an intact backup."""
    count_rows = _count_postgresql_rows if is_postgresql_backup(path) else _count_sqlite_rows
    return BackupSummary(*count_rows(path))


def _count_sqlite_rows(path: Path) -> list[int]:
    with open_sqlite_backup(path) as backup:
        (result,) = backup.execute("PRAGMA integrity_check(1)").fetchone()
        if result != "ok":
            raise sqlite3.DatabaseError(f"the integrity check failed: {result}")
        return [
            backup.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in DATA_TABLES
        ]


def _count_postgresql_rows(path: Path) -> list[int]:
    """Count the lines of each COPY block in the SQL script that the archive expands to."""
    row_counts, table = Counter[str](), None
    command = [_find_program("pg_restore"), "--data-only", "--file=-", str(path.resolve())]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        for line in process.stdout or ():
            if table is None and (match := COPY_PATTERN.match(line)):
                table = match[1].decode()
                row_counts[table] = 0
            elif line == b"\\.\n":
                table = None
            elif table:
                row_counts[table] += 1
    if process.returncode:
        raise OSError("pg_restore failed with the error above.")
    if missing := [table for table in DATA_TABLES if table not in row_counts]:
        raise OSError(f"no such table: {missing[0]}")
    return [row_counts[table] for table in DATA_TABLES]


def run_postgresql_client(program: str, *arguments: str) -> None:
    """Run `program` with every connection parameter that the server itself uses."""
    params = connection.get_connection_params()
    conninfo = make_conninfo(
        **{name: params[name] for name in params.keys() - NON_CONNINFO_PARAMETERS}
    )
    env = os.environ | ({"PGPASSWORD": params["password"]} if "password" in params else {})
    command = [_find_program(program), "--no-password", f"--dbname={conninfo}", *arguments]
    if subprocess.call(command, env=env):
        raise OSError(f"{program} failed with the error above.")


def _find_program(name: str) -> str:
    if not (path := shutil.which(name)):
        raise OSError(f"{name} is not on PATH. Install PostgreSQL's client programs.")
    return path
