from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.ranking import Ranking
from calculator.forms.rank import RankForm
from calculator.presentation import spreadsheet
from calculator.presentation.rank_page import build_rank_page
from calculator.serializers.rank import serialize_ranking, serialize_rows
from calculator.views.paired_series import render_paired_series
from calculator.views.responses import (
    is_csv_request,
    is_json_request,
    join_repeated,
    render_csv,
    render_json,
    render_live_page,
)
from calculator.views.run_picker import is_picker_request, render_rank_picker


@require_safe
def show_ranking(request: HttpRequest) -> HttpResponse:
    form = RankForm(join_repeated(request, "runs"))
    if is_picker_request(request, has_runs=bool(form.chosen_runs)):
        return render_rank_picker(request, form)
    return render_paired_series(request, form, _render_ranking, "Rank runs")


def _render_ranking(request: HttpRequest, form: RankForm) -> HttpResponse:
    ranking = Ranking(form.inputs)
    if is_json_request(request):
        return render_json(serialize_ranking(form, ranking))
    if is_csv_request(request):
        rows = serialize_rows(ranking)
        content = spreadsheet.encode_rows(list(rows[0]), (list(row.values()) for row in rows))
        return render_csv("ranking", content)
    return render_live_page(request, "rank", form, **vars(build_rank_page(form, ranking)))
