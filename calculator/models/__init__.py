from calculator.models.benchmarks import Benchmark
from calculator.models.runs import ItemSet, Run, Series, generate_token
from calculator.models.saving import save_run
from calculator.models.server import SharedKey, Storage

__all__ = [
    "Benchmark",
    "ItemSet",
    "Run",
    "Series",
    "SharedKey",
    "Storage",
    "generate_token",
    "save_run",
]
