import re

import pytest
from playwright.sync_api import expect

BUDGET = "/budget/?models=openai/gpt-6.1-sol&r1_name=Code&r1_n=200"


def expect_total(page, text):
    expect(page.locator("#total-figure")).to_have_text(text)


@pytest.mark.parametrize("has_script", [True, False])
def test_rows_and_models_are_added_edited_and_removed(new_page, has_script):
    page = new_page(java_script_enabled=has_script)
    page.goto(BUDGET)
    page.get_by_role("checkbox", name="Grok 4.7").check()
    page.get_by_label("Benchmark to add").select_option(label="HumanEval")
    page.get_by_role("button", name="Add").click()
    expect_total(page, "$177.49")
    page.fill("#r2_items", "1,640")
    page.keyboard.press("Enter")
    expect_total(page, "$180.87")
    expect(page).to_have_url(re.compile("r2_items=1640"))
    page.reload()
    page.locator("summary", has_text="Code").click()
    page.get_by_role("button", name="Remove this benchmark").first.click()
    expect_total(page, "$3.75")
    page.get_by_role("link", name="$2.21").click()
    expect(page.locator("#cost-figure")).to_have_text("$2.21")


def test_a_model_that_is_ticked_again_keeps_its_pinned_price(page, server):
    with server.client() as client:
        query = "models=openai/gpt-5.6-sol&r1_n=200&on=2026-11-30&format=json"
        link = client.get(f"/budget/?{query}").json()["link"]
    page.goto(link.replace("&on=2026-11-30", "").removesuffix(".2026-11-30"))
    page.get_by_role("checkbox", name="Grok 4.7").check()
    page.get_by_role("checkbox", name="GPT-5.6 Sol").uncheck()
    expect_total(page, "$68.88")
    page.get_by_role("checkbox", name="GPT-5.6 Sol").check()
    expect_total(page, "$285.36")


def test_the_largest_budget_updates_and_prints_on_one_page(page, server):
    with server.client() as client:
        models = [each["model"] for each in client.get("/models/?format=json").json()["models"]]
    rows = "&".join(f"r{number}_benchmark=tau2-telecom" for number in range(1, 21))
    page.goto(f"/budget/?models={','.join(models[-12:])}&{rows}&rpm=500&repeat_count=3")
    page.fill("#contingency", "15")
    expect(page.locator(".total")).to_contain_text("Contingency of 15%")
    expect(page).to_have_url(re.compile("contingency=15"))
    page.reload()
    expect(page.locator("#budget td a")).to_have_count(240)
    assert page.locator(".scroll").bounding_box()["height"] < page.viewport_size["height"]
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper, landscape=True))) == 1


def test_a_table_that_is_cut_off_on_a_phone_has_a_shadow_until_its_end(new_page):
    page = new_page(viewport={"width": 360, "height": 800})
    page.goto("/budget/?rpm=500")
    page.eval_on_selector("#budget", "table => { table.style.visibility = 'hidden' }")
    scroller = page.locator(".scroll")
    at_start = scroller.screenshot()
    scroller.evaluate("element => { element.scrollLeft = element.scrollWidth }")
    assert scroller.screenshot() != at_start
