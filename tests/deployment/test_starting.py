import os
import socket
import sys

import pytest

from tests.deployment.actions import (
    execute_sql,
    get_input_rate,
    read_status,
    set_input_rate,
    start_post,
    wait_until,
)
from tests.deployment.conftest import on_sqlite
from tests.server import Server, submit


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EVALCALC_URL", "evals.example.internal"),
        ("EVALCALC_URL", "https://example.internal/evals/"),
        ("EVALCALC_PROXY", "proxy.example.internal"),
        ("EVALCALC_DATA_DIR", os.devnull),
        ("EVALCALC_ENV_FILE", "missing.env"),
        ("DATABASE_URL", "mysql://user:s3cret@127.0.0.1:{closed_port}/evalcalc"),
        ("DATABASE_URL", "postgresql://user:s3cret/#@127.0.0.1:{closed_port}/evalcalc"),
        (
            "DATABASE_URL",
            "postgresql:///evalcalc?host=127.0.0.1&port={closed_port}&password=s3cret",
        ),
    ],
)
def test_an_invalid_setting_stops_start_up_with_a_hint(tmp_path, name, value):
    server = Server(tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        setting = {name: value.format(closed_port=closed.getsockname()[1])}
        result = server.run("serve", "--port", server.port, check=False, **setting)
    assert result.returncode == 1
    assert result.stderr.startswith("evalcalc: ")
    assert name in result.stderr
    assert "s3cret" not in result.stdout + result.stderr


@on_sqlite
def test_a_settings_file_may_have_comments_and_quotes_but_no_other_lines(server):
    env_file, data_directory = server.directory / "settings", server.directory / "a & b"
    env_file.write_text(f"# comment\n\nEVALCALC_DATA_DIR='{data_directory}'\n")
    result = server.run("showmigrations", "sessions", EVALCALC_ENV_FILE=str(env_file))
    assert result.stderr == f"Using the SQLite database {data_directory}/evalcalc.sqlite3\n"

    env_file.write_text("\nexport EVALCALC_URL=http://localhost\n")
    result = server.run("showmigrations", check=False, EVALCALC_ENV_FILE=str(env_file))
    assert f"line 2 of {env_file} is not NAME=value" in result.stderr


@on_sqlite
def test_a_damaged_database_is_named_as_the_cause(server):
    server.data_dir.mkdir()
    (server.data_dir / "evalcalc.sqlite3").write_text("not SQLite" * 100)
    stderr = server.run("serve", "--port", server.port, check=False).stderr
    assert stderr.endswith(f"{server.data_dir}/evalcalc.sqlite3: file is not a database\n")


def test_a_port_in_use_stops_start_up_with_a_hint(shared_server):
    result = shared_server.run("serve", "--port", shared_server.port, check=False)
    assert "another --host or --port" in result.stderr


def test_sharing_without_an_address_stops_start_up_with_a_hint(server):
    result = server.run("serve", "--host", "0.0.0.0", "--port", server.port, check=False)
    assert "set EVALCALC_URL" in result.stderr


def test_concurrent_first_starts_make_one_set_of_presets_and_no_admin(server, shared_server):
    second_server = Server(server.directory, server.env["DATABASE_URL"])
    server.launch()
    with second_server:
        server.wait_until_ready()
    list_models = "SELECT slug FROM pricing_pricedmodel ORDER BY id"
    assert execute_sql(server, list_models) == execute_sql(shared_server, list_models)
    assert execute_sql(server, "SELECT count(*) FROM auth_user") == [(0,)]
    assert list(server.data_dir.glob("before-*")) == []
    assert f"EVALCALC_DATA_DIR={server.data_dir} {sys.executable}" in server.log.read_text()


def test_sigterm_lets_an_upload_finish_and_a_restart_undoes_nothing(server, admin):
    set_input_rate(admin, 12)
    model_path = "/admin/pricing/pricedmodel/2/change/"
    assert submit(admin, model_path, name="Our own name").is_redirect
    admin.get("/healthz", headers={"Connection": "close"})
    connection = start_post(server.port, len(b"text=1/2+2/2"), b"text=1/2", Expect="100-continue")
    assert b"100 Continue" in connection.recv(100)

    server.process.terminate()
    wait_until(lambda: "Handling signal: term" in server.log.read_text())
    connection.sendall(b"+2/2")
    assert read_status(connection) == 303
    assert server.process.wait(timeout=40) == 0
    assert "Traceback" not in server.read_logs()

    server.launch().wait_until_ready()
    assert get_input_rate(admin) == 12
    assert "Our own name" in admin.get(model_path).text  # and the admin is still logged in
    assert execute_sql(server, "SELECT count(*) FROM calculator_run") == [(1,)]
