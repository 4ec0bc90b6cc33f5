import pytest

from calculator.models import Benchmark
from tests.pages import extract_text, get_form_values

ADMIN = "/admin/calculator/benchmark/"


def submit_preset(editor, address, **changes):
    html = editor.client.get(address).text
    values = get_form_values(html) | {"measured_on": "a pilot"} | changes
    return editor.client.post(address, values)


def get_change_address(slug):
    return f"{ADMIN}{Benchmark.objects.get(slug=slug).pk}/change/"


def test_a_preset_fills_only_the_inputs_that_are_left_out(site):
    assert site.get_total(benchmark="humaneval") == "0.220744"
    assert site.get_total(benchmark="humaneval", n=10, output_tokens=0) == "0.53464"
    # The preset's shared prefix of 27 tokens gives way.
    assert (
        "shared_tokens=10&" in site.get_json("/", benchmark="humaneval", prompt_tokens=10)["link"]
    )
    assert site.get_json("/", benchmark="simpleqa")["cost"]["judge"] == "12.355056"
    assert "No benchmark preset" in site.get_errors("/", benchmark="nothing")["benchmark"]


def test_choosing_a_preset_in_the_form_replaces_the_inputs_once(site):
    values = get_form_values(site.get_html("/", benchmark="tau2-airline", c=3, k=4), "#inputs")
    assert site.get_total(**values | {"items": 100}) != site.get_total(**values)
    assert site.get_total(**values | {"benchmark": ""}) == site.get_total(**values)
    assert site.get_total(**values | {"benchmark": "humaneval"}) == "0.220744"


@pytest.mark.parametrize(
    ("slug", "note"),
    [
        ("humaneval", "measured on: recorded usage of DeepSeek-V3"),
        ("humaneval", "That was without reasoning, which multiplied output by 14 to 31"),
        ("gpqa-diamond", "ran from 605 to 12,893 tokens a sample"),
        ("hle", "needs a judge, which is not priced"),
    ],
)
def test_a_link_still_says_what_its_preset_was_measured_on(site, slug, note):
    answer = site.get_json("/", benchmark=slug)
    assert note in site.get_text(answer["link"])
    assert note in " ".join(answer["notes"])


def test_a_price_editor_changes_a_preset_and_links_keep_their_figures(site, editor):
    link, address = (
        site.get_json("/", benchmark="humaneval")["link"],
        get_change_address("humaneval"),
    )
    assert submit_preset(editor, address, reasoning_tokens="1,000").status_code == 302
    assert site.get_total(benchmark="humaneval") == "1.860744"
    assert site.get_total(link) == "0.220744"
    assert editor.client.post(address.replace("change", "delete"), {"post": 1}).status_code == 302
    assert site.get_total(link) == "0.220744"


def test_a_price_editor_adds_a_preset(site, editor):
    figures = {"items": 10, "prompt_tokens": "1k", "output_tokens": 100}
    assert (
        submit_preset(editor, f"{ADMIN}add/", name="Ours", slug="Ours", **figures).status_code
        == 302
    )
    assert site.get_total(benchmark="ours") == "0.03"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n": 501}, "Enter at most 500."),
        ({"items": "1.000"}, "could mean two things"),
        ({"shared_tokens": 164}, "at most the prompt tokens, 163"),
        ({"judge_calls": 1}, "A judge with calls needs its token counts."),
        ({"max_output_per_sample": 5}, "Give both ends of the range"),
    ],
)
def test_a_preset_that_the_calculator_would_refuse_is_not_saved(site, editor, changes, message):
    response = submit_preset(editor, get_change_address("humaneval"), **changes)
    assert message in extract_text(response.text)
