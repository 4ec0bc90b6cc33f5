"""The docs say what the product does."""

import json
import os
import re
import shutil
import subprocess

import pytest

from tests.deployment.programs import require
from tests.server import ROOT, Server, create_database

EXAMPLE = re.compile(r"```sh\n((?:(?!```).)*)```\n```json\n(.*?)```", re.DOTALL)
PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]


def select_shown(answer, shown):
    """Return the answer, cut down and rounded like the example."""
    if isinstance(shown, dict):
        return {key: select_shown(answer[key], value) for key, value in shown.items()}
    if isinstance(shown, list):
        return [select_shown(*pair) for pair in zip(answer, shown, strict=True)]
    return round(answer, 6) if isinstance(answer, float) else answer


def run_script(script, env, directory):
    return subprocess.run(
        ["bash", "-c", script], env=env, cwd=directory, capture_output=True, text=True
    )


def test_the_examples_give_the_answers_shown_and_the_gate_recipe_works(tmp_path):
    """One test, because starting a server takes longer than all of its requests."""
    require(shutil.which("curl") and shutil.which("jq"), "curl and jq")
    with create_database() as database_url, Server(tmp_path, database_url) as server:
        env = os.environ | {"EVALCALC": server.url, "no_proxy": "*"}
        examples = [each for page in PAGES for each in EXAMPLE.findall((ROOT / page).read_text())]
        assert examples
        for commands, shown in examples:
            answer = json.loads(run_script(commands, env, tmp_path).stdout)
            assert select_shown(answer, json.loads(shown)) == json.loads(shown), commands
            env["RUN"] = answer.get("id", env.get("RUN", ""))
        check_gate_recipe(server, env, tmp_path)


def check_gate_recipe(server, env, directory):
    manual = (ROOT / "docs/runs.md").read_text()
    strict = re.search(r"```bash\n(.*?)```", manual, re.DOTALL)[1]
    lenient = strict.replace('.gate == "pass"', re.search(r"`(\.gate != .*?)`", manual)[1])
    rows = ["id,passed\n", *(f"q{index},{index % 2}\n" for index in range(800))]
    with server.client() as client:
        baseline = client.post("/runs/?format=json", files={"file": "".join(rows).encode()})
    env = env | {"BASELINE": baseline.json()["id"]}
    regressed = [row.replace(",1", ",0") for row in rows[:200]] + rows[200:]
    for candidate, is_accepted in [
        (rows, True),
        (rows[:101], False),
        (regressed, False),
        ([], False),
    ]:
        (directory / "candidate.csv").write_text("".join(candidate))
        for recipe in (strict, lenient):
            assert (run_script(recipe, env, directory).returncode == 0) is is_accepted


@pytest.mark.parametrize("page", PAGES)
def test_links_between_the_docs_lead_somewhere(page):
    path = ROOT / page
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", path.read_text()):
        linked = path.parent / target if target else path
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)$", linked.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
