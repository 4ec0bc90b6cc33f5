"""Reads pages the way that a person does."""

from bs4 import BeautifulSoup


def parse_html(html):
    return BeautifulSoup(html, "html.parser")


def extract_text(html, selector="main, body"):
    """The text of a page, a partial or one element, with its spacing made plain."""
    page = parse_html(html)
    return " ".join((page.select_one(selector) or page).get_text().split())


def find_href(html, text):
    return next(a["href"] for a in parse_html(html).select("a") if text in a.get_text())


def get_form_values(html, selector="form[method=post]:not(#logout-form)"):
    """What a browser would send for a form that nobody has touched."""
    values = {}
    for field in parse_html(html).select_one(selector).select("input[name], select[name]"):
        if field.name == "select":
            option = field.select_one("[selected]") or field.option
            values[field["name"]] = option["value"]
        elif field.get("type") == "checkbox":
            if field.has_attr("checked"):
                values[field["name"]] = field.get("value", "on")
        elif field.get("type") not in ("submit", "file"):
            values[field["name"]] = field.get("value", "")
    return values
