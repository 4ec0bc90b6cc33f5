import os

import pytest

from tests.deployment.actions import open_admin_client
from tests.server import Server, create_database

collect_ignore = ["slow"]  # `make soak` runs them

URL = "http://evals.example.internal:8000"
on_sqlite = pytest.mark.parametrize("database_url", [""], ids=["sqlite"])


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One server with a plain-HTTP EVALCALC_URL, for every test that can share it."""
    directory = tmp_path_factory.mktemp("shared")
    with (
        create_database() as database_url,
        Server(directory, database_url, EVALCALC_URL=URL) as server,
    ):
        server.create_admin()
        yield server


@pytest.fixture(scope="session")
def shared_admin(shared_server):
    with open_admin_client(shared_server) as client:
        yield client


@pytest.fixture
def anonymous_client(shared_server):
    with shared_server.client() as client:
        yield client


@pytest.fixture
def server(tmp_path, database_url):
    """A server that has not been started."""
    server = Server(tmp_path, database_url)
    yield server
    server.kill()


@pytest.fixture
def admin(server):
    server.launch().wait_until_ready().create_admin()
    with open_admin_client(server) as client:
        yield client


@pytest.fixture
def oversized_file(tmp_path):
    path = tmp_path / "oversized.jsonl"
    with path.open("wb") as file:
        file.truncate(2**31)  # sparse, so it takes no space
    return path


@pytest.fixture
def postgresql_url():
    if not os.environ.get("DATABASE_URL"):
        pytest.skip("This runs with the tests on PostgreSQL: see docs/deployment.md.")
    with create_database() as url:
        yield url
