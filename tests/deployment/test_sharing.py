"""One server that teammates reach by a plain-HTTP host name."""

from concurrent.futures import ThreadPoolExecutor
from stat import S_IMODE
from threading import Barrier

import pytest

from tests.deployment.actions import (
    ADD_PRICE_PATH,
    assert_main_features_work,
    execute_sql,
    get_stylesheet,
    open_admin_client,
    post_file,
    post_price,
    upload_run,
)
from tests.deployment.conftest import URL
from tests.pages import extract_text, get_form_values
from tests.server import log_in

REMOTE_HEADERS = {"Host": URL.removeprefix("http://"), "Origin": URL}


def test_login_and_upload_work_on_a_plain_http_host_name(shared_server):
    with shared_server.client(headers=REMOTE_HEADERS) as client:
        assert_main_features_work(client)
        assert not any(cookie.secure for cookie in client.cookies.jar)


def test_start_up_names_the_url_directory_and_database_and_listens_on_loopback_only(shared_server):
    log = shared_server.log.read_text()
    assert f"evalcalc is at {URL}/" in log
    assert f"Its data directory is {shared_server.data_dir}" in log
    assert ("PostgreSQL" if shared_server.env["DATABASE_URL"] else "evalcalc.sqlite3") in log
    assert f"Listening at: {shared_server.url}" in log
    assert "add --host 0.0.0.0" in log


def test_only_the_owner_can_read_the_key_and_the_database(shared_server, anonymous_client):
    upload_run(anonymous_client)
    assert S_IMODE(shared_server.data_dir.stat().st_mode) == 0o700
    for path in [shared_server.data_dir / "secret_key", *shared_server.data_dir.glob("*.sqlite3*")]:
        assert S_IMODE(path.stat().st_mode) == 0o600


@pytest.mark.parametrize("path", ["/", "/runs/", "/admin/login/", "/nowhere/"])
def test_pages_load_nothing_from_other_hosts_and_send_them_no_referer(anonymous_client, path):
    headers = anonymous_client.get(path).headers
    assert headers["Content-Security-Policy"].startswith("default-src 'self';")
    assert headers["Referrer-Policy"] == "same-origin"


def test_the_stylesheet_is_compressed_and_immutable(anonymous_client):
    headers = get_stylesheet(anonymous_client, anonymous_client.get("/")).headers
    assert headers["Content-Encoding"] == "gzip"
    assert "immutable" in headers["Cache-Control"]


@pytest.mark.parametrize(
    ("request_line", "options", "status", "advice"),
    [
        ("GET /", {"headers": {"Host": "other.example"}}, 400, "set EVALCALC_URL"),
        ("POST /runs/", {"headers": {"Origin": "http://other.example"}}, 403, "another site"),
        ("POST /admin/login/", {}, 403, "The form has expired"),
        ("GET /runs/unknown/", {}, 404, "Nothing at this address"),
        ("POST /runs/", {"data": {"a": [""] * 5_001}}, 400, "at most 5,000 parameters"),
        ("POST /runs/", {"content": iter([b"text=1/2"])}, 411, "Content-Length"),
        ("POST /runs/", {"data": {"text": "1" * 17 * 2**20}}, 413, "at most 16 MiB"),
    ],
)
def test_a_refusal_is_a_styled_page_with_advice(
    anonymous_client, request_line, options, status, advice
):
    page = anonymous_client.request(*request_line.split(), **options)
    assert page.status_code == status
    assert advice in extract_text(page.text)
    assert get_stylesheet(anonymous_client, page).status_code == 200


def test_nul_characters_in_ids_cause_no_server_error(anonymous_client):
    table = b'{"task_id": "a\\u0000", "model": "m\\u0000", "passed": true}\n'
    assert post_file(anonymous_client, table, "results.jsonl").status_code in (201, 400)


def test_forged_addresses_do_not_bypass_the_login_limit(anonymous_client):
    statuses = []
    for attempt in range(5):
        anonymous_client.headers["X-Forwarded-For"] = f"192.0.2.{attempt}"
        statuses.append(log_in(anonymous_client, "guessed", "wrong").status_code)
    assert statuses == [200, 200, 200, 200, 429]


def test_admins_who_save_prices_at_the_same_moment_lose_nothing(shared_server):
    rates, barrier = range(101, 109), Barrier(2, timeout=60)

    def save_prices(own_rates):
        with open_admin_client(shared_server) as admin:
            form = get_form_values(admin.get(ADD_PRICE_PATH).text) | {"starts_on": "2099-01-01"}
            for rate in own_rates:
                barrier.wait()
                assert post_price(admin, form | {"standard_input": rate}).is_redirect

    with ThreadPoolExecutor() as pool:
        list(pool.map(save_prices, [rates[::2], rates[1::2]]))
    select_prices = (
        "SELECT standard_input, withdrawn_at FROM pricing_price WHERE starts_on = '2099-01-01'"
    )
    prices = execute_sql(shared_server, select_prices)
    assert sorted(rate for rate, _ in prices) == list(rates)
    assert sum(not withdrawn for _, withdrawn in prices) == 1
