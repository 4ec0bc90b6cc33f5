"""A throwaway PostgreSQL on loopback. To run a command with DATABASE_URL set to one:

.venv/bin/python -m tests.deployment.postgres make test
"""

import os
import secrets
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import mkdtemp

from tests.deployment.programs import find_program
from tests.server import find_free_port

USER = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


class Postgres:
    def __enter__(self):
        self.pg_ctl = find_program("pg_ctl")
        self.directory = Path(mkdtemp(prefix="evalcalc-postgres-"))
        self.port, password = find_free_port(), secrets.token_hex()
        self.url = f"postgresql://evalcalc:{password}@127.0.0.1:{self.port}/postgres"
        (self.directory / "password").write_text(password)
        if USER:
            shutil.chown(self.directory, USER)
            shutil.chown(self.directory / "password", USER)
        options = "-U evalcalc --pwfile=password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        self._run_pg_ctl("initdb", "-o", options)
        self.start()
        return self

    def __exit__(self, *error):
        if (self.directory / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.directory)

    def start(self):
        self._run_pg_ctl("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k ''")

    def stop(self):
        self._run_pg_ctl("stop")

    def _run_pg_ctl(self, *arguments):
        command = [self.pg_ctl, "--silent", "-D", "data", *arguments]
        subprocess.run(command, cwd=self.directory, user=USER, check=True)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
    with Postgres() as postgres:
        sys.exit(subprocess.call(sys.argv[1:], env=os.environ | {"DATABASE_URL": postgres.url}))
