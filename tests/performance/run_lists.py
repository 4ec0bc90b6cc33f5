"""Lists and searches of runs, through the real server."""

from tempfile import TemporaryDirectory

from tests.performance.client import measure_milliseconds
from tests.performance.table import print_head, print_row
from tests.server import Server

RUN_COUNTS = (100, 1_000, 10_000)
ADDRESSES = {
    "First page": "/runs/",
    "Last page": "/runs/?page=1000",
    "Search": "/runs/?q=nightly+model+7",
    "JSON, 100 runs": "/runs/?format=json",
    "Compare’s picker": "/compare/",
    "Rank’s picker, searching": "/rank/?choose=1&q=nightly",
}
# Uploading this many runs would take minutes, so the first run's rows are copied.
COPY_SCRIPT = """
from calculator.models import Run, Series
first = Run.objects.earliest("uploaded_at")
originals = list(first.series.defer(None))
runs = Run.objects.bulk_create(
    Run(name=f"Nightly {index}", size=first.size, browser=first.browser, is_listed=True)
    for index in range(Run.objects.count(), RUN_COUNT)
)
fields = [field.attname for field in Series._meta.fields if not field.primary_key]
Series.objects.bulk_create(
    Series(**{name: getattr(series, name) for name in fields} | {"run_id": run.id})
    for run in runs
    for series in originals
)
"""


def main():
    rows = "".join(f"model-{m},q{q},10,{q * m % 11}\n" for m in (1, 2) for q in range(500))
    columns = []
    with TemporaryDirectory() as directory, Server(directory) as server:
        with server.client() as client:
            client.post("/runs/", data={"text": f"model,id,n,c\n{rows}", "listed": 1})
        for run_count in RUN_COUNTS:
            server.run("shell", "-c", COPY_SCRIPT.replace("RUN_COUNT", str(run_count)))
            columns.append(
                [measure_milliseconds(server, lambda a=a: a) for a in ADDRESSES.values()]
            )
    print_head("Listed runs of two series, ms", *(f"{count:,} runs" for count in RUN_COUNTS))
    for name, *times in zip(ADDRESSES, *columns, strict=True):
        print_row(name, *(f"{each:.0f}" for each in times))
