import pytest

from tests.deployment.postgres import Postgres
from tests.server import create_database


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as postgres:
        yield postgres


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request):
    cluster_url = request.getfixturevalue("postgres").url if request.param == "postgresql" else ""
    with create_database(cluster_url) as url:
        yield url
