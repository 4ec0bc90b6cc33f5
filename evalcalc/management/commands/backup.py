from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser
from django.db import connection

from evalcalc import backups, database
from evalcalc.environment import exit_with_error


class Command(BaseCommand):
    help = "Copy the database to a new file and verify it. The server may keep running."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        source = database.describe_database()
        with database.exit_on_failure(f"back up {source} to {file}"):
            if file.exists():
                exit_with_error(f"{file} exists already. Give the backup a new name.")
            if not file.parent.is_dir():
                exit_with_error(f"the directory {file.parent} does not exist.")
            if connection.vendor == "postgresql":
                database.connect_to_postgresql().close()
            if not database.has_evalcalc_tables():
                exit_with_error(
                    f"{source} has no evalcalc data. Check EVALCALC_DATA_DIR and DATABASE_URL."
                )
            summary = backups.write_backup(file)
        self.stdout.write(f"Backed up {summary} from {source} to {file}")
