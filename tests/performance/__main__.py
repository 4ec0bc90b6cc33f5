"""`make bench`, or some of its parts with `make bench ARGS="pages readers"`."""

import subprocess
import sys

# The simulations `coverage` and `plan_power` take minutes, so they run only when named.
PARTS = ["pages", "keystrokes", "plan", "runs", "prices", "uploads", "run_lists", "readers"]
SCRIPT = """
import os, django
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()
from tests.performance.{part} import main
main()
"""

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        # A process each, so that one part's memory does not count against the next.
        subprocess.run([sys.executable, "-c", SCRIPT.format(part=part)], check=True)
