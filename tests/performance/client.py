"""A bare HTTP client. A library's own overhead would flatter every ratio to /healthz."""

import re
import selectors
import socket
import time
from contextlib import ExitStack
from statistics import median

PARTIAL = "HX-Request: true\r\nHX-Target: results\r\n"


class Connection:
    def __init__(self, server, headers=""):
        self.socket = socket.create_connection(("127.0.0.1", server.port))
        self.headers = f"Host: 127.0.0.1\r\nAccept-Encoding: gzip\r\n{headers}"

    def send_request(self, address, method="GET", body=b""):
        length = f"Content-Length: {len(body)}\r\n" if body else ""
        self.socket.sendall(f"{method} {address} HTTP/1.1\r\n{self.headers}{length}\r\n".encode())
        if body:
            self.socket.sendall(body)

    def read_response(self):
        response = self.socket.recv(1 << 20)
        head, _, content = response.partition(b"\r\n\r\n")
        assert head[9:12] in (b"200", b"201"), response[:300]
        remaining_bytes = int(re.search(rb"Content-Length: (\d+)", head)[1]) - len(content)
        while remaining_bytes:
            remaining_bytes -= len(self.socket.recv(remaining_bytes))

    def measure_seconds(self, address, method="GET", body=b""):
        start = time.perf_counter()
        self.send_request(address, method, body)
        self.read_response()
        return time.perf_counter() - start


def measure_milliseconds(server, build_address, headers="", duration_seconds=0.5):
    """The median of sequential requests, each to a new address, after one to warm up."""
    connection = Connection(server, headers)
    with connection.socket:
        connection.measure_seconds(build_address())
        times, deadline = [], time.perf_counter() + duration_seconds
        while len(times) < 3 or time.perf_counter() < deadline:
            times.append(connection.measure_seconds(build_address()))
    return 1000 * median(times)


def measure_request_rate(server, build_address, headers="", client_count=8, duration_seconds=0.5):
    """Requests a second, where each client sends its next as soon as it has a response."""
    with selectors.DefaultSelector() as selector, ExitStack() as stack:
        start, response_count = time.perf_counter(), 0
        for _ in range(client_count):
            connection = Connection(server, headers)
            selector.register(
                stack.enter_context(connection.socket), selectors.EVENT_READ, connection
            )
            connection.send_request(build_address())
        while selector.get_map():
            for key, _ in selector.select():
                key.data.read_response()
                response_count += 1
                if time.perf_counter() < start + duration_seconds:
                    key.data.send_request(build_address())
                else:
                    selector.unregister(key.fileobj)
        return response_count / (time.perf_counter() - start)
