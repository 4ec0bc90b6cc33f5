"""The cost and duration of a workload. No Django."""
