"""A real `evalcalc serve` on loopback, with a data directory and a database of its own."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import httpx2
import psycopg

from tests.pages import get_form_values

ROOT = Path(__file__).parent.parent
ADMIN, PASSWORD = "admin", "a long test password"


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def create_database(cluster_url=None):
    """Yield a new database's URL when the tests run on PostgreSQL, and "" on SQLite."""
    cluster_url = os.environ.get("DATABASE_URL") if cluster_url is None else cluster_url
    if not cluster_url:
        yield ""
        return
    name = f"evalcalc_{uuid4().hex}"
    with psycopg.connect(cluster_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(cluster_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(cluster_url, autocommit=True) as connection:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Server:
    def __init__(self, directory, database_url="", command=None, **settings):
        self.directory = Path(directory)
        self.directory.mkdir(exist_ok=True)
        self.data_dir = self.directory / "data"
        self.log = self.directory / "stdout.log"
        self.error_log = self.directory / "stderr.log"
        self.command = command or [sys.executable, str(ROOT / "manage.py")]
        self.port = find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        # Without cached bytecode, every process would compile the whole project again.
        excluded = ("EVALCALC_", "DJANGO_", "PYTHONDONTWRITEBYTECODE")
        self.env = {name: os.environ[name] for name in os.environ if not name.startswith(excluded)}
        self.env |= {"EVALCALC_DATA_DIR": str(self.data_dir), "DATABASE_URL": database_url}
        self.env |= settings

    def __enter__(self):
        return self.launch().wait_until_ready()

    def __exit__(self, *error):
        self.kill()

    def launch(self, *command):
        """Start `evalcalc serve`, or another command that listens on this server's port."""
        with self.log.open("a") as stdout, self.error_log.open("a") as stderr:
            self.process = subprocess.Popen(
                command or [*self.command, "serve", "--port", str(self.port)],
                env=self.env,
                cwd=self.directory,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        return self

    def wait_until_ready(self):
        deadline = time.monotonic() + 60
        with self.client() as client:
            while time.monotonic() < deadline and self.process.poll() is None:
                with suppress(httpx2.TransportError):
                    client.get("/healthz")
                    return self
                time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The server did not start:\n{self.read_logs()}")

    def read_logs(self):
        return self.log.read_text() + self.error_log.read_text()

    def stop(self):
        self.process.terminate()
        return self.process.wait(timeout=40)

    def kill(self):
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def run(self, *arguments, check=True, **settings):
        """Run another `evalcalc` command with this server's settings."""
        result = subprocess.run(
            [*self.command, *map(str, arguments)],
            env=self.env | settings,
            cwd=self.directory,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert not (check and result.returncode), result.stdout + result.stderr
        return result

    def create_admin(self):
        arguments = ["--noinput", "--username", ADMIN, "--email", "admin@example.com"]
        self.run("createsuperuser", *arguments, DJANGO_SUPERUSER_PASSWORD=PASSWORD)

    def client(self, **options):
        return httpx2.Client(**{"base_url": self.url, "timeout": 60, "trust_env": False} | options)


def submit(client, path, **changes):
    """Open a page and post its form back with these changes, as a browser would."""
    return client.post(path, data=get_form_values(client.get(path).text) | changes)


def log_in(client, username=ADMIN, password=PASSWORD):
    return submit(client, "/admin/login/?next=/admin/", username=username, password=password)
