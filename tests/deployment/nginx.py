"""A real nginx on loopback, configured with the block in docs/deployment.md."""

import getpass
import socket
import ssl
import subprocess
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2

from tests.deployment.actions import wait_until
from tests.deployment.manual import read_documented_block
from tests.deployment.programs import find_program
from tests.server import Server, find_free_port

HOST = "evals.example.internal"


@dataclass
class Proxy:
    server: Server
    port: int
    directory: Path

    @property
    def certificate(self):
        return self.directory / "evalcalc.crt"

    def create_client(self, address="127.0.0.1", **headers):
        """Return a client whose connections come from the loopback address `address`."""
        ssl_context = ssl.create_default_context(cafile=self.certificate)
        return httpx2.Client(
            base_url=f"https://127.0.0.1:{self.port}",
            headers={"Host": f"{HOST}:{self.port}", "Origin": f"https://{HOST}:{self.port}"}
            | headers,
            transport=httpx2.HTTPTransport(verify=ssl_context, local_address=address),
            timeout=60,
            trust_env=False,
        )

    def is_listening(self):
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", self.port)):
            return True


@contextmanager
def start_nginx(directory, database_url):
    command = [find_program("nginx"), "-p", directory, "-c", "nginx.conf", "-e", "nginx.log"]
    port = find_free_port()
    with Server(directory, database_url, EVALCALC_URL=f"https://{HOST}:{port}") as server:
        proxy = Proxy(server, port, directory)
        _create_certificate(directory)
        (directory / "nginx.conf").write_text(_build_configuration(proxy))
        with (
            (directory / "nginx.log").open("a") as log,
            subprocess.Popen(command, stdout=log, stderr=log) as nginx,
        ):
            try:
                wait_until(proxy.is_listening)
                yield proxy
            finally:
                nginx.terminate()


def _create_certificate(directory):
    options = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout evalcalc.key "
        f"-out evalcalc.crt -subj /CN={HOST} -addext subjectAltName=IP:127.0.0.1"
    )
    command = [find_program("openssl"), *options.split()]
    subprocess.run(command, cwd=directory, check=True, capture_output=True)


def _build_configuration(proxy):
    block = read_documented_block("listen 443")
    for documented, replacement in {
        "listen 443": f"listen 127.0.0.1:{proxy.port}",
        "127.0.0.1:8000": f"127.0.0.1:{proxy.server.port}",
        "/etc/nginx/": "",
    }.items():
        assert documented in block
        block = block.replace(documented, replacement)
    modules = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_paths = " ".join(f"{module}_temp_path {module};" for module in modules)
    return (
        f"daemon off; pid nginx.pid; user {getpass.getuser()}; "
        f"events {{ worker_connections 768; }} http {{ {temp_paths} {block} }}"
    )
