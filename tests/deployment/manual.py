"""Runs the examples in docs/deployment.md."""

import re
import shlex
import subprocess
from urllib.parse import urlencode, urlsplit

from tests.server import ROOT


def read_documented_block(substring):
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)
    (block,) = [block for block in blocks if substring in block]
    return block


def move_parameters_to_query(database_url):
    """Return the same database as postgresql:///name?host=…&port=…&user=…"""
    url = urlsplit(database_url)
    params = {"host": url.hostname, "port": url.port, "user": url.username}
    params |= {"password": url.password, "sslmode": "prefer", "application_name": "a&b"}
    query = urlencode({name: value for name, value in params.items() if value})
    return f"postgresql://{url.path}?{query}"


def run_documented_command(server, name, backup_directory):
    """Run the manual's `evalcalc NAME` through its shell function and a settings file."""
    settings = {"EVALCALC_DATA_DIR": server.data_dir}
    if database_url := server.env["DATABASE_URL"]:
        settings["DATABASE_URL"] = move_parameters_to_query(database_url)
    env_file = server.directory / "evalcalc.env"
    env_file.write_text("\n".join(f"{name}={value}" for name, value in settings.items()))

    script = read_documented_block("evalcalc()") + read_documented_block(f"evalcalc {name} /")
    for documented, replacement in {
        "runuser -u evalcalc -- ": "",  # the tests create no system user
        "/etc/evalcalc.env": shlex.quote(str(env_file)),
        "/opt/evalcalc/bin/evalcalc": shlex.join(server.command),
        "/var/backups/evalcalc": shlex.quote(str(backup_directory)),
    }.items():
        assert documented in script
        script = script.replace(documented, replacement)
    # The shell's own settings are wrong, and libpq's default host is a directory with no socket.
    env = server.env | {"DATABASE_URL": "invalid", "PGHOST": str(server.directory)}
    result = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout
