"""The entry point of both `evalcalc` and `manage.py`."""

import os
import sys
from importlib.metadata import version

import django
from django.core.management import execute_from_command_line, get_commands

lazy from evalcalc import backups, database, startup  # these need Django's apps loaded

USAGE = """usage: evalcalc COMMAND

  serve [--host H] [--port P]  start the server
  createsuperuser              add an admin
  backup FILE                  copy the database to a new file
  restore FILE                 replace the data with a backup's
  import_prices                update prices from the genai-prices package

`evalcalc help COMMAND` describes one, and `evalcalc help` lists Django's commands too."""


def main() -> None:
    name = sys.argv[1] if sys.argv[1:] else "--help"
    if name in ("-h", "--help"):
        print(USAGE)
        return
    if name in ("version", "--version"):  # Django would print its own
        print(version("evalcalc"))
        return
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalcalc.settings")
    os.umask(0o077)  # databases, backups and keys are private
    django.setup()
    # Our own commands name the database in their output.
    if get_commands().get(name) not in (None, "evalcalc") and not {"-h", "--help"} & {*sys.argv}:
        print(f"Using {database.describe_database()}", file=sys.stderr)
        if name in ("createsuperuser", "import_prices"):  # these may precede the first start
            startup.prepare_database()
        elif name == "migrate":
            backups.back_up_before_migration()
    execute_from_command_line()
