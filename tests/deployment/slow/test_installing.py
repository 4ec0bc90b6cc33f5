"""These install the last commit, and fetch its dependencies."""

import subprocess
import sys
import time

from tests.deployment.actions import assert_main_features_work
from tests.deployment.programs import find_program
from tests.deployment.slow.measure import print_measurement
from tests.server import ROOT, Server


def run_pip(python, *arguments):
    constraints = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([python, "-m", "pip", *arguments, "-qq", *constraints], check=True)


def test_a_wheel_and_a_git_url_serve_from_another_directory(tmp_path):
    find_program("git")
    git_url, venv = f"git+{ROOT.as_uri()}", tmp_path / "venv"
    run_pip(sys.executable, "wheel", "--no-deps", "--wheel-dir", tmp_path, git_url)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)

    for name, source in {"wheel": wheel, "git": git_url}.items():
        run_pip(venv / "bin/python", "install", "--only-binary", ":all:", source)
        server = Server(tmp_path / name, command=[venv / "bin/evalcalc"])
        start = time.monotonic()
        with server, server.client() as client:
            client.get("/").raise_for_status()
            print_measurement(f"{name}: the first start took {time.monotonic() - start:.1f} s")
            server.create_admin()
            assert_main_features_work(client)
        database_url = f"postgresql://127.0.0.1:{server.port}/evalcalc"
        assert (
            "[postgres] extra" in server.run("serve", check=False, DATABASE_URL=database_url).stderr
        )
        subprocess.run([venv / "bin/pip", "uninstall", "-qy", "evalcalc"], check=True)
