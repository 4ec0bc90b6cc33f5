"""Saved runs: ids, scores and token totals, never prompts or completions.

Blobs are loaded on each call and never kept on an instance, because a request's forms and template
contexts hold instances in reference cycles.
"""

from functools import cached_property
from typing import Any

import numpy as np
from django.db import connection, models
from django.urls import reverse
from django.utils.crypto import get_random_string
from numpy.typing import NDArray
lazy import pyarrow as pa

from calculator.models import encoding
from calculator.series import Grouping, ItemUsage, Samples, SeriesMetadata


def generate_token() -> str:
    return get_random_string(24)


class BlobDeferringManager(models.Manager[Any]):
    """Keeps lists and cascading deletes from loading blobs."""

    def get_queryset(self) -> models.QuerySet[Any]:
        blob_fields = [f for f in self.model._meta.fields if isinstance(f, models.BinaryField)]
        return super().get_queryset().defer(*(field.name for field in blob_fields))


class Run(models.Model):
    id = models.CharField(primary_key=True, max_length=24, default=generate_token, editable=False)
    name = models.CharField(max_length=200)
    uploaded_at = models.DateTimeField(auto_now_add=True, db_index=True)
    is_listed = models.BooleanField("listed for the team", default=False)
    notes = models.JSONField(default=list, editable=False)
    files = models.JSONField(default=list, editable=False)  # [{name, format, series}]
    size = models.BigIntegerField("size in bytes", editable=False)
    browser = models.CharField(max_length=24, db_index=True, editable=False)
    manage_key = models.CharField(max_length=24, default=generate_token, editable=False)

    class Meta:
        ordering = ["-uploaded_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    @property
    def manage_link(self) -> str:
        return reverse("manage", args=[self.id], query={"key": self.manage_key})

    @cached_property
    def all_series(self) -> list[Series]:
        return list(self.series.all())

    @property
    def series_names(self) -> list[str]:
        return [series.name for series in self.all_series]


class ItemSet(models.Model):
    """The ids and labels that one or more series of a run share."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64)  # of the ids, in order
    ids = models.BinaryField()
    labels = models.BinaryField()

    objects = BlobDeferringManager()

    class Meta:
        default_permissions = ()
        base_manager_name = "objects"

    def __str__(self) -> str:
        return self.digest


class Series(models.Model):
    """One system under one scorer. Its samples are a blob, since rows would load too slowly."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="series", db_index=False)
    item_set = models.ForeignKey(ItemSet, models.DO_NOTHING, related_name="+")
    name = models.CharField(max_length=200)
    format_version = models.PositiveSmallIntegerField()
    model = models.TextField()
    scorer = models.TextField()
    task = models.TextField()
    item_count = models.IntegerField()
    sample_count = models.BigIntegerField()
    error_count = models.BigIntegerField()
    row_count = models.BigIntegerField()  # of `samples`, which sets the work of scoring it
    score = models.FloatField()  # the mean score, which is pass@1 without partial credit
    cost = models.FloatField(null=True)  # for lists; `metadata` has the exact figure
    details = models.JSONField()
    samples = models.BinaryField()
    item_usage = models.BinaryField()

    objects = BlobDeferringManager()

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "series"
        base_manager_name = "objects"
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="unique_series_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.run_id], query={"series": self.name})

    @property
    def title(self) -> str:
        return f"{self.run.name}, {self.name}" if len(self.run.all_series) > 1 else self.run.name

    @cached_property
    def metadata(self) -> SeriesMetadata:
        return encoding.decode_details(
            self.details, task=self.task, model=self.model, scorer=self.scorer
        )

    @property
    def grouping_names(self) -> list[str]:
        return list(self.details["groupings"])

    @property
    def has_partial_credit(self) -> bool:
        """Whether some stored score lies strictly inside the scale."""
        return self.metadata.partial_count > 0 and self.metadata.has_scores

    @property
    def is_graded(self) -> bool:
        """Whether it has a mean score that does not just repeat pass@1."""
        return self.has_partial_credit or self.metadata.scores_are_means

    @property
    def has_answers(self) -> bool:
        return bool(self.details["has_answers"])

    def load_samples(self) -> Samples:
        return encoding.decode_samples(_load_field(Series, self.pk, "samples"))

    def load_item_usage(self) -> ItemUsage:
        return encoding.decode_item_usage(_load_field(Series, self.pk, "item_usage"), "model")

    def load_digest(self) -> str:
        return str(_load_field(ItemSet, self.item_set_id, "digest"))

    def load_ids(self) -> pa.StringArray:
        return encoding.decode_ids(_load_field(ItemSet, self.item_set_id, "ids"))

    def load_grouping(self, name: str) -> Grouping:
        labels = _load_field(ItemSet, self.item_set_id, "labels")
        return encoding.decode_grouping(labels, self.grouping_names.index(name))

    def load_content_hashes(self) -> NDArray[np.uint64] | None:
        return encoding.decode_content_hashes(_load_field(ItemSet, self.item_set_id, "labels"))


def _load_field(model: type[Series | ItemSet], pk: int, name: str) -> Any:
    """In SQL: a ranking loads hundreds, and the ORM takes ten times as long as the database."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {name} FROM {model._meta.db_table} WHERE id = %s", [pk])
        if row := cursor.fetchone():
            return row[0]
    raise model.DoesNotExist(f"{model.__name__} {pk} was deleted")
