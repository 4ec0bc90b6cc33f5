"""The JSON of /plan/."""

from typing import Any

from calculator.analysis.plan import Plan
from calculator.stats.designs import Design


def serialize_plan(plan: Plan, notes: list[str], link: str) -> dict[str, Any]:
    designs = plan.designs
    return {
        "suggested": _serialize_design(plan, designs.suggested),
        "best": _serialize_design(plan, designs.best),
        "cheapest": _serialize_design(plan, designs.cheapest),
        "thrifty": _serialize_design(plan, designs.thrifty),
        "with_more_items": _serialize_design(plan, designs.with_more_items),
        "items_needed": designs.items_needed,
        "floor": designs.floor,
        "notes": notes,
        "link": link,
    }


def _serialize_design(plan: Plan, design: Design | None) -> dict[str, Any] | None:
    if not design:
        return None
    return {
        "items": design.item_count,
        "n": design.n,
        "generations": design.item_count * design.n,
        "cost": design.cost,
        "cost_a": plan.inputs.costing_a.compute_total(design.item_count, design.n),
        "cost_b": plan.inputs.costing_b.compute_total(design.item_count, design.n),
        "margin": design.margin,
        "detectable_gap": design.detectable_gap,
    }
