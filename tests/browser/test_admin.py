from datetime import timedelta

import pytest
from playwright.sync_api import expect

from pricing.models import get_today
from tests.browser.accessibility import find_violations

MODELS_URL = "/admin/pricing/pricedmodel/"


def click_in_viewport(page, role, name):
    """Click a control, which must be reachable without scrolling sideways."""
    control = page.get_by_role(role, name=name).first
    box = control.bounding_box()
    assert 0 <= box["x"] < box["x"] + box["width"] <= page.viewport_size["width"]
    control.click()


@pytest.mark.parametrize(
    ("width", "theme", "slug"), [(1280, "light", "ours/wide"), (360, "dark", "ours/narrow")]
)
def test_a_price_is_added_corrected_scheduled_withdrawn_and_restored(
    admin_page, page, width, theme, slug
):
    def save_price(**fields):
        for label, value in fields.items():
            admin_page.get_by_label(f"{label.replace('_', ' ').capitalize()}:", exact=True).fill(
                value
            )
        admin_page.get_by_role("button", name="Save the price").dblclick()

    def assert_message(text):
        expect(admin_page.locator(".messagelist")).to_contain_text(text)

    admin_page.set_viewport_size({"width": width, "height": 800})
    admin_page.emulate_media(color_scheme=theme)
    click_in_viewport(admin_page, "link", "Add model")
    for label, value in {"Slug": slug, "Name": "W" * 80, "Provider": "ours"}.items():
        admin_page.get_by_label(f"{label}:", exact=True).fill(value)
    admin_page.get_by_role("button", name="Save", exact=True).click()
    save_price(input="3", output="100")
    assert_message("onwards: input $3.00, output $100.00.")
    page.goto(f"/?model={slug}")
    expect(page.locator("#cost-figure")).to_have_text("$998.76")

    click_in_viewport(admin_page, "link", "View or correct")
    save_price(output="10")
    expect(admin_page.get_by_text("changes 10-fold")).to_be_visible()
    assert find_violations(admin_page) == []
    click_in_viewport(admin_page, "button", "Yes, save it")
    assert_message("output $100.00 → $10.00")
    page.reload()
    expect(page.locator("#cost-figure")).to_have_text("$998.76")
    page.get_by_role("link", name="Reprice").first.click()
    expect(page.locator("#cost-figure")).to_have_text("$113.16")

    admin_page.goto(f"{MODELS_URL}?q={slug}")
    click_in_viewport(admin_page, "link", "New price")
    save_price(starts_on=str(get_today() + timedelta(days=30)), output="12")
    expect(admin_page.locator("#timeline b")).to_have_text(["Scheduled", "Current"])

    click_in_viewport(admin_page, "link", "View or correct")
    click_in_viewport(admin_page, "button", "Withdraw this price")
    expect(admin_page.get_by_text("output $12.00 → $10.00")).to_be_visible()
    click_in_viewport(admin_page, "button", "Yes, withdraw")
    expect(admin_page.locator("#timeline b")).to_have_text(["Current"])
    click_in_viewport(admin_page, "link", "Undo")
    click_in_viewport(admin_page, "button", "Yes, restore")
    expect(admin_page.locator("#timeline b")).to_have_text(["Scheduled", "Current"])
    click_in_viewport(admin_page, "link", "History")
    expect(admin_page.locator("#history tbody tr")).to_have_count(6)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(f"/prices/?q={slug}")
    expect(page.locator(".change")).to_contain_text("$3.00 / $12.00")
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_models_ticked_in_two_searches_are_imported_together(admin_page, page):
    admin_page.set_viewport_size({"width": 360, "height": 800})
    click_in_viewport(admin_page, "link", "Import from genai-prices")
    for slug in ("openai/gpt-4o", "x-ai/grok-3"):
        admin_page.get_by_label("Provider or model").fill(slug)
        admin_page.keyboard.press("Enter")
        admin_page.get_by_label(slug, exact=True).check()
    assert admin_page.locator(".stacked td").nth(1).bounding_box()["width"] > 280
    click_in_viewport(admin_page, "button", "Import the ticked prices")
    expect(admin_page.get_by_text("Prices imported: 2.")).to_be_visible()
    page.goto("/?model=openai/gpt-4o")
    expect(page.locator("#cost-figure")).to_have_text("$110.70")


def test_djangos_permission_picker_meets_wcag(admin_page):
    admin_page.goto("/admin/auth/group/add/")
    assert find_violations(admin_page) == []
