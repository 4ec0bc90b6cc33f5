"""Estimators, intervals, tests and power. No Django."""
