"""Error responses. None of them needs the database."""

import sys
from typing import Any

from django.conf import settings
from django.core.exceptions import (
    DisallowedHost,
    RequestDataTooBig,
    TooManyFieldsSent,
    TooManyFilesSent,
)
from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse, UnreadablePostError

from calculator.views.responses import render_error_response
from evalcalc.database import is_disk_full

BODY_LIMIT_MESSAGE = "The files are larger than the limit of 1 GiB."


def show_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    match exception:
        case DisallowedHost():
            advice = (
                "This server does not answer to the name in your address bar. Whoever runs it "
                "can allow that name: set EVALCALC_URL to the address, and restart."
            )
            return render_error_response(request, 400, "Unknown host name", advice)
        case RequestDataTooBig():
            return show_too_large(
                request, "Pasted text can be at most 16 MiB. Upload it as a file."
            )
        case TooManyFilesSent():
            limit = settings.DATA_UPLOAD_MAX_NUMBER_FILES
            return show_too_large(request, f"One upload can hold at most {limit:,} files.")
        case TooManyFieldsSent():
            return show_too_many_fields(request)
    advice = "The request was incomplete or malformed. Try again."
    return render_error_response(request, 400, "Bad request", advice)


def show_too_many_fields(request: HttpRequest) -> HttpResponse:
    advice = f"A request can have at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} parameters."
    return render_error_response(request, 400, "Too many parameters", advice)


def show_untrusted_proxy(request: HttpRequest) -> HttpResponse:
    advice = (
        f"This request came through a proxy at {request.META['REMOTE_ADDR']}, which the server "
        "does not trust. If it is yours, set EVALCALC_PROXY to that address, and restart."
    )
    return render_error_response(request, 400, "Unknown proxy", advice)


def show_missing_scheme(request: HttpRequest) -> HttpResponse:
    advice = "EVALCALC_URL is an https address, so the proxy must send X-Forwarded-Proto."
    return render_error_response(request, 400, "The proxy is not set up", advice)


def show_forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = str(exception) or "Your account cannot do that."
    return render_error_response(request, 403, "Not allowed", advice)


def show_csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    advice = "The form has expired or came from another site. Go back, reload, and send it again."
    return render_error_response(request, 403, "Not allowed", advice)


def show_not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    advice = "Check that the link was copied whole. If it led to a run, the run may be deleted."
    return render_error_response(request, 404, "Nothing at this address", advice)


def show_length_required(request: HttpRequest) -> HttpResponse:
    advice = "Send a Content-Length header. With curl, upload a file rather than a pipe."
    return render_error_response(request, 411, "Length required", advice)


def show_too_large(request: HttpRequest, advice: str = BODY_LIMIT_MESSAGE) -> HttpResponse:
    return render_error_response(request, 413, "Too large", advice, field="file")


def show_uri_too_long(request: HttpRequest) -> HttpResponse:
    advice = f"The query can be at most {settings.MAX_QUERY_BYTES:,} bytes."
    return render_error_response(request, 414, "The address is too long", advice)


def show_lockout(request: HttpRequest, *details: Any) -> HttpResponse:
    advice = (
        f"This user name had {settings.AXES_FAILURE_LIMIT} failed logins from your address, so it "
        f"is locked there for {settings.AXES_COOLOFF_TIME.seconds // 60} minutes, even with the "
        "right password. Trying again does not extend that. To lift it sooner, another admin can "
        "delete your rows under Access attempts, or whoever runs the server can run "
        "“evalcalc axes_reset”."
    )
    return render_error_response(request, 429, "Too many attempts", advice)


def show_server_error(request: HttpRequest) -> HttpResponse:
    match error := sys.exception():
        case UnreadablePostError():
            return show_bad_request(request, error)
        case _ if is_disk_full(error):
            status, title = 507, "The server’s disk is full"
            advice = "Nothing was saved. Try again once whoever runs the server has freed space."
        case OperationalError() | InterfaceError():
            if pool := getattr(connection, "pool", None):
                pool.check()  # otherwise each dead connection fails a request of its own
            status, title, advice = 503, "The database is not answering", "Try again in a moment."
        case MemoryError():
            status, title, advice = 503, "The server is out of memory", "Try again in a moment."
        case _:
            status, title = 500, "Something went wrong"
            advice = "The fault is ours, and the server’s log has the details."
    return render_error_response(request, status, title, advice)
