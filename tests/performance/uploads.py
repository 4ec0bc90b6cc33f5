"""From upload to answer, through the real server."""

from functools import partial
from tempfile import TemporaryDirectory

from tests.performance.client import Connection
from tests.performance.readers import count_csv, measure_fastest, run_usual_script
from tests.performance.samples import HUMAN_EVAL_SIZE, SAMPLES, make_human_eval, make_table_csv
from tests.performance.table import print_head, print_row
from tests.server import Server

BOUNDARY = "7d1f0c5a9e3b42a8b6c4"
SIZES = (100_000, 1_000_000, 10_000_000)
NAMES = ("table.csv", "table.jsonl", "score-lists.jsonl", "lm-eval.jsonl", "inspect.eval")


def prepare_upload(server, name, content):
    """Return a function that uploads `content`, whose request body is already built."""
    part = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{name}"\r\n\r\n'
    body = part.encode() + content + f"\r\n--{BOUNDARY}--\r\n".encode()

    def send_upload():
        connection = Connection(
            server, f"Content-Type: multipart/form-data; boundary={BOUNDARY}\r\n"
        )
        with connection.socket:
            connection.measure_seconds("/runs/?format=json", "POST", body)

    return send_upload


def main():
    with TemporaryDirectory() as directory, Server(directory) as server:
        print_head("Upload to answer", "MB", "ms", "Against", "Time ratio", "Target")
        for name, content, label, script in [
            ("CSV", make_table_csv(11_000_000), "csv.reader and a Counter", count_csv),
            ("human-eval", make_human_eval(HUMAN_EVAL_SIZE), "the usual script", run_usual_script),
        ]:
            jobs = partial(script, content), prepare_upload(server, "results", content)
            theirs, ours = measure_fastest(*jobs, round_count=7)
            figures = f"{len(content) / 1e6:.0f}", f"{1000 * ours:.0f}"
            print_row(name, *figures, label, f"{ours / theirs:.2f}×", "at most 0.5×")
        print_head("Upload to answer, ms", *(f"{size / 1e6:g} MB" for size in SIZES))
        for name in NAMES:
            times = measure_fastest(
                *(prepare_upload(server, name, SAMPLES[name](size)) for size in SIZES)
            )
            print_row(name, *(f"{1000 * seconds:.0f}" for seconds in times))
