"""The data set of each release: a backup of each database, and the JSON that its links gave."""

import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.deployment.actions import get_json
from tests.deployment.programs import find_program

STORED_DIRECTORY = Path(__file__).with_name("stored")
VERSIONS = sorted(path.stem for path in STORED_DIRECTORY.glob("*.json"))
# Wording may change, and a repriced total and a price link follow the current prices.
UNSTABLE_KEYS = {
    "notes",
    "reason",
    "label",
    "why_different",
    "format",
    "link",
    "price_link",
    "repriced_total",
}


def write_sqlite_database(version, path):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript((STORED_DIRECTORY / f"{version}.sql").read_text("utf-8"))
    return path


def load_unmigrated(version, server):
    """Put the data in the server's database, as that version left it."""
    if url := server.env["DATABASE_URL"]:
        options = ["--no-owner", "--no-acl", "--single-transaction", "--dbname", url]
        dump = STORED_DIRECTORY / f"{version}.pgdump"
        subprocess.run([find_program("pg_restore"), *options, dump], check=True)
    else:
        write_sqlite_database(version, server.data_dir / "evalcalc.sqlite3")


def flatten_json(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    members = value.items() if isinstance(value, dict) else enumerate(value)
    return {
        leaf_path: leaf
        for key, member in members
        if key not in UNSTABLE_KEYS
        for leaf_path, leaf in flatten_json(member, (*path, key)).items()
    }


def assert_figures_unchanged(version, client):
    for response in json.loads((STORED_DIRECTORY / f"{version}.json").read_bytes()):
        link = response["link"]
        expected, actual = flatten_json(response), flatten_json(get_json(client, link))
        for path, value in expected.items():
            assert actual.get(path, "missing") == pytest.approx(value), (
                link,
                path,
                actual.get(path),
            )
        assert client.get(link).status_code == 200
