"""Writes this version's data set to stored/, for every later version to open. At a release:

.venv/bin/python -m tests.deployment.write_stored
"""

import json
import sqlite3
import tomllib
from contextlib import closing
from itertools import chain
from tempfile import TemporaryDirectory

from tests.deployment.actions import (
    CALCULATION_LINK,
    PRESETS,
    build_results_csv,
    execute_sql,
    get_json,
    open_admin_client,
    set_input_rate,
    upload_run,
    withdraw_price,
)
from tests.deployment.postgres import Postgres
from tests.deployment.stored_data import STORED_DIRECTORY, VERSIONS
from tests.server import ROOT, Server

MODEL, JUDGE = PRESETS[0]["slug"], "openai/gpt-5.5"
BUDGET_LINK = (
    f"/budget/?models={MODEL},{JUDGE}&judge_model={JUDGE}&contingency=10&rpm=500"
    "&r1_name=Code&r1_items=164&r1_n=200&r1_prompt_tokens=150&r1_output_tokens=300"
    "&r2_name=Agent&r2_items=50&r2_calls=20&r2_prompt_tokens=9000&r2_output_tokens=500"
    "&r2_judge_calls=1&r2_judge_prompt_tokens=2000&r2_judge_output_tokens=100"
)


def build_samples_jsonl():
    """Three models with groups, answers and an error."""
    rows = [
        {
            "task_id": f"sum/{item}é",
            "model": model,
            "subject": ["algebra", "geometry"][item % 2],
            "passage": f"passage {item // 2}",
            "answer": "correct" if is_pass else f"wrong {sample % 2}",
            "passed": "error" if (item, sample) == (2, 0) else is_pass,
        }
        for model, passes_in_five in (("small", 2), ("medium", 3), ("large", 4))
        for item in range(60)
        for sample in range(4)
        for is_pass in [(item + sample) % 5 < passes_in_five]
    ]
    return "\n".join(map(json.dumps, rows)).encode()


def build_graded_csv():
    rows = (
        f"q{item},{model},{1 + (item * step + sample) % 9 / 2}\n"
        for model, step in (("old", 3), ("new", 2))
        for item in range(30)
        for sample in range(2)
    )
    return f"id,model,score\n{''.join(rows)}".encode()


def build_inspect_log():
    """Token usage of the model and of a judge, and a score that the file states."""
    samples = [
        {
            "id": item,
            "epoch": 1,
            "scores": {"match": {"value": "C" if item % 4 else "I"}},
            "model_usage": {
                MODEL: {
                    "input_tokens": 100 + item,
                    "input_tokens_cache_read": 50,
                    "output_tokens": 40 * item,
                    "reasoning_tokens": 10,
                    "total_cost": item / 1000,
                },
                JUDGE: {"input_tokens": 300, "output_tokens": 20},
            },
        }
        for item in range(1, 21)
    ]
    metrics = {"accuracy": {"name": "accuracy", "value": 0.75}}
    log = {
        "status": "success",
        "eval": {"task": "sums", "model": MODEL},
        "plan": {},
        "results": {"scores": [{"name": "match", "scorer": "match", "metrics": metrics}]},
        "samples": samples,
    }
    return json.dumps(log).encode()


def generate_run_links(admin):
    counts = upload_run(admin, build_results_csv(30), name="Listed counts", listed=1)["id"]
    yield f"/runs/{counts}/?k=1,5,20"
    yield f"/plan/?pilot={counts}&items=500&gap=10&budget=200"
    yield "/runs/?q=Listed"

    run = upload_run(admin, build_samples_jsonl(), answer_column="answer")["id"]
    yield f"/runs/{run}/?k=1,2&metric=pass_all_k"
    yield f"/runs/{run}/?k=3&metric=majority"
    yield f"/runs/{run}/?errors=exclude&group_by=subject&cluster=passage"
    yield f"/runs/{run}/?judge_tp=54&judge_fp=6&judge_fn=8&judge_tn=32&label_source=run"
    yield f"/compare/?a={run}&b={run}&a_series=large&b_series=medium&max_drop=5&group_by=subject"
    yield f"/rank/?runs={run}"

    graded = upload_run(admin, build_graded_csv(), scale="1-5")["id"]
    yield f"/runs/{graded}/?metric=mean"
    yield f"/runs/{graded}/?metric=pass_at_k&threshold=3.5&k=2"
    yield f"/compare/?a={graded}&b={graded}&a_series=old&b_series=new"

    with_usage = upload_run(admin, build_inspect_log())
    yield with_usage["link"]
    yield with_usage["series"][0]["price_link"]


def generate_price_links(server, admin):
    """Each link is resolved just before the next step changes the price that it pins."""
    yield "/?n=200&c=37&k=10&items=164&input_rate=3&output_rate=15"
    yield f"{CALCULATION_LINK}&batch=1&cache=1"
    yield f"{CALCULATION_LINK}&on=2026-10-03"  # before the model had a price
    yield f"/?model={JUDGE}&on=2026-10-03"
    set_input_rate(admin, "1.23456789")
    yield CALCULATION_LINK
    yield BUDGET_LINK
    set_input_rate(admin, 7)
    set_input_rate(admin, 8, starts_on="2098-01-01")
    set_input_rate(admin, 9, starts_on="2099-01-01")
    yield f"{CALCULATION_LINK}&on=2099-06-01"
    ((price_id,),) = execute_sql(server, "SELECT max(id) FROM pricing_price")
    withdraw_price(admin, price_id)
    yield f"{CALCULATION_LINK}&on=2099-06-01"
    yield f"/prices/?q={MODEL}&on=2099-06-01"


def collect_responses(server):
    with open_admin_client(server) as admin:
        links = chain(generate_run_links(admin), generate_price_links(server, admin))
        return [{"link": link} | get_json(admin, link) for link in links]


def write_data_set(name):
    if name in VERSIONS:
        raise SystemExit(f"The data set of {name} exists already, and must never change.")
    with TemporaryDirectory() as directory, Postgres() as postgres, Server(directory) as server:
        server.create_admin()
        responses = collect_responses(server)
        execute_sql(server, "DELETE FROM django_session")
        backup = server.directory / "backup"
        server.run("backup", backup)
        with closing(sqlite3.connect(backup)) as database:
            sql = "\n".join(database.iterdump())
        server.run("restore", backup, DATABASE_URL=postgres.url)
        server.run("backup", STORED_DIRECTORY / f"{name}.pgdump", DATABASE_URL=postgres.url)
    (STORED_DIRECTORY / f"{name}.sql").write_text(f"{sql}\n", "utf-8")
    (STORED_DIRECTORY / f"{name}.json").write_text(f"{json.dumps(responses, indent=1)}\n")


if __name__ == "__main__":
    write_data_set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"])
