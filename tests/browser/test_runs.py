import re

import pytest
from playwright.sync_api import expect


def build_file(name, passes):
    rows = "".join(f"q{item},8,{c}\n" for item, c in enumerate(passes))
    return {"name": name, "mimeType": "text/csv", "buffer": f"id,n,c\n{rows}".encode()}


OLD, NEW = build_file("old.csv", [0, 2, 6, 8] * 5), build_file("new.csv", [3, 1, 8, 6] * 5)


def test_two_uploads_lead_to_a_verdict_a_plan_and_the_calculator(page):
    page.goto("/runs/")
    page.get_by_label("Drop result files here").set_input_files(OLD)
    page.get_by_role("button", name="Score").click()
    expect(page.locator("#score-figure")).to_have_text("50.0%")
    page.fill("#k", "8")
    expect(page.locator("#score-figure")).to_have_text("75.0%")
    page.get_by_role("link", name="Compare with another run").click()
    page.get_by_label("Or upload run B").set_input_files(NEW)
    expect(page.locator("#verdict")).to_have_text("B is ahead: new.csv")
    page.fill("#k", "1")
    expect(page.locator("#verdict")).to_have_text("This data cannot tell")
    page.get_by_role("link", name="Plan the run that would settle it").click()
    expect(page.locator("#pass_rate")).to_be_hidden()
    page.fill("#items", "5000")
    expect(page.locator("#suggested")).not_to_contain_text("You have")
    design = page.locator("#suggested .figure")
    expect(design).to_contain_text("items ×")
    items, _, _, n, *_ = design.inner_text().split()
    page.get_by_role("link", name="Open run A in the calculator").click()
    expect(page.locator("#items")).to_have_value(items.replace(",", ""))
    expect(page.locator("#n")).to_have_value(n)


def test_a_pilot_offers_its_series(page):
    page.goto("/runs/")
    page.get_by_role("button", name="Try an example").click()
    page.get_by_role("link", name="Plan", exact=True).click()
    page.get_by_text("Assumptions").click()
    page.get_by_label("Pilot run").select_option(index=1)
    page.get_by_label("Pilot’s series").select_option("newer-model")
    expect(page.locator("#results")).to_contain_text("(made-up results), newer-model")


def upload_table(server, text):
    with server.client() as client:
        return client.post("/runs/?format=json", files={"file": text.encode()}).json()["id"]


def test_a_threshold_and_the_judges_checks_update_the_figures_and_the_link(page, server):
    rows = "".join(f"q{item},{item % 10 / 10}\n" for item in range(500))
    page.goto(f"/runs/{upload_table(server, f'id,score\n{rows}')}/")
    expect(page.locator("#score-figure")).to_have_text("45.0%")
    page.get_by_label("Threshold").fill("0.2")
    expect(page.locator("#pass-figure")).to_have_text("80.0%")
    page.get_by_text("Correct for an LLM judge").click()
    for name, count in {"tp": 54, "fp": 6, "fn": 8, "tn": 32}.items():
        page.fill(f"#judge_{name}", str(count))
    expect(page.locator("#label_source-error")).to_contain_text("how they were chosen")
    page.get_by_label("How were they chosen?").select_option("run")
    expect(page.locator("#corrected-figure")).to_have_text("76.0%")
    expect(page).to_have_url(re.compile("label_source=run"))


def test_a_ranking_copies_as_markdown_with_its_names_as_text(page, server):
    models = {"a|b *<i>[x](y)": 1, "plain": 0, "other": 0}
    rows = "".join(f"{model},q{item},{c}\n" for model, c in models.items() for item in range(20))
    page.goto(f"/rank/?runs={upload_table(server, f'model,id,passed\n{rows}')}")
    page.evaluate(
        """addEventListener("copy", ({clipboardData}) => {
            window.copied = clipboardData.getData("text/plain");
        })"""
    )
    page.locator("[data-copy=ranks]").click()
    expect(page.locator("[data-copy=ranks]")).to_have_text("Copied")
    head, _, first, *_ = page.evaluate("window.copied").splitlines()
    assert head == "| Entry | pass\\@1 | Rank | 95% interval |"
    assert first == r"| 1. a\|b \*\<i\>\[x\](y) | 100% | 1 | 83.2% to 100% |"
    page.get_by_role("button", name="Open the comparison").click()
    expect(page.locator("#verdict")).to_contain_text("B is ahead: a|b")


@pytest.mark.parametrize("has_scripts", [True, False])
def test_another_series_takes_its_own_default_metric_and_clusters(new_page, server, has_scripts):
    tables = {
        "plain.csv": "id,passed\n" + "".join(f"q{item},{item % 2}\n" for item in range(120)),
        "graded.csv": "passage,id,score\n"
        + "".join(f"p{item // 4},q{item},{1 - item % 2 / 2}\n" for item in range(120)),
    }
    with server.client() as client:
        files = [("file", (name, text.encode())) for name, text in tables.items()]
        link = client.post("/runs/?format=json", files=files).json()["link"]
    page = new_page(java_script_enabled=has_scripts)
    page.goto(link.partition("?")[0])
    for index, score, cluster in [(1, "75.0%", "passage"), (0, "50.0%", "")]:
        page.select_option("#series", index=index)
        if not has_scripts:
            page.get_by_role("button", name="Calculate").click()
        expect(page.locator("#score-figure")).to_have_text(score)
        expect(page.locator("#cluster")).to_have_value(cluster)
