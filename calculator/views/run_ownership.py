"""A cookie identifies the browser that uploaded a run, independently of any login."""

import re
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from calculator.analysis.run_search import RunSearch, load_runs
from calculator.models import Run, generate_token
from calculator.presentation.run_list import build_run_row

COOKIE_NAME = "evalcalc_browser"
MAX_MENU_RUN_COUNT = 100


def get_browser_token(request: HttpRequest) -> str:
    """Return the cookie's token, or a new one that lasts for the request."""
    if not re.fullmatch("[A-Za-z0-9]{24}", request.COOKIES.get(COOKIE_NAME, "")):
        request.COOKIES[COOKIE_NAME] = generate_token()
    return request.COOKIES[COOKIE_NAME]


def set_browser_cookie(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Every page with an upload form sets it, or concurrent first uploads would get two tokens."""
    response.set_cookie(
        COOKIE_NAME,
        get_browser_token(request),
        max_age=timedelta(days=366),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def is_owner(request: HttpRequest, run: Run) -> bool:
    return constant_time_compare(get_browser_token(request), run.browser)


def parse_run_search(request: HttpRequest) -> RunSearch:
    query = request.GET
    return RunSearch(query.get("q", ""), get_browser_token(request), query.get("mine") == "1")


def list_run_choices(
    request: HttpRequest, empty_label: str, chosen_run: Run | None
) -> list[tuple[str, str]]:
    """Return the options of a menu: `chosen_run`, then this browser's latest runs."""
    search = RunSearch(browser=get_browser_token(request), is_own_only=True)
    run_ids = [chosen_run.id] if chosen_run else []
    rows = map(build_run_row, load_runs([*run_ids, *search.find_ids()[:MAX_MENU_RUN_COUNT]]))
    return [("", empty_label), *((row.id, row.label) for row in rows)]
