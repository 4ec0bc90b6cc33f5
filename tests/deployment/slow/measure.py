"""Measurements of a running server. Memory and open files come from Linux's /proc."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from tests.deployment.actions import get_json
from tests.deployment.programs import require


def print_measurement(text):
    print(f"\n    {text}")


def list_workers(server):
    children = Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    require(children.exists(), "Linux")
    return [Path("/proc", pid) for pid in children.read_text().split()]


def read_memory_mib(process_path, field):
    return int(re.search(rf"{field}:\s+(\d+)", (process_path / "status").read_text())[1]) // 1024


def get_memory_mib(server):
    """Return the resident memory of the largest worker."""
    return max(read_memory_mib(worker, "VmRSS") for worker in list_workers(server))


def get_peak_memory_mib(server):
    return max(read_memory_mib(worker, "VmHWM") for worker in list_workers(server))


def list_open_files(server):
    names = []
    for worker in list_workers(server):
        for descriptor in (worker / "fd").iterdir():
            with suppress(FileNotFoundError):
                names.append(str(descriptor.readlink()))
    return names


def time_calculation_ms(client):
    """Use a new connection, so that either worker may answer."""
    client.headers["Connection"] = "close"
    start = time.perf_counter()
    get_json(client)
    return round(1000 * (time.perf_counter() - start))


def get_cpu_seconds(server):
    """Return the user and system time of all workers."""
    stats = [(worker / "stat").read_text().split() for worker in list_workers(server)]
    return sum(int(fields[13]) + int(fields[14]) for fields in stats) / os.sysconf("SC_CLK_TCK")
