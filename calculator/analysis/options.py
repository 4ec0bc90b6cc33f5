"""How saved series are to be scored, and whether they can be."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from calculator.models import Series
from calculator.stats.estimator import Metric


class InvalidOptionError(ValueError):
    """The data cannot be analysed as the parameter `name` asks."""

    def __init__(self, name: str, message: str) -> None:
        super().__init__(message)
        self.name = name


@dataclass(frozen=True)
class ScoringOptions:
    metric: Metric | None = None  # None takes the series' default
    threshold: float | None = None  # in the file's units
    exclude_errors: bool = False
    cluster: str | None = None  # None takes the series' default, and "" means independent items
    group_by: str = ""

    @property
    def is_slow(self) -> bool:
        """An exact majority vote can take seconds even on a small series."""
        return self.metric is Metric.MAJORITY


def choose_metric(series_list: Sequence[Series], options: ScoringOptions) -> Metric:
    """The mean score is the default where there is partial credit and every series has a mean."""
    if options.metric:
        return options.metric
    is_graded = any(series.is_graded for series in series_list)
    have_means = all(series.metadata.has_scores for series in series_list)
    return Metric.MEAN if is_graded and have_means else Metric.PASS_AT_K


def choose_cluster(series_list: Sequence[Series], options: ScoringOptions) -> str:
    if options.cluster is not None:
        return options.cluster
    return next(filter(None, (series.metadata.default_cluster for series in series_list)), "")


def choose_threshold(series: Series, threshold: float | None) -> float | None:
    """Return the score that passes, or None where pass@k is undefined."""
    if threshold is None:
        return series.metadata.pass_threshold
    return None if explain_invalid_threshold(series, threshold) else threshold


def list_metrics(series: Series) -> list[Metric]:
    is_offered = {Metric.MEAN: series.is_graded, Metric.MAJORITY: series.has_answers}
    return [metric for metric in Metric if is_offered.get(metric, True)]


def explain_invalid_threshold(series: Series, threshold: float | None) -> str | None:
    scale = series.metadata.scale
    if threshold is not None and series.metadata.scores_are_means:
        return _explain_means(series)
    if threshold is None or threshold == scale.maximum:
        return None
    if not scale.minimum <= threshold <= scale.maximum:
        return f"Enter a threshold from {scale.minimum:g} to {scale.maximum:g}, the file’s scale."
    return explain_invalid_metric(series, Metric.MEAN)


def explain_invalid_metric(series: Series, metric: Metric | None) -> str | None:
    if metric is Metric.MEAN and not series.metadata.has_scores:
        return f"“{series.title}” was saved without its partial credit. Upload its file again."
    if metric is Metric.MAJORITY and not series.has_answers:
        return f"A majority vote needs each sample’s answer, and “{series.title}” has none."
    return None


def explain_missing_threshold(series: Series, options: ScoringOptions) -> str | None:
    if choose_threshold(series, options.threshold) is not None:
        return None
    if series.metadata.scores_are_means:
        return _explain_means(series)
    scale = series.metadata.scale
    return explain_invalid_threshold(series, options.threshold) or (
        f"The scores of “{series.title}” are graded. To count passes, enter the threshold: "
        f"the lowest score that passes, from {scale.minimum:g} to {scale.maximum:g}."
    )


def validate_options(
    series_list: Sequence[Series],
    options: ScoringOptions,
    is_refused: Callable[[list[str | None]], bool] = any,
) -> None:
    """Raise InvalidOptionError. With `is_refused=all`, an option need only suit one series."""
    messages_by_name = {
        "metric": [explain_invalid_metric(series, options.metric) for series in series_list],
        "threshold": [explain_invalid_threshold(s, options.threshold) for s in series_list],
    }
    for name, messages in messages_by_name.items():
        if is_refused(messages):
            raise InvalidOptionError(name, next(filter(None, messages)))
    groupings = list_groupings(series_list)
    for name, grouping in (("group_by", options.group_by), ("cluster", options.cluster)):
        if grouping and grouping not in groupings:
            choices = f"Use one of: {', '.join(groupings)}." if groupings else "The file has none."
            raise InvalidOptionError(name, f"There is no grouping of that name. {choices}")


def list_groupings(series_list: Sequence[Series]) -> list[str]:
    return list(dict.fromkeys(name for series in series_list for name in series.grouping_names))


def _explain_means(series: Series) -> str:
    return f"“{series.title}” has only each item’s mean, from which no pass@k follows."
