import pytest

from tests.browser.accessibility import find_violations

# Each theme at one width: contrast follows the theme, and the rest follows the width.
pytestmark = pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])

JUDGE_CHECKS = "judge_tp=9&judge_fp=1&judge_tn=8&judge_fn=2&label_source=run"


def assert_pages_are_accessible(page, addresses, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    violations = []
    for address in addresses:
        page.goto(address)
        violations += find_violations(page)
    assert not violations, "\n".join(violations)


def test_the_pages_before_a_run_are_accessible(page, theme, width):
    calculator = ["/?prompt_tokens=2000&cache=1&on=2027-06-01", "/?k=999&pin=x", "/models/"]
    addresses = [*calculator, "/budget/", "/plan/", "/prices/?q=sol"]
    assert_pages_are_accessible(page, addresses, theme, width)


def test_the_pages_after_a_run_are_accessible(page, theme, width):
    page.goto("/runs/")
    page.get_by_role("button", name="Try an example").click()
    page.wait_for_url("**/runs/*/**")
    run_id = page.url.split("/")[4]
    addresses = [
        "/runs/",
        f"/runs/{run_id}/?k=2,20&group_by=subject&{JUDGE_CHECKS}",
        f"/runs/{run_id}/manage/",
        "/compare/",
        f"/compare/?a={run_id}&b={run_id}&b_series=newer-model&max_drop=5&group_by=subject",
        "/rank/",
        f"/rank/?runs={run_id}",
    ]
    assert_pages_are_accessible(page, addresses, theme, width)


def test_the_error_and_login_pages_are_accessible(new_page, theme, width):
    page = new_page(expect_console_errors=True)
    assert_pages_are_accessible(page, ["/nowhere/", "/admin/login/"], theme, width)


def test_the_admin_is_accessible(admin_page, theme, width):
    models = ["pricedmodel/?q=sol", "pricedmodel/1/change/", "pricedmodel/import/?q=grok-3"]
    pricing = [f"pricing/{page}" for page in (*models, "price/?q=grok", "price/add/?model=1")]
    addresses = [f"/admin/{page}" for page in ("", *pricing, "calculator/run/")]
    assert_pages_are_accessible(admin_page, addresses, theme, width)
