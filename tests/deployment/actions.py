"""Requests and queries that the deployment tests share."""

import json
import socket
import sqlite3
import time
from contextlib import closing, contextmanager
from decimal import Decimal

import psycopg

from tests.pages import get_form_values, parse_html
from tests.server import ROOT, log_in

PRESETS = json.loads((ROOT / "pricing/migrations/initial_prices.json").read_bytes())
URLENCODED = "application/x-www-form-urlencoded"
ADD_PRICE_PATH = "/admin/pricing/price/add/?model=1"
# A million prompt tokens, so that the input cost equals the input rate.
CALCULATION_LINK = f"/?model={PRESETS[0]['slug']}&n=10&c=3&k=1&items=100&prompt_tokens=1000"


def build_results_csv(item_count=4, n=10):
    """Return a table in which item i passes i % n times."""
    rows = (f"item-{item},{n},{item % n}\n" for item in range(item_count))
    return f"task_id,n,c\n{''.join(rows)}".encode()


def post_file(client, content=None, filename="results.csv", **fields):
    files = {"file": (filename, content or build_results_csv())}
    return client.post("/runs/?format=json", files=files, data=fields)


def upload_run(client, content=None, **fields):
    response = post_file(client, content, **fields)
    assert response.status_code == 201, response.text
    return response.json()


def build_json_link(link):
    return f"{link}{'&' if '?' in link else '?'}format=json"


def get_json(client, link=CALCULATION_LINK):
    response = client.get(build_json_link(link))
    assert response.status_code == 200, response.text
    return response.json()


def get_input_rate(client, link=CALCULATION_LINK):
    return Decimal(get_json(client, link)["cost"]["input"])


def post_price(admin, values):
    """Answer "Yes" to the confirmation, which another admin's save can make the server repeat."""
    response = admin.post(ADD_PRICE_PATH, data=values)
    while response.status_code == 200 and (
        button := parse_html(response.text).select_one("button[name=confirmed]")
    ):
        response = admin.post(ADD_PRICE_PATH, data=values | {"confirmed": button["value"]})
    return response


def set_input_rate(admin, rate, **fields):
    values = get_form_values(admin.get(ADD_PRICE_PATH).text) | {"standard_input": rate, **fields}
    response = post_price(admin, values)
    assert response.status_code == 302, response.text


def withdraw_price(admin, price_id):
    path = f"/admin/pricing/price/withdraw/?price={price_id}"
    html = admin.get(path).text
    confirmed = parse_html(html).select_one("button[name=confirmed]")["value"]
    assert admin.post(path, data=get_form_values(html) | {"confirmed": confirmed}).is_redirect


@contextmanager
def open_admin_client(server, **options):
    with server.client(**options) as client:
        assert log_in(client).status_code == 302
        yield client


def get_stylesheet(client, page):
    return client.get(parse_html(page.text).select_one("link[rel=stylesheet]")["href"])


def assert_main_features_work(client):
    page = client.get("/?n=200&c=37&k=10")
    assert "87.7%" in page.text
    assert get_stylesheet(client, page).headers["Content-Type"].startswith("text/css")
    assert log_in(client).status_code == 302
    assert get_stylesheet(client, client.get("/admin/pricing/price/")).status_code == 200
    assert upload_run(client)["series"][0]["passes"] == 6


def send_request(port, request_line, body=b"", **headers):
    """Return a socket that has sent these bytes, which an HTTP client might refuse to send."""
    headers = {"Host": "localhost"} | headers
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    connection = socket.create_connection(("127.0.0.1", port), timeout=90)
    connection.sendall(f"{request_line} HTTP/1.1\r\n{head}\r\n".encode() + body)
    return connection


def start_post(port, length, body_prefix, content_type=URLENCODED, **headers):
    """Return a socket that has sent Content-Length `length` and only `body_prefix`."""
    headers |= {"Content-Type": content_type, "Content-Length": length}
    return send_request(port, "POST /runs/", body_prefix, **headers)


def start_upload(port, length, body_prefix):
    part = b'--part\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
    return start_post(port, length, part + body_prefix, "multipart/form-data; boundary=part")


def read_status(connection):
    with connection, connection.makefile("rb") as response:
        return int(response.readline().split()[1])


def execute_sql(server, sql, *params):
    url = server.env["DATABASE_URL"]
    database = (
        psycopg.connect(url) if url else sqlite3.connect(server.data_dir / "evalcalc.sqlite3")
    )
    with closing(database):
        cursor = database.execute(sql.replace("?", "%s") if url else sql, params)
        rows = cursor.fetchall() if cursor.description else []
        database.commit()
    return rows


def wait_until(condition, timeout_seconds=30):
    deadline = time.monotonic() + timeout_seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition!r} was false for {timeout_seconds} s"
        time.sleep(0.02)
    return result
