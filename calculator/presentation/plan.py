"""A plan's headline, sentences and tables."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal

from calculator.analysis.costing import CostInputs
from calculator.analysis.plan import Plan
from calculator.forms.plan import PlanForm
from calculator.forms.query import build_url
from calculator.presentation.formatting import format_count, format_usd, round_usd
from calculator.presentation.notices import Notice, list_price_notices
from calculator.presentation.tables import Table
from calculator.stats.designs import Design
from calculator.stats.planning import MAX_PLANNED_ITEMS
from pricing.numbers import format_rate

GAP_SIGNIFICANT_DIGITS = 3
DESIGN_COLUMNS = ("Items", "n", "Cost", "Gap, points")
MAX_COST_PLACES = 6
DEFAULT_TOKENS_WARNING = (
    "These costs use the example’s token counts, not the pilot’s. Enter your own."
)


@dataclass(frozen=True)
class RunCost:
    name: str
    model: str
    cost: str  # includes the judge
    judge_cost: Decimal | None
    link: str


def format_detectable_gap(gap: float, plan: Plan) -> str:
    """Round up, to at least the goal's decimals: the text meets the goal only if `gap` does."""
    points, goal = (Decimal(f"{100 * each:.14g}") for each in (gap, plan.inputs.goal.gap))
    exponent = min(points.adjusted() + 1 - GAP_SIGNIFICANT_DIGITS, int(goal.as_tuple().exponent))
    return f"{points.quantize(Decimal(1).scaleb(exponent), ROUND_CEILING):f}"


def format_size(design: Design) -> str:
    return f"{design.item_count:,} items × {design.n}"


def build_title(plan: Plan) -> str:
    """It is also the bar that stays in view on a phone, so it starts with any obstacle."""
    design, item_count = plan.designs.suggested, plan.inputs.goal.item_count
    if not design:
        return f"Out of reach with these {item_count:,} items" if plan.fallback else "No design"
    summary = f"{format_size(design)} for {format_usd(design.cost)}"
    if not plan.designs.cheapest:
        suffix = ", over budget" if plan.is_over_budget else ""
        return f"Out of reach with {item_count:,} items: it takes {summary}{suffix}"
    if plan.is_over_budget:
        return f"Over budget: {summary}"
    return f"{summary} detects {format_detectable_gap(design.detectable_gap, plan)} points"


def list_advice(form: PlanForm, plan: Plan) -> list[Notice]:
    """Why the suggested design is not feasible, or what costs much less, each with a link."""
    designs, goal, advice = plan.designs, plan.inputs.goal, []
    link = link_label = ""
    if design := designs.with_more_items:
        link = form.build_link(items=design.item_count)
        link_label = f"Plan for {design.item_count:,} items"
    if plan.cheapest_reason:
        text = f"{plan.cheapest_reason} {_describe_shortfall(plan)}".strip()
        advice.append(Notice(text, link, link_label, is_warning=True))
    elif design:
        text = f"{format_size(design)} detects this gap for {format_usd(design.cost)}."
        advice.append(Notice(f"More items would be cheaper: {text}", link, link_label))
    if plan.is_over_budget:
        text = f"This is over your budget of {format_usd(goal.budget)}."
        advice.append(Notice(text, is_warning=True))
    if design := plan.fallback:
        gap = format_detectable_gap(design.detectable_gap, plan)
        text = (
            f"With what you have, {format_size(design)} "
            f"detects {gap} points for {format_usd(design.cost)}."
        )
        advice.append(Notice(text, form.build_link(gap=gap), f"Plan for {gap} points"))
    if plan.pilot and designs.smallest and form.has_default_tokens:
        advice.append(Notice(DEFAULT_TOKENS_WARNING, is_warning=True))
    return advice


def describe_budget(plan: Plan) -> str | None:
    """Why no design fits the budget, or that most of the budget is better left unspent."""
    designs = plan.designs
    if designs.thrifty and designs.best:
        thrifty, best = (
            f"{format_usd(each.cost)} detects {format_detectable_gap(each.detectable_gap, plan)}"
            for each in (designs.thrifty, designs.best)
        )
        return (
            f"Most of this budget buys almost nothing on your {plan.inputs.goal.item_count:,} "
            f"items: {thrifty} points, and {best}."
        )
    if designs.smallest and not designs.best and plan.inputs.goal.budget is not None:
        start = f"{format_usd(designs.smallest.cost)}, for {format_size(designs.smallest)}"
        return f"{plan.best_reason} Designs start at {start}."
    return plan.best_reason


def list_plan_price_notices(form: PlanForm, plan: Plan | None) -> list[Notice]:
    if not plan:
        return list_price_notices(form, None)
    subject = "two runs of {:,} items × {}".format(*plan.priced_size)
    return list_price_notices(form, plan.price_status, subject)


def list_notes(form: PlanForm, plan: Plan) -> list[str]:
    """Every sentence of advice or warning on the page, for the JSON."""
    notes = [
        *(notice.text for notice in list_advice(form, plan)),
        describe_budget(plan),
        plan.pilot.note if plan.pilot else None,
        *plan.warnings,
        *plan.billing_notes,
        *(notice.text for notice in list_plan_price_notices(form, plan)),
    ]
    return list(dict.fromkeys(filter(None, notes)))


def build_design_table(plan: Plan) -> Table:
    designs = plan.designs
    # Beside a design with more items, the budget's designs would seem to be needlessly poor.
    suffix = f", with your {plan.inputs.goal.item_count:,} items" if designs.with_more_items else ""
    by_label = {
        "Suggested" if designs.cheapest else "Suggested, with more items": designs.suggested,
        "With more items": designs.with_more_items if designs.cheapest else None,
        f"Best value in budget{suffix}": designs.thrifty,
        f"Smallest gap in budget{suffix}": designs.best,
    }
    rows = [(label, *format_cells(design, plan)) for label, design in by_label.items() if design]
    return Table(("Design", *DESIGN_COLUMNS), rows)


def format_cells(design: Design, plan: Plan) -> tuple[str, ...]:
    """Return a cell for each of `DESIGN_COLUMNS`."""
    gap = format_detectable_gap(design.detectable_gap, plan)
    return format_count(design.item_count), format_count(design.n), format_usd(design.cost), gap


def list_run_costs(form: PlanForm, plan: Plan, design: Design) -> list[RunCost]:
    size = {"n": design.n, "k": form.params["k"], "items": design.item_count}
    costings = plan.inputs.costings
    bills = [each.compute_bill(design.item_count, design.n) for each in costings.values()]
    costs = _format_parts([bill.total or Decimal(0) for bill in bills], design.cost)
    return [
        RunCost(
            name=name,
            model=_get_model_name(costings[name].model),
            cost=cost,
            judge_cost=bill.judge_total,
            link=build_url("calculator", size | form.get_cost_params(subform)),
        )
        for name, bill, cost, subform in zip(
            costings, bills, costs, (form.cost, form.cost_b), strict=True
        )
    ]


def _format_parts(parts: list[Decimal], total: Decimal) -> list[str]:
    """Use the fewest decimal places at which `parts` add up to the displayed `total`."""
    for places in range(2, MAX_COST_PLACES + 1):
        rounded = [round_usd(part, places) for part in parts]
        if round_usd(sum(rounded, Decimal(0))) == round_usd(total):
            break
    return [format_rate(part) for part in rounded]


def _describe_shortfall(plan: Plan) -> str:
    """What the available items can detect, and what the gap would take."""
    designs, goal = plan.designs, plan.inputs.goal
    if not designs.floor or designs.floor <= goal.gap:
        return ""
    text = f"They detect {format_detectable_gap(designs.floor, plan)} points at best."
    if designs.items_needed:
        design = designs.with_more_items
        text += f" It takes at least {designs.items_needed:,} items"
        if designs.items_needed > MAX_PLANNED_ITEMS:
            return f"{text}, and plans go up to {MAX_PLANNED_ITEMS:,}."
        return f"{text}, and costs least with {design.item_count:,}." if design else f"{text}."
    return f"{text} Use a larger set, or plan for a larger gap."


def _get_model_name(inputs: CostInputs) -> str:
    if not inputs.quote:
        return "at your typed rates"
    return inputs.quote.model.name + (" at typed rates" if inputs.has_typed_rates else "")
