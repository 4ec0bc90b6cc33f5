"""The application, ready to answer under any WSGI server."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, BinaryIO
from wsgiref.types import StartResponse, WSGIEnvironment

import django
from django.core.handlers.wsgi import WSGIHandler

lazy from evalcalc import startup  # needs Django's apps loaded

DRAIN_TIMEOUT_SECONDS = 3

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "evalcalc.settings")
django.setup(set_prefix=False)
startup.prepare_application()
_django_application = WSGIHandler()


class LengthCheckedInput:
    """Raises on a body shorter than its Content-Length, which Django would accept as complete."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.readline = stream.readline

    def read(self, size: int) -> bytes:
        data = self.stream.read(size)  # Django never asks for more than Content-Length
        if len(data) < size:
            raise ConnectionError("The request body is shorter than its Content-Length.")
        return data


class BodyDrainingResponse:
    """Drains the unread request body for up to `DRAIN_TIMEOUT_SECONDS` after the response.

    Closing a socket with unread data sends a TCP RST, and the client loses the response.
    """

    def __init__(self, response: Any, stream: BinaryIO) -> None:
        self.response, self.stream = response, stream

    def __iter__(self) -> Iterator[bytes]:
        yield from self.response

    def close(self) -> None:
        self.response.close()
        deadline = time.monotonic() + DRAIN_TIMEOUT_SECONDS
        with suppress(OSError):
            while time.monotonic() < deadline and self.stream.read(2**16):
                pass


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if environ["REQUEST_METHOD"] != "POST":
        return _django_application(environ, start_response)
    stream = environ["wsgi.input"]
    environ["wsgi.input"] = LengthCheckedInput(stream)
    return BodyDrainingResponse(_django_application(environ, start_response), stream)
