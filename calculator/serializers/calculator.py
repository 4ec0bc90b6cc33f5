"""The JSON of / and /models/."""

from typing import Any

from calculator.analysis.calculator import CalculatorResult, ModelCost


def serialize_calculation(result: CalculatorResult, notes: list[str], link: str) -> dict[str, Any]:
    assert result.cost
    bill, duration = result.cost.run.bill, result.cost.duration
    repricing = result.cost.price_status.repricing
    return {
        "pass_at_k": result.pass_at_k,
        "pass_all_k": result.pass_all_k,
        "generations": result.sample_count,
        "margin": result.margin,
        "cost": {
            "input": bill.model.input if bill.model else None,
            "output": bill.model.output if bill.model else None,
            "judge": bill.judge_total,
            "total": bill.total,
        },
        "cost_lines": [
            {"label": label, "tokens": line.tokens, "rate": line.rate, "amount": line.amount}
            for label, line in bill.labelled_lines
        ],
        "cache_range": result.cost.cache_range,
        "repriced_total": repricing.total if repricing else None,
        "duration_hours": duration.hours if duration else None,
        "limited_by": duration.limited_by if duration else None,
        "notes": notes,
        "link": link,
    }


def serialize_model_costs(costs: list[ModelCost], link: str) -> dict[str, Any]:
    models = [
        {
            "model": cost.model.slug,
            "total": cost.total,
            "from": cost.price.starts_on,
            "fits_context": cost.fits_context,
            "notes": cost.notes,
        }
        for cost in costs
    ]
    return {"models": models, "link": link}
