from django.urls import path

from calculator.views import (
    budget,
    calculator,
    compare,
    manage,
    model_costs,
    plan,
    prices,
    rank,
    run,
    upload,
)

urlpatterns = [
    path("", calculator.show_calculator, name="calculator"),
    path("models/", model_costs.show_model_costs, name="models"),
    path("budget/", budget.show_budget, name="budget"),
    path("runs/", upload.handle_runs, name="runs"),
    path("runs/<slug:run_id>/", run.show_run, name="run"),
    path("runs/<slug:run_id>/manage/", manage.manage_run, name="manage"),
    path("compare/", compare.show_comparison, name="compare"),
    path("rank/", rank.show_ranking, name="rank"),
    path("plan/", plan.show_plan, name="plan"),
    path("prices/", prices.show_prices, name="prices"),
]
