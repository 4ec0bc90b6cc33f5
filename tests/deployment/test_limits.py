"""Requests at and beyond the server's size limits, and clients that hold their sockets."""

import json
import socket
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPResponse

import pytest

from calculator.readers.limits import MAX_FILE_COUNT
from tests.deployment.actions import (
    execute_sql,
    read_status,
    send_request,
    start_post,
    start_upload,
)
from tests.deployment.programs import run_curl


def test_a_long_query_with_a_large_cookie_and_referer_is_answered(shared_server):
    link = f"/?unknown={'x' * 60_000}"
    headers = {"Cookie": f"intranet={'x' * 9_000}", "Referer": f"{shared_server.url}{link}"}
    assert read_status(send_request(shared_server.port, f"GET {link}", **headers)) == 200


@pytest.mark.parametrize("host", ["localhost", "other.example"])
@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        pytest.param("&" * 5_001, 400, "at most 5,000 parameters", id="many parameters"),
        pytest.param("x" * 70_000, 414, "at most 65,536 bytes", id="long"),
        pytest.param("&" * 70_000, 414, "at most 65,536 bytes", id="both"),
    ],
)
def test_an_oversized_query_is_refused_with_its_cause(shared_server, host, query, status, cause):
    with send_request(shared_server.port, f"GET /?format=json&{query}", Host=host) as connection:
        response = HTTPResponse(connection)
        response.begin()
        assert response.status == status
        assert cause in json.load(response)["errors"]["__all__"][0]


@pytest.mark.parametrize(("prefix", "status"), [(b"GET /?", 414), (b"GET / HTTP/1.1\r\nA: ", 431)])
def test_an_unterminated_line_is_refused_before_it_is_buffered(shared_server, prefix, status):
    connection = socket.create_connection(("127.0.0.1", shared_server.port), timeout=30)
    with suppress(ConnectionError):
        connection.sendall(prefix + b"x" * 300 * 1024)
    assert read_status(connection) == status


def test_too_many_files_are_refused_with_the_limit(anonymous_client):
    files = [("file", ("results.csv", "id,n,c"))] * (MAX_FILE_COUNT + 1)
    response = anonymous_client.post("/runs/?format=json", files=files)
    assert response.status_code == 413
    assert "at most 5,000 files" in response.text


def test_an_oversized_upload_is_refused_before_it_is_sent(shared_server):
    assert read_status(start_upload(shared_server.port, 2**31, b"")) == 413


@pytest.mark.parametrize("options", [[], ["--header", "Expect:"]])
def test_curl_receives_the_refusal_of_an_oversized_upload(shared_server, oversized_file, options):
    url = f"{shared_server.url}/runs/?format=json"
    assert "the limit of 1 GiB" in run_curl("--form", f"file=@{oversized_file}", *options, url)


def test_a_client_that_sends_everything_before_it_reads_still_gets_the_refusal(shared_server):
    connection = start_upload(shared_server.port, 2**31, b"")
    connection.sendall(bytes(20_000_000))
    assert read_status(connection) == 413


def test_a_large_body_ends_at_its_content_length(shared_server):
    rows = b"id,passed\n" + b"".join(b"%d,1\n" % index for index in range(100_000))
    part = b'--part\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    body = part + rows + b"\r\n--part--\r\n"
    headers = {"Content-Type": "multipart/form-data; boundary=part", "Content-Length": len(body)}
    connection = HTTPConnection("127.0.0.1", shared_server.port)
    with closing(connection):
        for _ in range(2):  # on one connection
            connection.request("POST", "/runs/?format=json", body, headers)
            assert json.load(connection.getresponse())["series"][0]["passes"] == 100_000


def test_a_truncated_upload_saves_nothing(shared_server):
    run_count = execute_sql(shared_server, "SELECT count(*) FROM calculator_run")
    for connection in (
        start_post(shared_server.port, 1000, b"text=1/2+2/2"),
        start_upload(shared_server.port, 1000, b"id,n,c\na,2,1\n\r\n--part\r\n"),
        start_upload(shared_server.port, 10**6, b"id,passed\n" + b"a,1\n" * 100_000),
    ):
        connection.shutdown(socket.SHUT_WR)
        assert read_status(connection) == 400
    assert execute_sql(shared_server, "SELECT count(*) FROM calculator_run") == run_count


def test_clients_that_do_not_close_their_sockets_block_no_other_request(shared_server):
    """A worker that waited for each FIN in its main loop would need 2 s for every request."""
    with ExitStack() as stack:
        for _ in range(40):
            connection = send_request(shared_server.port, "GET /healthz", Connection="close")
            stack.enter_context(connection).settimeout(1.5)
            assert connection.makefile("rb").read().endswith(b"\r\n\r\nok")
