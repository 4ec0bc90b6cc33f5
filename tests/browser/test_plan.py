from playwright.sync_api import expect


def test_a_gap_out_of_reach_leads_to_a_design_and_to_run_b_in_the_calculator(page):
    page.goto("/plan/?items=500&input_rate=2&output_rate=10")
    page.get_by_text("Run B at another price").click()
    page.get_by_label("B’s input rate").fill("3")
    page.get_by_label("B’s output rate").fill("15")
    page.get_by_label("Gap to detect").fill("3")
    expect(page.locator("#headline")).to_contain_text("Out of reach with 500 items")
    page.get_by_role("link", name="Plan for 2,534 items").click()
    expect(page.locator("#suggested .figure")).to_have_text("2,534 items × 1 sample for $20.91")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SVG").click()
    assert "Floor for 2,534 items" in download.value.path().read_text()
    page.get_by_role("link", name="Open run B in the calculator").click()
    expect(page.locator("#results")).to_contain_text("$12.54")


def test_a_plan_needs_no_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/plan/?spread=0.5&correlation=0.7&input_rate=3&output_rate=15")
    page.get_by_label("Gap to detect").fill("8")
    page.keyboard.press("Enter")
    expect(page.locator("#suggested .figure")).to_have_text("164 items × 5 samples for $8.12")
