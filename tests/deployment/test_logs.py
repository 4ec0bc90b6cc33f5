"""A run's id and key grant access to it, so no log may hold them."""

from urllib.parse import quote

from tests.deployment.actions import execute_sql, get_stylesheet, send_request, upload_run
from tests.pages import extract_text


def test_failures_are_logged_to_standard_output_without_ids_or_keys(
    shared_server, anonymous_client
):
    run = upload_run(anonymous_client)
    run_id, manage_link = run["id"], run["manage_link"]
    log_offset = len(shared_server.log.read_text())

    assert anonymous_client.post(manage_link, data={"name": "no CSRF token"}).status_code == 403
    with send_request(
        shared_server.port, f"GET /?next={quote(manage_link, safe='')}\x7f"
    ) as invalid:
        assert b" 400 " in invalid.recv(100)
    execute_sql(
        shared_server, f"UPDATE calculator_series SET details = '[]' WHERE run_id = '{run_id}'"
    )
    page = anonymous_client.get(f"/runs/{run_id}/")
    execute_sql(shared_server, f"DELETE FROM calculator_series WHERE run_id = '{run_id}'")

    assert page.status_code == 500
    assert "Something went wrong" in extract_text(page.text)
    assert "Traceback" not in page.text
    assert get_stylesheet(anonymous_client, page).status_code == 200

    log = shared_server.log.read_text()[log_offset:]
    assert "/runs/[redacted]/manage/" in log
    assert "Invalid request from" in log
    assert "Internal Server Error: /runs/[redacted]/\nTraceback (most recent call last)" in log
    assert log.count("Internal Server Error") == 1
    for secret in (run_id, manage_link.partition("key=")[2]):
        assert secret not in shared_server.read_logs()
