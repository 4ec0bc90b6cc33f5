from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management.base import BaseCommand, CommandParser
from django.core.management.color import no_style
from django.core.management.sql import sql_flush
from django.db import connection, connections, transaction
from django.db.backends.sqlite3.base import DatabaseWrapper
from django.utils import timezone

from evalcalc import backups, database, startup
from evalcalc.environment import build_sqlite_settings, exit_with_error


class Command(BaseCommand):
    help = "Replace the data with a backup from this or an earlier version."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        target = database.describe_database()
        with database.exit_on_failure(f"read {file} as a complete backup of evalcalc"):
            summary = backups.verify_backup(file)
        with database.exit_on_failure(f"restore {file} to {target}"):
            if connection.vendor == "sqlite":
                restore_to_sqlite(file)
            else:
                restore_to_postgresql(file)
        self.stdout.write(f"Restored {summary} from {file} to {target}")


def restore_to_sqlite(path: Path) -> None:
    if backups.is_postgresql_backup(path):
        exit_with_error(f"{path} is a backup of PostgreSQL. Set DATABASE_URL to restore it.")
    with open_migrated_copy(path) as source:
        backups.write_automatic_backup(f"before-restore-{timezone.now():%Y%m%d-%H%M%S-%f}")
        # SQLite's backup API is atomic. A file copied over the database would keep the old journal.
        source.connection.backup(connection.connection)
    startup.prepare_database()


def restore_to_postgresql(path: Path) -> None:
    database.connect_to_postgresql().close()
    tables = {*connection.introspection.table_names()}
    with connection.cursor() as cursor:
        for table in tables & {"auth_user", "calculator_run"}:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                exit_with_error(
                    f"{database.describe_database()} has users or runs already. "
                    "Create a new database, and set DATABASE_URL to it."
                )
    if not backups.is_postgresql_backup(path):
        with open_migrated_copy(path) as source:
            startup.prepare_database()
            copy_rows(source)
        return
    # A server may have started on this database, and created the tables with their presets.
    for table in tables & {"django_migrations", *connection.introspection.django_table_names()}:
        connection.cursor().execute(f"DROP TABLE {table} CASCADE")
    options = ["--no-owner", "--no-acl", "--single-transaction"]
    backups.run_postgresql_client("pg_restore", *options, str(path.resolve()))
    startup.prepare_database()


@contextmanager
def open_migrated_copy(path: Path) -> Iterator[DatabaseWrapper]:
    """Yield a connection to a temporary copy of an SQLite backup, in this version's schema."""
    target = connections["default"]
    with TemporaryDirectory(dir=settings.DATA_DIR) as directory:
        copy_path = Path(directory, "backup")
        with backups.open_sqlite_backup(path) as backup:
            backup.execute("VACUUM INTO ?", [str(copy_path)])
        source = DatabaseWrapper(target.settings_dict | build_sqlite_settings(copy_path))
        connections["default"] = source  # the only alias that data migrations use
        try:
            database.migrate_database()
            connections["default"] = target
            yield source
        finally:
            connections["default"] = target
            source.close()


def copy_rows(source: DatabaseWrapper) -> None:
    connections["backup"] = source
    models = [
        model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy
    ]
    with transaction.atomic():
        connection.ops.execute_sql_flush(sql_flush(no_style(), connection))
        for model in models:
            rows = model._base_manager.using("backup").defer(None).order_by("pk")
            for row in rows.iterator(chunk_size=1):  # a row can hold megabytes
                row.save_base(using="default", raw=True, force_insert=True)
        for statement in connection.ops.sequence_reset_sql(no_style(), models):
            connection.cursor().execute(statement)
