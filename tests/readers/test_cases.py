"""Uploads with known answers, through the whole application.

A case has `files`, optional upload fields (`send`) and query parameters (`ask`), and the expected
`series`. With `or_refused`, a refusal that contains that text passes too.
"""

import json
import os
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

MADE_CASES = Path(__file__).parent / "cases"
REAL_RESULTS = os.environ.get("EVALCALC_REAL_RESULTS")


def load_cases():
    """Return our own cases, and any of other people's files that are beside the real results."""
    directories = [MADE_CASES, *([Path(REAL_RESULTS).parent / "cases"] if REAL_RESULTS else [])]
    cases = {}
    for directory in filter(Path.exists, directories):
        for name, case in json.loads((directory / "cases.json").read_bytes()).items():
            cases.setdefault(name, case | {"files": [directory / path for path in case["files"]]})
    return cases


CASES = load_cases()


def flatten_series(series):
    figures = series | {f"usage.{name}": value for name, value in (series["usage"] or {}).items()}
    for score in series["scores"]:
        names = {"pass@": "pass_at_k", "pass^": "pass_all_k", "maj@": "majority_at_k"}
        figures |= {f"{prefix}{score['k']}": score.get(name) for prefix, name in names.items()}
    figures |= {name: series["scores"][0][name] for name in ("low", "high", "stderr")}
    return figures | {f"group.{g['name']}": g["score"] for g in series.get("groups") or []}


def has_figures(actual, expected):
    figures = {name: actual[name] and float(actual[name]) for name in expected}
    return figures == pytest.approx(expected, abs=1e-4)


@pytest.mark.django_db
@pytest.mark.parametrize("name", CASES)
def test_an_upload_gets_its_known_answer(client, name):
    case = CASES[name]
    files = [SimpleUploadedFile(path.name, path.read_bytes()) for path in case["files"]]
    response = client.post(
        reverse("runs") + "?format=json", {"file": files, **case.get("send", {})}
    )
    if response.status_code == 400 or "series" not in case:
        assert case["or_refused"] in json.dumps(response.json()["errors"])
        return
    run = client.get(
        reverse("run", args=[response.json()["id"]]), {**case.get("ask", {}), "format": "json"}
    )
    unmatched = list(map(flatten_series, run.json()["series"]))
    for expected in case["series"]:
        matches = [actual for actual in unmatched if has_figures(actual, expected)]
        assert matches, f"no series has {expected}"
        unmatched.remove(matches[0])
    assert not unmatched or case.get("others_allowed")
