"""/prices/, the price admin and the import, on the initial list and on two larger ones."""

import time
from itertools import count
from statistics import median
from tempfile import TemporaryDirectory

from tests.performance.table import print_head, print_row
from tests.server import Server, log_in, submit

MODEL_COUNTS = [32, 200, 2000]
REPEAT_COUNT = 5
ADMIN_URL = "/admin/pricing"
# Ten prices for each added model.
GROW_LIST_SCRIPT = """
from datetime import date, timedelta
from pricing.models import Price, PricedModel, Revision

models = PricedModel.objects.bulk_create(
    PricedModel(slug=f"lab/model-{index}", name=f"Model {index}", provider=f"lab{index % 40}")
    for index in range(PricedModel.objects.count(), MODEL_COUNT)
)
Price.objects.bulk_create(
    Price(
        model=model,
        starts_on=date(2026, 9, 1) + timedelta(weeks=week),
        standard_input=1 + week,
        standard_output=15 + model.pk % 50,
        batch_input=1,
        batch_output=3,
        digest=f"{model.pk}-{week}",
    )
    for model in models
    for week in range(10)
)
Revision.renew_token()
"""
URLS = {
    "Prices page": "/prices/?on=2026-12-1{index}&page=2",
    "Prices page, a search": "/prices/?q=gpt+5.{index}",
    "Prices JSON, a search": "/prices/?q=gpt+5.{index}&format=json",
    "Prices JSON, every price": "/prices/?on=2026-12-1{index}&format=json",
    "Admin: list of models": f"{ADMIN_URL}/pricedmodel/",
    "Admin: list of prices": f"{ADMIN_URL}/price/",
    "Admin: a model's timeline": f"{ADMIN_URL}/pricedmodel/7/change/",
    "Admin: import, a search": f"{ADMIN_URL}/pricedmodel/import/?q=llama",
}


def measure_milliseconds(function, *args, **options):
    start = time.perf_counter()
    assert function(*args, **options).status_code in (200, 302)
    return 1000 * (time.perf_counter() - start)


def measure_list(client, model_ids):
    """Yields each label with one timing."""
    for index in range(REPEAT_COUNT):
        for label, url in URLS.items():
            yield label, measure_milliseconds(client.get, url.format(index=index))
    for _ in range(3):
        url = f"{ADMIN_URL}/price/add/?model={next(model_ids)}"
        yield "Admin: open and save a price", measure_milliseconds(submit, client, url, source="x")
        label = "Prices JSON, every price, first request after an edit"
        yield label, measure_milliseconds(client.get, "/prices/?format=json")


def main():
    timings, model_ids = {}, count(1)
    with TemporaryDirectory() as directory, Server(directory) as server, server.client() as client:
        server.create_admin()
        log_in(client)
        for model_count in MODEL_COUNTS:
            script = GROW_LIST_SCRIPT.replace("MODEL_COUNT", str(model_count))
            server.run("shell", "--command", script)
            for label, milliseconds in measure_list(client, model_ids):
                timings.setdefault(label, {}).setdefault(model_count, []).append(milliseconds)
    print_head("Median, ms", *(f"{each:,} models" for each in MODEL_COUNTS))
    for label, by_count in timings.items():
        print_row(label, *(f"{median(values):.0f}" for values in by_count.values()))
