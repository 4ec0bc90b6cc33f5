from calculator.admin import benchmarks, runs, storage

__all__ = ["benchmarks", "runs", "storage"]
