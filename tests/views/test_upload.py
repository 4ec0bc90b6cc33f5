import gc
import gzip
import io
import json
import os
import threading
import tracemalloc
from pathlib import Path
from tempfile import TemporaryFile

import pytest
from django.http import UnreadablePostError
from django.test import Client, RequestFactory

from calculator.forms.upload import ScaleField
from calculator.models import ItemSet, Run, Series, Storage
from calculator.series import Scale
from calculator.views import upload, upload_handler
from tests.pages import extract_text, get_form_values, parse_html
from tests.site import Site

SAMPLES = b"""\
{"task_id": "t/1", "completion": "a secret answer", "passed": true}
{"task_id": "t/1", "completion": "a secret answer", "passed": false}
{"task_id": "t/2", "completion": "a secret answer", "passed": false}
"""
REAL_RESULTS = os.environ.get("EVALCALC_REAL_RESULTS")


@pytest.mark.skipif(not REAL_RESULTS, reason="EVALCALC_REAL_RESULTS names no directory")
def test_real_files_give_their_known_figures(site):
    known = json.loads(Path(REAL_RESULTS, "expected.json").read_bytes())
    assert known
    for name, expected in known.items():
        path = Path(REAL_RESULTS, name)
        link = site.upload((path.name, path.read_bytes()))["link"]
        run = site.get_json(link, k="1,2,3,4,5,10", metric="pass_at_k")
        found = {each["name"]: each for each in run["series"]}
        assert found.keys() == expected["series"].keys()
        for series, figures in expected["series"].items():
            ours = found[series] | {"stderr@1": found[series]["scores"][0]["stderr"]}
            for score in ours["scores"]:
                ours[f"pass@{score['k']}"] = score["pass_at_k"]
                ours[f"pass^{score['k']}"] = score["pass_all_k"]
            assert {key: ours[key] for key in figures} == pytest.approx(figures, abs=1e-9), name
        assert "What was read" in site.get_text(link)


def test_a_script_uploads_without_a_token(db):
    answer = Site(Client(enforce_csrf_checks=True)).upload(gzip.compress(SAMPLES), name="Mine")
    assert (answer["name"], answer["series"][0]["scores"][0]["pass_at_k"]) == ("Mine", 0.25)


def test_a_browser_is_sent_on_to_the_run(site):
    response = site.post_run(address="/runs/", text="7, 3, 0", n="10")
    assert response.status_code == 303
    assert site.get_text(response.url, "#score-figure") == "33.3%"


@pytest.mark.parametrize(
    ("origin", "status"),
    [
        ("http://testserver", 201),
        ("http://other.example", 403),
        ("http://testserver:8001", 403),
        ("null", 403),
    ],
)
def test_only_our_own_pages_may_post(site, origin, status):
    assert site.post_run(SAMPLES, headers={"Origin": origin}).status_code == status
    assert Run.objects.count() == (status == 201)


def test_no_completion_is_stored(site):
    site.upload(SAMPLES)
    series = Series.objects.get()
    rows = [row for model in (Run, ItemSet, Series) for row in model.objects.values_list()]
    cells = [bytes(cell) if isinstance(cell, memoryview) else cell for row in rows for cell in row]
    stored = str([cells, series.load_ids(), series.load_samples(), series.metadata])
    assert "t/1" in stored
    assert "secret" not in stored


@pytest.mark.parametrize(
    ("files", "fields", "status", "field"),
    [
        ([], {}, 400, "file"),
        ([b""], {}, 400, "file"),
        ([SAMPLES[:-20]], {}, 400, "file"),
        ([SAMPLES, SAMPLES], {}, 400, "file"),
        ([SAMPLES], {"text": "1/2"}, 400, "file"),
        ([], {"text": "7, 3"}, 400, "text"),
        ([], {"text": "7, 3", "n": "ten"}, 400, "n"),
        ([], {"text": "1/2", "scale": "5-1"}, 400, "scale"),
        ([], {"text": "1/2", "scale": "five"}, 400, "scale"),
        ([], {"text": "1/2", "merge": "maybe"}, 400, "merge"),
        ([], {"text": "1/2", "listed": "maybe"}, 400, "listed"),
        ([], {"text": "1/2\0"}, 400, "text"),
        ([], {"text": "1/2", "name": "x" * 201}, 400, "name"),
        ([b"id,n,c\na,100001,1\n"], {}, 413, "file"),
    ],
)
def test_a_refused_upload_says_why_and_stores_nothing(site, files, fields, status, field):
    response = site.post_run(*files, **fields)
    assert (response.status_code, list(response.json()["errors"])) == (status, [field])
    assert not Run.objects.exists()


def test_a_refusal_keeps_what_was_pasted(site):
    html = site.post_run(address="/runs/", text="7, 30", n="10", name="Mine").text
    assert "more passes than the 10 samples" in extract_text(html, "#text-error")
    assert parse_html(html).textarea.text.strip() == "7, 30"
    assert get_form_values(html).items() >= {"n": "10", "name": "Mine"}.items()


def test_an_admin_can_raise_the_storage_cap(site, admin_client):
    Storage.objects.create(pk=1, cap=0)
    assert site.post_run(SAMPLES).status_code == 413
    admin_client.post(admin_client.get("/admin/calculator/storage/").url, {"cap": 1})
    assert site.post_run(SAMPLES).status_code == 201


def test_uploads_past_the_queue_are_asked_to_retry(site, monkeypatch):
    monkeypatch.setattr(upload, "upload_semaphore", threading.BoundedSemaphore(1))
    with upload.upload_semaphore:
        response = site.post_run(SAMPLES)
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert [site.post_run(SAMPLES).status_code for _ in range(2)] == [201, 201]


def test_each_page_offers_the_example_and_a_browser_gets_one_copy(site):
    for path in ("/runs/", "/compare/", "/rank/"):
        html, selector = site.get_html(path), "form:has([name=example])"
        action = parse_html(html).select_one(selector)["action"]
        fields = get_form_values(html, selector) | {"example": 1}
        page = site.client.post(action, fields, follow=True)
        assert page.request["PATH_INFO"].startswith(path)
        assert "older-model" in extract_text(page.text, "#results")
    assert "made-up" in Run.objects.get().name


def test_five_hundred_instance_reports_are_one_run(site):
    reports = [json.dumps({f"repo-{i}": {"resolved": i < 60}}).encode() for i in range(500)]
    [series] = site.upload(*(("report.json", report) for report in reports))["series"]
    assert (series["items"], series["passes"]) == (500, 60)


def test_a_script_can_put_its_options_in_the_address(site):
    assert site.upload(b"7\n3\n", address="/runs/?format=json&n=10&name=Mine")["name"] == "Mine"


def test_an_invalid_scoring_option_does_not_hide_the_saved_run(site):
    for query in ("k=many", "metric=majority", "group_by=subject"):
        assert site.upload(SAMPLES, address=f"/runs/?format=json&{query}")["manage_link"]


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("1-5", Scale(1, 5)),
        ("-1-1", Scale(-1, 1)),
        ("0 to 10", Scale(0, 10)),
        ("-5--1", Scale(-5, -1)),
        (" −0.5 – 2.5 ", Scale(-0.5, 2.5)),
        ("", None),
    ],
)
def test_a_scale_is_its_minimum_and_maximum(text, scale):
    assert ScaleField(required=False).clean(text) == scale


def test_a_form_submitted_twice_saves_one_run(site):
    nonce = get_form_values(site.get_html("/runs/"), "form.upload")["nonce"]

    def submit(content, **fields):
        return site.post_run(content, address="/runs/", nonce=nonce, **fields).url

    assert submit(SAMPLES) == submit(SAMPLES)
    assert Run.objects.count() == Series.objects.count() == 1
    # After Back, the form has its old nonce and may have new content.
    submit(SAMPLES.replace(b"t/2", b"t/3"))
    submit(SAMPLES, name="Another")
    Site(Client()).post_run(SAMPLES, address="/runs/", nonce=nonce)
    assert Run.objects.count() == 4


def test_each_spooled_file_is_an_independent_stream():
    contents = [b"first\n" * 50_000, b"", b"a\nb"]
    request = RequestFactory().post("/", {"file": list(map(io.BytesIO, contents))})
    with upload_handler.spool_uploads(request):
        first, empty, last = (file.file for file in request.FILES.getlist("file"))
        assert (first.readline(), last.readline(), empty.read()) == (b"first\n", b"a\n", b"")
        assert (first.seek(-3, io.SEEK_END), first.read(100)) == (299_997, b"st\n")
        assert (last.seek(10), last.read(), first.seek(0), first.read()) == (
            10,
            b"",
            0,
            contents[0],
        )


@pytest.fixture
def spools(monkeypatch):
    """Holds a reference to each spool, so that only an explicit `close` closes it."""
    files = []

    def create_spool():
        files.append(TemporaryFile())  # noqa: SIM115
        return files[-1]

    monkeypatch.setattr(upload_handler, "TemporaryFile", create_spool)
    return files


def test_a_saved_refused_or_cut_off_upload_frees_its_disk_space(site, spools):
    class CutOffBody(io.BytesIO):
        def read(self, size):
            if self.tell() > 200_000:
                raise ConnectionError
            return super().read(size)

    site.upload(SAMPLES)
    site.post_run(b"not results")
    environ = RequestFactory().post("/runs/", {"file": io.BytesIO(SAMPLES * 5_000)}).environ
    body = CutOffBody(environ["wsgi.input"].read())
    with pytest.raises(UnreadablePostError):
        site.client.request(**environ | {"wsgi.input": body})
    assert [spool.closed for spool in spools] == [True] * 3


@pytest.mark.parametrize("last_row", ["", "last,maybe\n"])
def test_memory_returns_after_an_upload_without_garbage_collection(site, last_row):
    rows = "".join(f"item-{index},{index % 2}\n" for index in range(40_000))
    content = gzip.compress(f"id,passed\n{rows}{last_row}".encode())
    site.post_run(content)  # imports the readers
    gc.disable()
    tracemalloc.start()
    try:
        assert site.post_run(content).status_code == (400 if last_row else 201)
        retained_bytes, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert retained_bytes < 5 * len(content) + 200_000 < peak_bytes


def test_a_refusal_names_every_bad_file_and_says_that_nothing_was_saved(site):
    bad_files = [("empty.csv", b""), ("cut.jsonl", SAMPLES[:-20]), ("wrong.csv", b"id,n,c\na,1,2")]
    files = [("good.jsonl", SAMPLES), *bad_files, ("good.csv", b"id,passed\na,1\n")]
    *messages, last_message = site.post_run(*files).json()["errors"]["file"]
    assert [message.split()[0][:-1] for message in messages] == [name for name, _ in bad_files]
    assert last_message == "Nothing was saved."
    for headers, selector in ((None, "#file-error"), ({"HX-Request": "true"}, "[data-field=file]")):
        html = site.post_run(*files, address="/runs/", headers=headers).text
        assert parse_html(html).select_one(selector).text.splitlines() == [*messages, last_message]
    assert not Run.objects.exists()


def test_the_example_has_models_groups_and_costs(site):
    run = site.upload(example=1)
    assert [series["groupings"] for series in run["series"]] == [["subject"]] * 4
    rows = site.get_json("/rank/", runs=run["id"])["rows"]
    assert [row["pareto_optimal"] for row in rows].count(True) > 1
    assert len({row["rank_low"] for row in rows}) > 2


def test_merge_overrules_the_evidence(site):
    first, second, rerun = b"id,passed\na,1\n", b"id,passed\nb,0\n", b"id,passed\na,0\n"
    assert len(site.upload(first, second, merge="")["series"]) == 1
    assert len(site.upload(first, second, merge=0)["series"]) == 2
    assert len(site.upload(first, rerun)["series"]) == 2
    assert len(site.upload(first, rerun, merge=1)["series"]) == 1


@pytest.mark.parametrize(
    ("file_name", "expected"),
    [("a.jsonl_results.jsonl.gz", "a"), ("a.jsonl.zst", "a.jsonl"), (".gz", ".gz")],
)
def test_a_default_name_drops_appended_suffixes(site, file_name, expected):
    assert site.upload((file_name, SAMPLES))["name"] == expected
