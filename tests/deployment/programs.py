"""Other programs that some tests need. CI must have them all."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.browser.chromium import find_chromium, launch


def require(value, description):
    """Return `value`. If it is false, skip the test, or fail it in CI."""
    if not value:
        abort_test = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        abort_test(f"This needs {description}.")
    return value


def find_program(name):
    debian_paths = ["/usr/sbin", *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    path = os.pathsep.join([*reversed(debian_paths), os.environ["PATH"]])
    return require(shutil.which(name, path=path), f"{name}, which is not installed")


def run_curl(*arguments):
    command = [find_program("curl"), "--silent", "--noproxy", "*", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def launch_chromium():
    require(find_chromium(), "Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield launch(playwright)
