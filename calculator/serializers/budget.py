"""The JSON of /budget/."""

from typing import Any

from calculator.analysis.budget import Budget
from calculator.presentation.budget import RowView


def serialize_budget(
    budget: Budget, rows: list[RowView], notes: list[str], link: str
) -> dict[str, Any]:
    repricing = budget.price_status.repricing
    return {
        "rows": [_serialize_row(row) for row in rows],
        "models": [
            {"model": quote.model.slug, "total": total, "duration_hours": budget.hours_per_model}
            for quote, total in zip(budget.inputs.quotes, budget.model_totals, strict=True)
        ],
        "subtotal": budget.subtotal,
        "total": budget.total,
        "repriced_total": repricing.total if repricing else None,
        "notes": notes,
        "link": link,
    }


def _serialize_row(view: RowView) -> dict[str, Any]:
    duration = view.row.duration
    hours, limited_by = (duration.hours, duration.limited_by) if duration else (None, None)
    cells = [
        {"model": cell.quote.model.slug, "total": cell.total, "duration_hours": hours, "link": link}
        for cell, link in view.cells
    ]
    return {
        "name": view.row.inputs.name,
        "total": view.row.total,
        "limited_by": limited_by,
        "cells": cells,
    }
