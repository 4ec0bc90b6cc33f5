"""Where an upload leads."""

from collections.abc import Mapping

from calculator.forms.compare import SIDES, CompareForm
from calculator.forms.query import build_url
from calculator.forms.rank import RankForm
from calculator.models import Run


def build_upload_redirect(params: Mapping[str, str], run: Run) -> str:
    """Return the run's page, or submit the run picker that `params["into"]` names."""
    target = params.get("into")
    changes: dict[str, object]
    if target == "runs":
        changes = {"runs": ",".join(filter(None, [params.get("runs"), run.id]))}
    elif target in (*SIDES, "both"):
        sides = [side for side in SIDES if target in (side, "both")]
        changes = dict.fromkeys(sides, run.id) | {f"{side}_series": None for side in sides}
    else:
        return run.get_absolute_url()
    form_class = RankForm if target == "runs" else CompareForm
    kept = {name: params[name] for name in form_class.base_fields if name in params}
    return build_url(form_class.route, kept | changes | {"choose": 1, "go": 1})
