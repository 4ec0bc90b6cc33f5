import socket
import ssl
import time
from contextlib import ExitStack

from tests.deployment.actions import read_status, start_upload, upload_run
from tests.deployment.conftest import on_sqlite
from tests.deployment.nginx import start_nginx
from tests.deployment.slow.measure import print_measurement, time_calculation_ms

pytestmark = on_sqlite

UPLOAD_PREFIX = (
    b"POST /runs/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000\r\n"
    b"Content-Type: application/x-www-form-urlencoded\r\n\r\ntext="
)
REQUEST_PREFIXES = [b"", b"GET / HTTP/1.1\r\nA: ", UPLOAD_PREFIX]  # idle, in headers, in the body


def measure_max_latency_ms(client, connect, connection_count, prefix):
    time_calculation_ms(client)
    with ExitStack() as stack:
        connections = [stack.enter_context(connect()) for _ in range(connection_count)]
        latencies = []
        for chunk in [prefix, *[b"1"] * 14]:
            for connection in connections if prefix else []:
                connection.sendall(chunk)
            time.sleep(0.1)
            latencies.append(time_calculation_ms(client))
    print_measurement(
        f"{connection_count} connections: the slowest calculation took {max(latencies)} ms"
    )
    return max(latencies)


def test_fifty_slow_connections_do_not_delay_the_calculator(server):
    def connect():
        return socket.create_connection(("127.0.0.1", server.port))

    with server, server.client() as client:
        for prefix in REQUEST_PREFIXES:
            assert measure_max_latency_ms(client, connect, 50, prefix) < 1000


def test_behind_nginx_five_hundred_do_not(tmp_path, database_url):
    with start_nginx(tmp_path, database_url) as proxy, proxy.create_client() as client:
        ssl_context = ssl.create_default_context(cafile=proxy.certificate)

        def connect():
            tcp_socket = socket.create_connection(("127.0.0.1", proxy.port))
            return ssl_context.wrap_socket(tcp_socket, server_hostname="127.0.0.1")

        for prefix in REQUEST_PREFIXES:
            assert measure_max_latency_ms(client, connect, 500, prefix) < 1000


def test_an_upload_that_stalls_times_out(server):
    settings = "from evalcalc.settings import *\nSOCKET_TIMEOUT_SECONDS = 2"
    (server.directory / "short_timeout.py").write_text(settings)
    server.env |= {"PYTHONPATH": str(server.directory), "DJANGO_SETTINGS_MODULE": "short_timeout"}
    with server, server.client() as client:
        assert read_status(start_upload(server.port, 1000, b"id,n,c\n")) == 400
        upload_run(client)
