import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from statistics import median

from calculator.readers.limits import MAX_FILE_COUNT
from tests.deployment.actions import (
    ADD_PRICE_PATH,
    PRESETS,
    build_results_csv,
    execute_sql,
    post_file,
    post_price,
)
from tests.deployment.conftest import on_sqlite
from tests.deployment.slow.measure import (
    get_cpu_seconds,
    get_memory_mib,
    get_peak_memory_mib,
    print_measurement,
    time_calculation_ms,
)
from tests.pages import get_form_values
from tests.performance.samples import HUMAN_EVAL_SIZE, make_human_eval

CLIENT_COUNT, REQUESTS_PER_ROUND, ROUND_COUNT = 50, 10, 4


def test_fifty_clients_see_no_error_and_memory_stabilizes(server, admin):
    table, form = build_results_csv(500), get_form_values(admin.get(ADD_PRICE_PATH).text)

    def send_random_request(client, generator):
        model, number, draw = (
            generator.randrange(len(PRESETS)),
            generator.randrange(1, 500),
            generator.random(),
        )
        if draw < 0.1:
            return post_file(client, table)
        if draw < 0.2:
            change = {"model": model + 1, "standard_input": number, "source": draw}
            client.cookies.delete("messages")  # unread messages would accumulate
            return post_price(client, form | change)
        return client.get("/", params={"model": PRESETS[model]["slug"], "n": number, "c": 1})

    def run_client(seed):
        generator = random.Random(seed)
        with server.client(cookies=admin.cookies) as client:
            responses = (send_random_request(client, generator) for _ in range(REQUESTS_PER_ROUND))
            return Counter(response.status_code for response in responses)

    statuses, memory_samples = Counter(), []
    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        for seeds in batched(range(CLIENT_COUNT * ROUND_COUNT), CLIENT_COUNT, strict=True):
            statuses = sum(pool.map(run_client, seeds), statuses)
            memory_samples.append(get_memory_mib(server))
    print_measurement(
        f"statuses {dict(statuses)} in {get_cpu_seconds(server):.0f} CPU s; "
        f"largest worker after each round: {memory_samples} MiB"
    )
    assert statuses.keys() == {200, 201, 302}
    assert execute_sql(server, "SELECT count(*) FROM calculator_run") == [(statuses[201],)]
    count_prices = "SELECT count(*) FROM pricing_price WHERE entered_by = 'admin'"
    assert execute_sql(server, count_prices) == [(statuses[302],)]
    assert "database is locked" not in server.log.read_text()
    assert memory_samples[-1] < 1.1 * memory_samples[-2]


@on_sqlite
def test_sixteen_large_uploads_at_once_leave_the_calculator_usable(server):
    content = make_human_eval(HUMAN_EVAL_SIZE)

    def send_upload(_):
        with server.client() as client:
            return post_file(client, content, "samples.jsonl").status_code

    with server, server.client() as client, ThreadPoolExecutor(16) as pool:
        time_calculation_ms(client)
        idle_mib, start, latencies = get_memory_mib(server), time.monotonic(), []
        uploads = [pool.submit(send_upload, index) for index in range(16)]
        while not all(upload.done() for upload in uploads):
            latencies.append(time_calculation_ms(client))
            time.sleep(0.02)
        peak_mib = get_peak_memory_mib(server)
    print_measurement(
        f"16 × {len(content) / 1e6:.0f} MB in {time.monotonic() - start:.1f} s; largest worker "
        f"{idle_mib} MiB before, {peak_mib} at its peak; calculator median {median(latencies)} ms, "
        f"slowest {max(latencies)}"
    )
    assert [upload.result() for upload in uploads] == [201] * 16
    assert peak_mib < 512


@on_sqlite
def test_an_upload_of_the_most_files_needs_no_more_than_the_usual_open_file_limit(server):
    server.command = ["sh", "-c", 'ulimit -n 1024 && exec "$@"', "sh", *server.command]
    rows = (
        {"task_id": index, "completion": "x" * 1_000, "passed": True}
        for index in range(MAX_FILE_COUNT)
    )
    files = [("file", (f"{row['task_id']}.jsonl", json.dumps(row))) for row in rows]
    with server, server.client() as client:
        response = client.post("/runs/?format=json", files=files)
    assert response.status_code == 201, response.text
    assert [series["items"] for series in response.json()["series"]] == [MAX_FILE_COUNT]
