"""One server behind the documented https proxy."""

import json

import httpx2
import pytest

from tests.deployment.actions import (
    assert_main_features_work,
    build_results_csv,
    get_stylesheet,
    upload_run,
)
from tests.deployment.nginx import HOST, start_nginx
from tests.deployment.programs import run_curl
from tests.pages import extract_text
from tests.server import create_database, log_in


@pytest.fixture(scope="session")
def proxy(tmp_path_factory):
    with create_database() as url, start_nginx(tmp_path_factory.mktemp("proxy"), url) as proxy:
        proxy.server.create_admin()
        yield proxy


def test_login_and_upload_work_and_cookies_are_secure(proxy):
    with proxy.create_client() as client:
        assert_main_features_work(client)
        assert [cookie.secure for cookie in client.cookies.jar] == [True] * 3


def test_djangos_deployment_check_is_clean(proxy):
    proxy.server.run("check", "--deploy", "--fail-level", "WARNING")


def test_an_upload_beyond_nginxs_usual_limit_arrives_and_leaves_no_file(proxy):
    with proxy.create_client() as client:
        assert upload_run(client, build_results_csv(100_000))["series"][0]["items"] == 100_000
    assert list((proxy.directory / "client_body").iterdir()) == []


def test_an_oversized_upload_gets_our_own_refusal(proxy, oversized_file):
    address = f"https://127.0.0.1:{proxy.port}/runs/?format=json"
    body = run_curl("--cacert", proxy.certificate, "--form", f"file=@{oversized_file}", address)
    assert "1 GiB" in json.loads(body)["errors"]["file"][0]


def test_failed_logins_lock_out_one_name_at_one_address(proxy):
    with (
        proxy.create_client("127.0.0.2") as locked_client,
        proxy.create_client("127.0.0.3") as other_client,
    ):
        for attempt in range(5):
            locked_client.headers["X-Forwarded-For"] = f"192.0.2.{attempt}"
            log_in(locked_client, password="wrong")
        locked = log_in(locked_client)
        assert locked.status_code == 429
        assert "for 15 minutes" in extract_text(locked.text)
        assert get_stylesheet(locked_client, locked).status_code == 200
        assert log_in(locked_client, "someone else").status_code == 200
        assert log_in(other_client).status_code == 302


def test_forwarded_headers_from_another_address_are_not_trusted(proxy):
    with proxy.server.client(transport=httpx2.HTTPTransport(local_address="127.0.0.2")) as client:
        page = client.get("/", headers={"X-Forwarded-Proto": "https"})
    assert page.status_code == 400
    assert "at 127.0.0.2" in page.text
    assert "set EVALCALC_PROXY" in page.text


def test_a_proxy_that_hides_the_scheme_gets_a_hint_and_no_endless_redirect(proxy):
    with proxy.server.client() as client:
        assert "X-Forwarded-Proto" in client.get("/", headers={"X-Forwarded-For": "::1"}).text


def test_a_forwarded_address_that_is_malformed_does_not_break_login(proxy):
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "unknown"}
    with proxy.server.client(
        headers=headers | {"Origin": f"https://{HOST}:{proxy.port}"}
    ) as client:
        token = client.get("/admin/login/").cookies["evalcalc_csrf"]
        client.headers["Cookie"] = f"evalcalc_csrf={token}"  # a secure one, over plain HTTP
        assert "correct username" in log_in(client, "unknown").text


def test_plain_http_leads_to_the_https_address_except_for_health_checks(proxy):
    with proxy.server.client() as client:
        assert client.get("/?n=5").headers["Location"] == f"https://{HOST}:{proxy.port}/?n=5"
        assert client.get("/healthz").status_code == 200


def test_a_long_link_and_a_large_cookie_pass_in_both_directions(proxy):
    query = "&".join(f"unknown{index}={'x' * 40}" for index in range(1_000))
    headers = {"Cookie": f"intranet={'x' * 9_000}", "Referer": f"https://{HOST}/?{query}"}
    with proxy.create_client(**headers) as client:
        assert client.get(f"/?{query}").status_code == 200
        redirect = client.get(f"/plan?{query[:16_000]}")
    assert redirect.headers["Location"] == f"/plan/?{query[:16_000]}"


def test_nginx_logs_no_link_while_evalcalc_is_down(proxy):
    with proxy.create_client() as client:
        run = upload_run(client)
        proxy.server.stop()
        try:
            status = client.get(run["manage_link"]).status_code
        finally:
            proxy.server.launch().wait_until_ready()
    assert status == 502
    assert [path for path in proxy.directory.glob("*.log") if run["id"] in path.read_text()] == []
