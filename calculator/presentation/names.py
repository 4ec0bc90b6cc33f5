"""The shortest names that tell the series on one page apart."""

from collections import Counter
from collections.abc import Callable, Sequence

from calculator.models import Series

DESCRIPTIONS: list[Callable[[Series], str]] = [
    lambda series: series.model,
    lambda series: series.task,
    lambda series: f"{series.run.uploaded_at:%Y-%m-%d %H:%M}",
    lambda series: series.run_id[:4],
]


def name_series(series_list: Sequence[Series]) -> list[str]:
    entry_counts = Counter(series.run_id for series in set(series_list))
    if len(entry_counts) == 1 and len(series_list[0].run.all_series) > 1:
        return [series.name for series in series_list]
    names = [
        series.title if entry_counts[series.run_id] > 1 or series.model else series.run.name
        for series in series_list
    ]
    for describe in DESCRIPTIONS:
        names = _separate_namesakes(names, series_list, describe)
    return names


def _separate_namesakes(
    names: list[str], series_list: Sequence[Series], describe: Callable[[Series], str]
) -> list[str]:
    """Append the description to each name whose series it tells apart."""
    pairs = [(name, describe(series)) for name, series in zip(names, series_list, strict=True)]
    description_counts = Counter(name for name, _ in set(pairs))
    return [
        f"{name} ({description})" if description and description_counts[name] > 1 else name
        for name, description in pairs
    ]
