import sys

import pytest

from tests.deployment.actions import get_stylesheet
from tests.deployment.conftest import on_sqlite
from tests.server import ROOT


@on_sqlite
@pytest.mark.parametrize(
    "arguments",
    [
        "-m gunicorn --no-control-socket --bind 127.0.0.1:{port} evalcalc.wsgi",
        "{manage} runserver --noreload 127.0.0.1:{port}",
    ],
)
def test_other_wsgi_servers_serve_static_files_and_uploads(server, arguments):
    server.run("migrate")
    values = {"port": server.port, "manage": server.command[1]}
    server.env["PYTHONPATH"] = str(ROOT)
    server.launch(sys.executable, *(argument.format(**values) for argument in arguments.split()))
    with server.wait_until_ready().client() as client:
        assert get_stylesheet(client, client.get("/")).status_code == 200
        assert client.post("/runs/", data={"text": "1/2 2/2"}).status_code == 303
