"""The storage cap, how much of it is used, and returning deleted runs' space to the disk."""

from itertools import accumulate, groupby
from typing import Any

from django.contrib import admin
from django.db import connection
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from calculator.models import ItemSet, Run, Series, Storage

# SQLite blocks other writers during a transaction, and needs this much free disk for its journal.
DELETE_BATCH_BYTES = 4 * 2**20
# VACUUM FULL rewrites and locks the remaining runs, which a small deletion does not justify.
MIN_RECLAIMED_FRACTION = 0.1


@admin.register(Storage)
class StorageAdmin(admin.ModelAdmin[Storage]):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Storage | None = None) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("admin:calculator_storage_change", Storage.get_current().pk)

    def response_post_save_change(self, request: HttpRequest, obj: Storage) -> Any:
        return redirect("admin:index")


def delete_runs(runs: QuerySet[Run]) -> None:
    sizes = dict(runs.values_list("pk", "size"))
    offsets = dict(zip(sizes, accumulate(sizes.values()), strict=True))
    for _, batch in groupby(sizes, lambda pk: offsets[pk] // DELETE_BATCH_BYTES):
        Run.objects.filter(pk__in=list(batch)).delete()


def reclaim_disk_space(deleted_bytes: int) -> None:
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":  # auto_vacuum shrinks the file at a checkpoint
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        elif deleted_bytes >= MIN_RECLAIMED_FRACTION * Storage.get_used_bytes():
            tables = ", ".join(model._meta.db_table for model in (Run, ItemSet, Series))
            cursor.execute("SET lock_timeout = '3s'")  # readers queue behind a waiting VACUUM FULL
            try:
                cursor.execute(f"VACUUM FULL {tables}")
            finally:
                cursor.execute("RESET lock_timeout")
