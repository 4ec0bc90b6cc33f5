from typing import Any

from calculator.analysis.ranking import Ranking
from calculator.forms.rank import RankForm
from calculator.presentation.names import name_series
from calculator.presentation.score_notices import list_ranking_notices


def serialize_ranking(form: RankForm, ranking: Ranking) -> dict[str, Any]:
    return {
        "items": ranking.shared.item_count,
        "left_out": ranking.unshared_count,
        "metric": ranking.metric,
        "cluster": ranking.cluster or None,
        "rows": serialize_rows(ranking),
        "notes": [notice.text for notice in list_ranking_notices(form, ranking)],
        "link": form.link,
    }


def serialize_rows(ranking: Ranking) -> list[dict[str, Any]]:
    names = name_series(ranking.entries)
    return [
        {
            "run": row.series.run_id,
            "series": row.series.name,
            "name": names[row.index],
            "score": row.score,
            "low": row.interval.low,
            "high": row.interval.high,
            "rank_low": row.rank_low,
            "rank_high": row.rank_high,
            "cost_per_item": row.cost_per_item,
            "cost_per_solve": row.cost_per_solve,
            "pareto_optimal": row.is_pareto_optimal,
        }
        for row in ranking.rows
    ]
