from typing import Any

from calculator.models import Run


def serialize_listed_run(run: Run) -> dict[str, Any]:
    return {
        "id": run.id,
        "name": run.name,
        "uploaded_at": run.uploaded_at,
        "link": run.get_absolute_url(),
        "series": [
            {"name": series.name, "model": series.model, "score": series.score}
            for series in run.all_series
        ],
    }
