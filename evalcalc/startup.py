"""Brings the database and static files up to date. Safe when two servers start at once."""

import fcntl
import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.contrib.staticfiles.finders import get_finders
from django.core.management import call_command
from django.db import connection

from calculator.models import SharedKey
from evalcalc import backups, database
from evalcalc.environment import POSTGRESQL_MARKER_NAME

# django-htmx ships several builds of htmx, and we serve one.
UNUSED_STATIC_PATTERNS = ["htmax-*", "htmx-4*", "htmx-2.js", "ext"]


def prepare_application() -> None:
    tempfile.tempdir = str(settings.DATA_DIR)  # uploads spool there, since /tmp is often memory
    prepare_database()
    _collect_static_files()
    if connection.vendor == "postgresql":
        settings.SECRET_KEY = SharedKey.get_or_create_key(settings.SECRET_KEY)
    close_connections()


def close_connections() -> None:
    """Forked workers must not inherit a connection."""
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]


def prepare_database() -> None:
    description = database.describe_database()
    with database.exit_on_failure(f"prepare {description}"), _lock_data_directory():
        if connection.vendor == "sqlite":
            connection.cursor().execute("PRAGMA journal_mode = WAL")  # persists in the file
            backups.back_up_before_migration()
            database.migrate_database()
            return
        # Servers that share a PostgreSQL database need not share a data directory.
        with database.connect_to_postgresql() as lock_connection:
            lock_connection.execute("SELECT pg_advisory_xact_lock(hashtext('evalcalc start-up'))")
            database.migrate_database()
        (settings.DATA_DIR / POSTGRESQL_MARKER_NAME).write_text(description)


def _collect_static_files() -> None:
    """Hash and compress the static files, unless none has changed since the last start."""
    digest = hashlib.sha256()
    for finder in get_finders():
        for name, storage in finder.list(UNUSED_STATIC_PATTERNS):
            stat = Path(storage.path(name)).stat()
            digest.update(f"{name} {stat.st_size} {stat.st_mtime_ns}".encode())
    marker = settings.STATIC_ROOT / f".{digest.hexdigest()}"
    with database.exit_on_failure(f"write to {settings.STATIC_ROOT}"), _lock_data_directory():
        if not marker.exists():
            options = {"interactive": False, "clear": True, "ignore": UNUSED_STATIC_PATTERNS}
            call_command("collectstatic", verbosity=0, **options)
            marker.touch()


@contextmanager
def _lock_data_directory() -> Iterator[None]:
    with (settings.DATA_DIR / "startup.lock").open("w") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        yield
