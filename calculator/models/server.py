"""Server-wide state, in tables of one row."""

from django.db import models

from calculator.models.runs import Run
from calculator.readers import LimitExceededError

MEBIBYTE = 2**20


class Storage(models.Model):
    cap = models.PositiveIntegerField(
        "cap in MiB", default=2048, help_text="Uploads are refused once saved runs fill this."
    )

    class Meta:
        verbose_name = verbose_name_plural = "storage cap"
        default_permissions = ("change", "view")

    def __str__(self) -> str:
        return f"{self.cap:,} MiB"

    @classmethod
    def get_current(cls) -> Storage:
        return cls.objects.get_or_create(pk=1)[0]

    @staticmethod
    def get_used_bytes() -> int:
        return Run.objects.aggregate(bytes=models.Sum("size"))["bytes"] or 0

    @classmethod
    def check_quota(cls, added_bytes: int) -> None:
        """Lock the row until the transaction ends, so that two uploads cannot both pass."""
        storage = cls.objects.select_for_update().get_or_create(pk=1)[0]
        if cls.get_used_bytes() + added_bytes > storage.cap * MEBIBYTE:
            raise LimitExceededError(
                f"Saved runs have reached this server’s storage cap of {storage}. "
                "Delete some of yours, or ask an admin to raise the cap."
            )


class SharedKey(models.Model):
    """Servers on one PostgreSQL database sign with one key, so they share logins."""

    key = models.CharField(max_length=100)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return "shared key"

    @classmethod
    def get_or_create_key(cls, default_key: str) -> str:
        return cls.objects.get_or_create(pk=1, defaults={"key": default_key})[0].key
