"""Parses the operator's environment variables, and exits with a hint when one is invalid."""

import os
import re
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NoReturn

import dj_database_url
from django.core.management.utils import get_random_secret_key
from platformdirs import user_data_path

SETTING_NAMES = ("EVALCALC_URL", "EVALCALC_DATA_DIR", "EVALCALC_PROXY", "DATABASE_URL")
POSTGRESQL_MARKER_NAME = "uses_postgresql"
ASSIGNMENT_PATTERN = re.compile(r"""(\w+)\s*=\s*(["']?)(.*)\2""")
URL_PATTERN = re.compile(
    r"(https?)://([a-z0-9][a-z0-9.-]*|\[[0-9a-f:]+\])(?::([1-9][0-9]{0,4}))?/?"
)


def exit_with_error(message: str) -> NoReturn:
    raise SystemExit(f"evalcalc: {message}")


def load_env_file() -> None:
    """Replace the settings in the environment with those in EVALCALC_ENV_FILE, if that is set.

    A shell cannot source the file, because it would interpret the `&` in a DATABASE_URL.
    """
    if not (path := os.environ.get("EVALCALC_ENV_FILE")):
        return
    try:
        lines = Path(path).read_text().splitlines()
    except (OSError, UnicodeError) as error:
        exit_with_error(f"cannot read EVALCALC_ENV_FILE: {error}")
    for name in SETTING_NAMES:
        os.environ.pop(name, None)
    for line_number, line in enumerate(map(str.strip, lines), start=1):
        if match := ASSIGNMENT_PATTERN.fullmatch(line):
            os.environ[match[1]] = match[3]
        elif line and not line.startswith(("#", ";")):
            exit_with_error(f"line {line_number} of {path} is not NAME=value.")


def get_data_directory() -> Path:
    path = Path(os.environ.get("EVALCALC_DATA_DIR") or user_data_path("evalcalc"))
    return path.expanduser().resolve()


def get_or_create_secret_key(data_directory: Path) -> str:
    path = data_directory / "secret_key"
    try:
        data_directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            _create_secret_key(path)
        return path.read_text() or exit_with_error(f"{path} is empty. Delete it to get a new key.")
    except OSError as error:
        exit_with_error(f"cannot use {data_directory} as EVALCALC_DATA_DIR: {error.strerror}.")


def _create_secret_key(path: Path) -> None:
    # A hard link is atomic and never overwrites, so concurrent first starts read the same key.
    with NamedTemporaryFile("w", dir=path.parent) as file:
        file.write(get_random_secret_key())
        file.flush()
        os.fsync(file.fileno())
        with suppress(FileExistsError):
            path.hardlink_to(file.name)


def parse_origin_and_host() -> tuple[str, str]:
    """Return EVALCALC_URL as a browser sends it in the Origin header, and its host name."""
    url = os.environ.get("EVALCALC_URL", "").strip()
    if not url:
        return "", ""
    match = URL_PATTERN.fullmatch(url.lower())
    if not match or int(match[3] or 0) > 65535:
        exit_with_error(
            f"EVALCALC_URL is {url!r}. Give the address that teammates type, with http:// or "
            "https:// and no path, such as http://evals.example.internal:8000"
        )
    scheme, host, port = match.groups()
    is_default_port = port in (None, {"http": "80", "https": "443"}[scheme])
    return f"{scheme}://{host}" + ("" if is_default_port else f":{port}"), host


def parse_proxy_networks(default: str) -> list[IPv4Network | IPv6Network]:
    value = os.environ.get("EVALCALC_PROXY") or default
    try:
        return [ip_network(address) for address in value.replace(",", " ").split()]
    except ValueError:
        exit_with_error(
            f"EVALCALC_PROXY is {value!r}. Give the proxy's IP address, such as 127.0.0.1"
        )


def build_database_settings(data_directory: Path) -> dict[str, Any]:
    if url := os.environ.get("DATABASE_URL", "").strip():
        return _build_postgresql_settings(url)
    if (marker := data_directory / POSTGRESQL_MARKER_NAME).exists():
        exit_with_error(
            f"DATABASE_URL is not set, but {data_directory} was last used with "
            f"{marker.read_text()}. Set DATABASE_URL, or delete {marker} to use SQLite."
        )
    path = data_directory / "evalcalc.sqlite3"
    if not path.exists():
        path.touch(mode=0o600)  # SQLite gives its journal files the same mode
    return build_sqlite_settings(path)


def build_sqlite_settings(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "timeout": 30,
            # A deferred transaction that starts to write fails at once, whatever the timeout.
            "transaction_mode": "IMMEDIATE",
            # Each thread has its own cache, so keep it to 200 KiB and rely on the kernel's.
            # Without a limit, the write-ahead log keeps the size of the largest transaction.
            "init_command": f"PRAGMA cache_size = -200; PRAGMA journal_size_limit = {8 * 2**20}",
        },
    }


def _build_postgresql_settings(url: str) -> dict[str, Any]:
    hint = (
        "DATABASE_URL must look like postgresql://user:password@host:5432/name, with special "
        "characters percent-encoded. Leave it unset to use SQLite."
    )
    try:
        config: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        exit_with_error(hint)
    if config["ENGINE"] != "django.db.backends.postgresql" or not config["NAME"]:
        exit_with_error(hint)
    if not find_spec("psycopg_pool"):
        exit_with_error(
            "DATABASE_URL needs the PostgreSQL driver: install evalcalc with its [postgres] extra."
        )
    # A pool, because a connection for each thread would exceed PostgreSQL's default of 100.
    pool = {"min_size": 1, "max_size": 8, "max_idle": 10, "timeout": 5, "reconnect_timeout": 3}
    options = {"connect_timeout": 5, "pool": pool} | config.get("OPTIONS", {})
    # `dbshell` ignores these in OPTIONS, and would connect to another database.
    config["NAME"] = options.pop("dbname", config["NAME"])
    for name in ("host", "port", "user", "password"):
        query_value = options.pop(name, "")
        config[name.upper()] = config[name.upper()] or query_value
    return config | {"OPTIONS": options}
