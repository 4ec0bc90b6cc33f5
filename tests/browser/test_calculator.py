import re

from playwright.sync_api import expect


def retype_input(page, selector, text):
    page.focus(selector)
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(text, delay=15)


def expect_figures(page, **figures):
    for name, text in figures.items():
        expect(page.locator(f"#{name}-figure")).to_contain_text(text)


def test_typing_updates_the_figures_without_losing_focus_or_keys(page):
    page.goto("/")
    expect(page.locator("#models table")).to_contain_text("$108.24")
    assert "?" not in page.url
    page.get_by_text("Show the numbers").first.click()
    retype_input(page, "#items", "1,234,567")
    expect_figures(page, cost="$814,814.22", margin="±0.09")
    expect(page.locator("#items")).to_be_focused()
    expect(page.locator("#items")).to_have_value("1,234,567")
    expect(page).to_have_url(re.compile("items=1234567&.*pin="))
    expect(page).to_have_title(re.compile(r"\$814,814.22"))
    expect(page.locator("#pass_chart table")).to_be_visible()
    expect(page.locator("#models")).to_contain_text("$814,814.22")


def test_an_error_stands_at_its_field_until_it_is_fixed(page):
    page.goto("/")
    retype_input(page, "#k", "300")
    expect(page.locator("#k")).to_have_accessible_description("k can be at most n, which is 200.")
    expect(page.locator("#k")).to_have_attribute("aria-invalid", "true")
    expect_figures(page, **{"pass": "n/a", "cost": "$108.24"})
    page.keyboard.press("Backspace")
    expect_figures(page, **{"pass": "99.9%"})
    expect(page.locator("#k-error")).to_be_empty()


def test_choosing_a_model_shows_its_rates_and_pins_its_price(page):
    page.goto("/?model=openai/gpt-6.1-sol&pin=unknown")
    expect_figures(page, cost="n/a")
    page.get_by_label("Model").select_option(label="Grok 4.7")
    expect_figures(page, cost="$68.88")
    expect(page.locator("#output_rate")).to_have_attribute("placeholder", "6")
    expect(page).to_have_url(re.compile("grok"))
    expect(page.locator("#pin")).to_have_value(page.url.rpartition("pin=")[2])


def test_returning_to_a_model_restores_the_price_that_the_link_pinned(page, server):
    with server.client() as client:
        link = client.get("/?model=openai/gpt-5.6-sol&on=2026-11-30&format=json").json()["link"]
    # Without its date, this pins a price that has since been replaced.
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(link.replace("&on=2026-11-30", "").removesuffix(".2026-11-30"))
    expect(page.get_by_role("link", name="Reprice")).to_be_in_viewport()
    page.select_option("#model", label="Grok 4.7")
    expect_figures(page, cost="$68.88")
    page.select_option("#model", label="GPT-5.6 Sol")
    expect_figures(page, cost="$216.48")


def test_an_untouched_c_and_k_follow_n_and_a_preset_rewrites_the_inputs(page):
    page.goto("/")
    retype_input(page, "#n", "5")
    expect_figures(page, cost="$2.71", **{"pass": "100%"})
    page.keyboard.type("0")
    expect_figures(page, cost="$27.06")
    assert [page.input_value(name) for name in ("#c", "#k")] == ["37", "10"]
    page.select_option("#benchmark", label="tau2-bench airline")
    expect_figures(page, cost="$41.59")
    expect(page.locator("#judge_calls")).to_be_visible()
    retype_input(page, "#items", "100")
    expect_figures(page, cost="$83.19")
    expect(page).to_have_url(re.compile("items=100&"))
    page.reload()
    expect(page.locator("#benchmark")).to_have_value("tau2-airline")
    page.get_by_text("Agent episodes").click()
    retype_input(page, "#prompt_tokens", "5710")
    expect(page.locator("#first_prompt_tokens-error")).to_be_visible()


def test_links_take_the_latest_inputs_while_requests_fail(new_page):
    page = new_page(expect_console_errors=True)
    page.goto("/")
    expect(page.locator("#models table")).to_be_visible()
    page.route("**/models/*", lambda route: route.abort())
    retype_input(page, "#n", "100")
    expect(page.locator("#models-offline")).to_be_visible()
    page.route("**/?*", lambda route: route.fulfill(status=404), times=1)
    page.fill("#n", "50")
    expect(page.get_by_role("alert")).to_contain_text("was deleted")
    page.get_by_role("button", name="Copy link").click()
    page.get_by_role("link", name="GPT-6 Luna").click()
    expect_figures(page, cost="$1.35")
    page.focus("#input_rate")
    page.keyboard.press("ControlOrMeta+V")
    page.goto(page.input_value("#input_rate"))
    expect_figures(page, cost="$27.06")


def test_a_busy_server_is_asked_again(new_page):
    page = new_page(expect_console_errors=True)
    page.goto("/")
    busy = {"status": 503, "headers": {"Retry-After": "1"}}
    page.route(re.compile(r":\d+/\?"), lambda route: route.fulfill(**busy), times=1)
    page.fill("#n", "50")
    expect(page.get_by_role("alert")).to_contain_text("busy")
    expect_figures(page, cost="$27.06")


def test_the_table_of_models_keeps_its_state_and_focus_when_it_refreshes(page):
    page.goto("/")
    page.get_by_text("Show more models").click()
    page.fill("#n", "50")
    model_link = page.get_by_role("link", name="Grok 4.7")
    model_link.focus()
    expect(page.locator("#models")).to_contain_text("$17.22")
    expect(model_link).to_be_focused()


def test_reload_back_and_a_copied_link_restore_inputs_and_figures(page):
    page.goto("/")
    retype_input(page, "#n", "50")
    expect_figures(page, cost="$27.06")
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    expect(page).to_have_url(re.compile("n=50&"))
    link = page.url
    page.reload()
    page.get_by_role("link", name="Score", exact=True).click()
    page.focus("#name")
    page.keyboard.press("ControlOrMeta+V")
    expect(page.locator("#name")).to_have_value(link)
    page.go_back()
    expect(page.locator("#n")).to_have_value("50")
    expect_figures(page, cost="$27.06")


def test_it_works_without_javascript(new_page):
    page = new_page(java_script_enabled=False)
    page.goto("/")
    page.fill("#n", "50")
    page.get_by_label("Model").select_option(label="Grok 4.7")
    page.get_by_role("button", name="Calculate").click()
    expect_figures(page, cost="$17.22")
    assert page.url.endswith(page.input_value("#pin"))
    page.get_by_role("link", name="Show the table").click()
    expect(page.locator("tr[aria-current]")).to_contain_text("$17.22")


def test_figures_are_marked_while_the_server_is_away(new_page, server):
    page = new_page(expect_console_errors=True)
    page.goto("/")
    server.kill()
    try:
        retype_input(page, "#n", "50")
        expect(page.get_by_role("alert")).to_contain_text("out of date")
        expect(page.locator("#results .figures")).to_have_css("opacity", "0.35")
    finally:
        server.launch().wait_until_ready()
    page.get_by_role("button", name="Try again").click()
    expect_figures(page, cost="$27.06")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_a_first_visit_is_small_and_nothing_jumps(page):
    # A slow machine paints before the page is all parsed.
    page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 10})
    page.goto("/", wait_until="networkidle")
    weight, shifts = page.evaluate("""() => {
        const shifts = new PerformanceObserver(() => {});
        shifts.observe({type: "layout-shift", buffered: true});
        const sizes = performance.getEntries().map((entry) => entry.transferSize ?? 0);
        return [sizes.reduce((a, b) => a + b), shifts.takeRecords().length];
    }""")
    assert 20_000 < weight <= 40_000
    assert shifts == 0
    assert page.evaluate("document.documentElement.scrollHeight") < 1700
    expect(page.locator("#reasoning_tokens")).to_be_in_viewport()
    expect(page.locator("#models tbody tr:visible")).to_have_count(4)


def test_a_lowered_c_keeps_its_pass_rate(page):
    page.goto("/")
    retype_input(page, "#n", "20")
    expect(page.locator("#c")).to_have_value("4")
    expect_figures(page, **{"pass": "95.7%"})


def test_a_preset_opens_only_the_sections_that_change_the_bill(page):
    page.goto("/")
    page.select_option("#benchmark", "simpleqa")
    expect(page.locator("#judge_calls")).to_be_visible()
    expect(page.locator("#inputs details[open]")).to_have_count(1)
