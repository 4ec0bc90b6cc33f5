import pytest
from playwright.sync_api import sync_playwright

from tests.browser.chromium import HOST, find_chromium, launch
from tests.deployment.programs import require
from tests.server import Server, create_database, log_in

collect_ignore = ["test_accessibility.py"]  # slow, so `make soak` runs it


def is_console_error(line):
    """htmx logs an error when a newer request aborts a slow one, which is intended."""
    return line.type != "verbose" and not line.text.startswith(
        ("htmx:afterRequest", "htmx:sendAbort")
    )


@pytest.fixture(scope="package")
def browser():
    require(find_chromium(), "Chromium or Chrome on PATH, such as from `apt install chromium`")
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with create_database() as database_url:
        server = Server(tmp_path_factory.mktemp("server"), database_url)
        server.env["EVALCALC_URL"] = f"http://{HOST}:{server.port}"
        with server:
            server.create_admin()
            yield server


@pytest.fixture
def new_page(browser, server):
    """Opens pages on a plain-HTTP host name, as teammates do, and checks their console."""
    contexts, console_errors = [], []

    def new_page(expect_console_errors=False, **options):
        options = {"viewport": {"width": 1280, "height": 800}} | options
        contexts.append(browser.new_context(base_url=server.env["EVALCALC_URL"], **options))
        page = contexts[-1].new_page()
        page.on("pageerror", console_errors.append)
        if not expect_console_errors:
            page.on(
                "console", lambda line: is_console_error(line) and console_errors.append(line.text)
            )
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert console_errors == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture(scope="session")
def admin_cookies(server):
    """One login for all tests, since hashing the password takes most of a second."""
    with server.client() as client:
        log_in(client)
        url = server.env["EVALCALC_URL"]
        return [
            {"name": name, "value": value, "url": url} for name, value in client.cookies.items()
        ]


@pytest.fixture
def admin_page(new_page, admin_cookies):
    page = new_page()
    page.context.add_cookies(admin_cookies)
    page.goto("/admin/pricing/pricedmodel/")
    return page
