"""Bounds the memory and threads that analyses of large runs take, in each worker."""

import socket
import threading
from collections.abc import Callable, Iterable

from django.core.exceptions import ObjectDoesNotExist
from django.db import connection
from django.http import Http404, HttpRequest, HttpResponse

from calculator.models import Series
from calculator.views.responses import render_busy_response

MAX_LIGHT_ROW_COUNT = 50_000
MAX_WAITING_REQUEST_COUNT = 24
POLL_INTERVAL_SECONDS = 0.1

queue_semaphore = threading.BoundedSemaphore(MAX_WAITING_REQUEST_COUNT)
analysis_lock = threading.Lock()


def limit_concurrency(
    request: HttpRequest,
    series_list: Iterable[Series],
    respond: Callable[[], HttpResponse],
    is_slow: bool = False,
) -> HttpResponse:
    """Call `respond`, one request at a time if it `is_slow` or loads large series."""
    is_heavy = is_slow or sum(series.row_count for series in series_list) > MAX_LIGHT_ROW_COUNT
    try:
        return _respond_in_turn(request, respond) if is_heavy else respond()
    except ObjectDoesNotExist as error:
        raise Http404("The run was deleted during the request.") from error


def _respond_in_turn(request: HttpRequest, respond: Callable[[], HttpResponse]) -> HttpResponse:
    if not queue_semaphore.acquire(blocking=False):
        return render_busy_response(request, "Too many large analyses at once")
    try:
        if analysis_lock.locked():
            connection.close()  # a waiting request must not hold a pooled connection
        # An abandoned request leaves the queue early, to make room for its replacement.
        while not _is_abandoned(request):
            if analysis_lock.acquire(timeout=POLL_INTERVAL_SECONDS):
                try:
                    if not _is_abandoned(request):
                        return respond()
                finally:
                    analysis_lock.release()
        return render_busy_response(request, "The request was abandoned")
    finally:
        queue_semaphore.release()


def _is_abandoned(request: HttpRequest) -> bool:
    """A live page closes the connection of each request that a newer one replaces."""
    if not (client := request.META.get("gunicorn.socket")):
        return False
    try:
        return not client.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except BlockingIOError:
        return False
    except OSError:
        return True
