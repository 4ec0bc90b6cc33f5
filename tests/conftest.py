import logging
from datetime import datetime

import pytest
from django.template import VariableDoesNotExist

from tests.editor import Editor
from tests.server import create_database
from tests.site import Site

DJANGO_TEMPLATE_PREFIXES = ("admin/", "django/", "registration/")


@pytest.fixture
def database_url():
    with create_database() as url:
        yield url


@pytest.fixture
def set_today(monkeypatch):
    def set_today(day):
        noon = datetime.fromisoformat(f"{day}T12:00Z")
        monkeypatch.setattr("django.utils.timezone.now", lambda: noon)

    return set_today


@pytest.fixture
def site(client, db, set_today):
    """The app as a visitor finds it on a day whose list prices the tests know."""
    set_today("2027-01-04")
    return Site(client)


@pytest.fixture
def editor(site):
    return Editor("editor")


@pytest.fixture(autouse=True)
def fail_on_missing_template_variables():
    """Django logs every failed template lookup, including those in `{% if %}`."""
    missing = set()

    def record_failed_lookup(record):
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, VariableDoesNotExist):
            (name, container), template_name = error.params, str(record.args[-1])
            # An optional value and an absent key of a mapping are not renamed attributes.
            is_optional = container is None or isinstance(container, dict)
            if not is_optional and not template_name.startswith(DJANGO_TEMPLATE_PREFIXES):
                missing.add(f"{template_name} reads {name!r}, which does not exist")
        return False

    logger = logging.getLogger("django.template")
    logger.setLevel(logging.DEBUG)
    logger.addFilter(record_failed_lookup)
    yield
    logger.removeFilter(record_failed_lookup)
    assert sorted(missing) == []
