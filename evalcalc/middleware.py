from collections.abc import Callable
from ipaddress import IPv4Address, IPv6Address, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.middleware.gzip import GZipMiddleware

from evalcalc import errors

type Handler = Callable[[HttpRequest], HttpResponse]

TCP_INITIAL_WINDOW_BYTES = 14_000


def limit_request_size(get_response: Handler) -> Handler:
    """Refuse an oversized query before it is parsed, and an oversized body before it is read."""

    def check_request_size(request: HttpRequest) -> HttpResponse:
        query = request.META.get("QUERY_STRING", "")
        is_too_long = len(query) > settings.MAX_QUERY_BYTES
        if is_too_long or query.count("&") >= settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:
            # The error response reads `format`, and parsing the whole query would raise.
            request.GET = QueryDict("format=json" if "format=json" in query.split("&") else "")
            render = errors.show_uri_too_long if is_too_long else errors.show_too_many_fields
            return render(request)
        if int(request.META.get("CONTENT_LENGTH") or 0) > settings.MAX_BODY_BYTES:
            return errors.show_too_large(request)
        if "HTTP_TRANSFER_ENCODING" in request.META:  # Django would see an empty form
            return errors.show_length_required(request)
        return get_response(request)

    return check_request_size


def trust_proxy_headers(get_response: Handler) -> Handler:
    """Take the client's address and scheme from forwarded headers, if EVALCALC_PROXY sent them."""

    def apply_proxy_headers(request: HttpRequest) -> HttpResponse:
        meta = request.META
        scheme, clients = meta.get("HTTP_X_FORWARDED_PROTO"), meta.get("HTTP_X_FORWARDED_FOR", "")
        if not (scheme or clients):
            return get_response(request)
        peer = _parse_ip_address(meta["REMOTE_ADDR"])
        is_trusted = peer is not None and any(peer in network for network in settings.PROXIES)
        # Without a trusted scheme, the redirect to https would loop.
        if settings.HTTPS and not is_trusted:
            return errors.show_untrusted_proxy(request)
        if settings.HTTPS and not scheme:
            return errors.show_missing_scheme(request)
        if is_trusted:
            meta["wsgi.url_scheme"] = "https" if scheme == "https" else "http"
            # The proxy wrote the last entry; a client can forge the others.
            meta["REMOTE_ADDR"] = str(_parse_ip_address(clients.rpartition(",")[2]) or peer)
        return get_response(request)

    return apply_proxy_headers


def _parse_ip_address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(text.strip())
    except ValueError:
        return None


class SelectiveGZipMiddleware(GZipMiddleware):
    """Skips the responses that take longer to compress than to send over an intranet."""

    def process_response(
        self, request: HttpRequest, response: HttpResponseBase
    ) -> HttpResponseBase:
        size = int(response.get("Content-Length", "0"))
        is_live_update = request.headers.get("HX-Target") == "results"
        if (
            is_live_update and size < TCP_INITIAL_WINDOW_BYTES
        ) or "Content-Disposition" in response:
            return response
        return super().process_response(request, response)
