from tests.deployment.actions import (
    execute_sql,
    get_input_rate,
    get_json,
    open_admin_client,
    set_input_rate,
    upload_run,
)
from tests.server import Server


def test_two_servers_started_at_once_share_presets_prices_runs_and_logins(
    tmp_path, postgresql_url, shared_server
):
    one, two = (Server(tmp_path / name, postgresql_url) for name in ("one", "two"))
    try:
        one.launch()
        two.launch().wait_until_ready()
        one.wait_until_ready().create_admin()
        list_models = "SELECT slug FROM pricing_pricedmodel ORDER BY id"
        assert execute_sql(one, list_models) == execute_sql(shared_server, list_models)
        with open_admin_client(one) as first, two.client(cookies=first.cookies) as second:
            for rate, (writer, reader) in enumerate([(first, second), (second, first)], start=1):
                assert get_json(reader) == get_json(writer)
                set_input_rate(writer, rate)
                assert get_input_rate(reader) == rate
                run = upload_run(writer)
                assert get_json(reader, run["link"])["series"] == run["series"]
    finally:
        one.kill()
        two.kill()
