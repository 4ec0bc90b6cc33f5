"""Gunicorn, configured for a team."""

import gc
import resource
import socket
import time
from contextlib import suppress
from importlib import import_module
from tempfile import gettempdir
from typing import Any
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.http.body import Body, LengthReader
from gunicorn.http.message import Request
from gunicorn.http.parser import RequestParser
from gunicorn.util import close_graceful
from gunicorn.workers.gthread import TConn, ThreadWorker

from calculator import memory
from evalcalc import startup

MAX_LINE_BYTES = 128 * 1024  # above MAX_QUERY_BYTES, so that Django explains that limit
MAX_HEADERS_BYTES = 256 * 1024
MAX_OPEN_FILES = 10_000  # a worker holds up to 1,000 sockets, and the usual soft limit is 1,024
MIN_DIRECT_READ_BYTES = 64 * 1024
MEMORY_RELEASE_INTERVAL_SECONDS = 5
PRELOADED_MODULES = ("pyarrow.compute", "pyarrow.csv")  # shared by workers that parse uploads
OPTIONS = {
    "workers": 2,
    "worker_class": "evalcalc.server.Worker",
    "threads": 64,  # a slow client blocks a thread, and threads start only on demand
    "keepalive": 30,  # seconds, so that a keystroke after a pause needs no new connection
    "limit_request_field_size": MAX_LINE_BYTES,  # intranet cookies, or a long link as Referer
    "forwarded_allow_ips": "",  # our middleware validates forwarded headers
    "http_parser": "python",  # the optional C parser ignores BoundedRequest's line limit
    "control_socket_disable": True,
    "worker_tmp_dir": gettempdir(),  # a full data directory must not stop a worker from starting
}


class DirectBody(Body):  # type: ignore[misc]
    """Takes a large read straight from the socket. Gunicorn's buffers would copy it four times."""

    def read(self, size: int | None = None) -> Any:
        reader = self.reader
        if size is None or not MIN_DIRECT_READ_BYTES <= size <= reader.length or self.buf.tell():
            return super().read(size)
        data = reader.unreader.take_buffered()
        if len(data) > size:
            reader.unreader.unread(data)
            return super().read(size)
        while len(data) < size and (
            received := reader.unreader.sock.recv(size - len(data), socket.MSG_WAITALL)
        ):
            data += received
        reader.length -= size
        return data


class BoundedRequest(Request):  # type: ignore[misc]
    """Gunicorn's settings allow a request line of either at most 8,190 bytes or any length."""

    body: Body

    def parse(self, unreader: Any) -> Any:
        self.limit_request_line = MAX_LINE_BYTES
        self.max_buffer_headers = MAX_HEADERS_BYTES
        return super().parse(unreader)

    def set_body_reader(self) -> None:
        super().set_body_reader()
        if isinstance(self.body.reader, LengthReader):
            self.body = DirectBody(self.body.reader)


class Worker(ThreadWorker):  # type: ignore[misc]
    next_release_time = 0.0

    def notify(self) -> None:
        """The main loop calls this at least once a second."""
        super().notify()
        if (now := time.monotonic()) >= self.next_release_time:
            self.next_release_time = now + MEMORY_RELEASE_INTERVAL_SECONDS
            memory.release_free_memory()

    def handle(self, conn: TConn) -> Any:
        keep_alive = super().handle(conn)
        if keep_alive is False:
            # Gunicorn waits up to 2 s for the client's FIN in its main loop, which blocks every
            # other connection. Wait in this thread, and leave the main loop nothing to read.
            with suppress(OSError):
                close_graceful(conn.sock.dup())
                conn.sock.shutdown(socket.SHUT_RD)
        return keep_alive


class GunicornServer(BaseApplication):  # type: ignore[misc]
    def __init__(self, application: WSGIApplication, listener: socket.socket) -> None:
        self.application, self.bind = application, f"fd://{listener.detach()}"
        super().__init__()

    def load_config(self) -> None:
        options = OPTIONS | {"bind": self.bind, "logconfig_dict": settings.LOGGING}
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> WSGIApplication:
        return self.application

    def run(self) -> None:
        RequestParser.mesg_class = BoundedRequest
        _raise_open_file_limit()
        startup.close_connections()
        gc.freeze()  # collections then skip the imported modules, whose pages stay shared
        super().run()


def load_application() -> WSGIApplication:
    """Import everything once, before the workers fork."""
    memory.configure_allocator()
    from evalcalc.wsgi import application  # prepares the database and the static files

    for name in PRELOADED_MODULES:
        import_module(name)
    get_resolver().check()  # imports the views
    return application


def _raise_open_file_limit() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    limit = MAX_OPEN_FILES if hard == resource.RLIM_INFINITY else min(MAX_OPEN_FILES, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, limit), hard))
