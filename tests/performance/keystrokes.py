"""From a key going down in Chromium to the frame after the new figures are painted."""

from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from tests.browser.chromium import launch
from tests.performance.pages import draw_budget, list_model_slugs
from tests.performance.runs import upload_counts
from tests.performance.table import print_head, print_row
from tests.server import Server

KEYSTROKE_COUNT = 100
START_STOPWATCH = """() => {
    let pressedAt;
    window.times = [];
    document.addEventListener("keydown", (event) => (pressedAt = event.timeStamp));
    const stop = () => times.push(performance.now() - pressedAt);
    const afterPaint = () => requestAnimationFrame(() => setTimeout(stop));
    new MutationObserver(afterPaint).observe(document.getElementById("results"), {childList: true});
}"""


def measure_keystrokes(page, address, selector):
    """Each keystroke replaces the input's last digit, so that its value stays valid."""
    random = Random()
    page.goto(address, wait_until="networkidle")
    page.evaluate(START_STOPWATCH)
    page.focus(selector)
    for index in range(KEYSTROKE_COUNT):
        page.keyboard.press("End")
        page.keyboard.press("Shift+ArrowLeft")
        page.keyboard.press(str(1 + index % 9))
        page.wait_for_timeout(random.choice([120, 120, 120, 450]))  # a pause loads the model table
        while page.evaluate("times.length") <= index:
            page.wait_for_timeout(50)
    return page.evaluate("times")


def list_live_pages(server):
    with server.client() as client:
        a, b, models = (upload_counts(client, 1000, count) for count in (1, 1, 10))
    return [
        ("calculator", "/", "#items"),
        ("budget of 10 × 6", draw_budget(list_model_slugs(server), 10, 6), "#repeat_count"),
        ("plan", "/plan/", "#items"),
        ("run of 1,000 items", f"/runs/{a}/", "#k"),
        ("comparison of 1,000 items", f"/compare/?a={a}&b={b}", "#k"),
        ("ranking of 10 × 1,000 items", f"/rank/?runs={models}", "#k"),
    ]


def main():
    with (
        TemporaryDirectory() as directory,
        Server(directory) as server,
        sync_playwright() as playwright,
    ):
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 800})
        page.goto(server.url, wait_until="networkidle")
        sizes = page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
        print_head("In Chromium", "Result", "Target")
        print_row("First visit to /", f"{sum(sizes) / 1000:.1f} KB", "at most 40 KB")
        for name, path, selector in list_live_pages(server):
            times = measure_keystrokes(page, server.url + path, selector)
            result = f"median {median(times):.0f} ms, p95 {quantiles(times, n=20)[-1]:.0f} ms"
            print_row(f"Keystroke to figures, {name}", result, "p95 at most 50 ms")
