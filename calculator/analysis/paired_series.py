"""The base of a comparison and a ranking: saved series, loaded onto the items that they share."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from calculator.analysis import pairing, selection
from calculator.analysis.options import (
    InvalidOptionError,
    ScoringOptions,
    choose_cluster,
    choose_metric,
    explain_missing_threshold,
    validate_options,
)
from calculator.analysis.shared_items import Finding, Outcome, SharedItems
from calculator.models import Series
from calculator.stats.estimator import Metric


class PairedSeries:
    """Figures are computed when first read. Any of them can raise InvalidOptionError.

    Errored samples count as fails in `with_errors`, and as `options` asks in `shared`.
    """

    def __init__(
        self,
        entries: Sequence[Series],
        ks: list[int],
        options: ScoringOptions,
        is_fixed_scope: bool,
        has_same_items: bool,
    ) -> None:
        self.entries, self._has_same_items = entries, has_same_items
        self.metric = choose_metric(entries, options)
        self.cluster = choose_cluster(entries, options)
        self.ks = [1] * len(ks) if self.metric is Metric.MEAN else ks
        _validate(entries, replace(options, metric=self.metric), is_fixed_scope)
        indexes = pairing.find_shared_items(entries)
        results = [
            selection.load_results(series, options.threshold).take(shared_indexes)
            for series, shared_indexes in zip(entries, indexes, strict=True)
        ]
        source = self.find_grouping_source(self.cluster)
        clusters = selection.load_clusters(entries[source], self.cluster, indexes[source])
        self.with_errors = SharedItems(results, self.ks, self.metric, clusters, is_fixed_scope)
        is_dropping = options.exclude_errors and self.with_errors.has_errors
        self.shared = self.with_errors.drop_errors() if is_dropping else self.with_errors

    @cached_property
    def has_unconfirmed_items(self) -> bool:
        """Whether the paired items may be unrelated, and the user has not said otherwise."""
        if self._has_same_items or not self.with_errors.item_count:
            return False
        indexes = [results.indexes for results in self.with_errors.results]
        return pairing.are_unrelated(self.entries, indexes)

    def find_grouping_source(self, name: str) -> int:
        """Return the index of the first entry that has the grouping `name`, or 0."""
        return next((i for i, each in enumerate(self.entries) if name in each.grouping_names), 0)

    def _find_pairing_obstacle(self, no_shared_items_reason: str) -> Finding | None:
        if not self.with_errors.item_count:
            return Finding(Outcome.NO_SHARED_ITEMS, no_shared_items_reason)
        if obstacle := self.shared.find_score_obstacle() or self.shared.find_test_obstacle():
            return obstacle
        if self.has_unconfirmed_items:
            return Finding(
                Outcome.DIFFERENT_TASKS,
                "The tasks differ and their ids are only positions, so the pairs may be unrelated.",
            )
        return None


def _validate(series_list: Sequence[Series], options: ScoringOptions, is_fixed_scope: bool) -> None:
    validate_options(series_list, options)
    if options.metric is Metric.MAJORITY and is_fixed_scope:
        message = (
            "A majority vote has no rerun margin, so the claim must be about items like these."
        )
        raise InvalidOptionError("scope", message)
    if options.metric is Metric.MEAN:
        return
    if options.threshold is not None and len({s.metadata.scale for s in series_list}) > 1:
        message = "The runs are scored on different scales, so one threshold cannot apply to all."
        raise InvalidOptionError("threshold", message)
    for series in series_list:
        if reason := explain_missing_threshold(series, options):
            raise InvalidOptionError("threshold", reason)
