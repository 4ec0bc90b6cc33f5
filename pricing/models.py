"""Models and their dated prices. A price is never edited or deleted: links depend on it."""

import hashlib
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Any, Self
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import connection, models, transaction
from django.utils import timezone

from pricing.numbers import format_decimal
from pricing.tariff import LIMITS, RATE_KINDS, TIERS, Rates, Tariff

STALE_AFTER_DAYS = 60
RATE_DECIMAL_PLACES = 8
RATE_FIELDS = [f"{tier}_{kind}" for tier in TIERS for kind in RATE_KINDS]
# These names and their order are hashed into link pins: changing either breaks saved links.
TARIFF_FIELDS = [*RATE_FIELDS, *LIMITS]


def get_today() -> date:
    return timezone.now().date()


def is_check_overdue(checked_on: date, day: date) -> bool:
    """A price for a past `day` is judged by its age on that day."""
    return (min(day, get_today()) - checked_on).days >= STALE_AFTER_DAYS


class Revision(models.Model):
    """One row whose token changes with any model or price, and invalidates workers' caches.

    The token is random, because a restored backup would reuse a counter's values.
    """

    token = models.UUIDField()

    def __str__(self) -> str:
        return str(self.token)

    @staticmethod
    def get_token() -> object:
        with connection.cursor() as cursor:  # runs on each keystroke, where the ORM is too slow
            return cursor.execute("SELECT token FROM pricing_revision").fetchone()

    @classmethod
    def renew_token(cls) -> None:
        cls(pk=1, token=uuid4()).save()

    @classmethod
    def acquire_lock(cls) -> None:
        """Block other writers of the price list until this transaction ends."""
        cls.objects.select_for_update().first()


class RevisionTrackedQuerySet[Row: models.Model](models.QuerySet[Row]):
    @transaction.atomic
    def update(self, **changes: Any) -> int:
        Revision.renew_token()
        return super().update(**changes)


class RevisionTrackedModel(models.Model):
    """Part of the price list: every write renews the revision, and nothing is deleted."""

    class Meta:
        abstract = True
        default_permissions = ("add", "change", "view")

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        Revision.renew_token()
        super().save(*args, **options)


class PricedModel(RevisionTrackedModel):
    slug = models.CharField(
        max_length=160,
        unique=True,
        validators=[RegexValidator(r"^[a-z0-9][a-z0-9_.:/@~+-]*\Z", "Use lower case, no spaces.")],
        help_text="Its name in links, such as openai/gpt-5.5. It cannot be changed later.",
    )
    name = models.CharField(max_length=160)
    provider = models.CharField(max_length=60, help_text="Such as openai or anthropic.")
    pricing_page = models.URLField(blank=True, max_length=400)
    hidden = models.BooleanField(
        "retired", default=False, help_text="Hidden from lists and menus. Its links keep working."
    )
    genai_prices_id = models.CharField(
        "genai-prices id",
        max_length=160,
        blank=True,
        help_text="The model’s exact id in genai-prices. Leave it empty to skip it in imports.",
    )
    genai_prices_provider = models.CharField(
        "genai-prices provider",
        max_length=60,
        blank=True,
        help_text="The provider’s id in genai-prices. If empty, it is copied from Provider.",
    )
    off_peak = models.BooleanField(
        "off-peak rates",
        default=False,
        help_text="Where rates vary by the hour, import the lowest, not the highest.",
    )
    # The latest wins, so two admins cannot leave two defaults, or none.
    made_default_at = models.DateTimeField(null=True, editable=False)

    objects = RevisionTrackedQuerySet["PricedModel"].as_manager()

    class Meta(RevisionTrackedModel.Meta):
        verbose_name = "model"
        ordering = ["provider", "name", "id"]

    def __str__(self) -> str:
        return self.name

    @property
    def qualified_name(self) -> str:
        """Several providers can sell a model of the same name."""
        return f"{self.name} ({self.provider})"


class PriceQuerySet(RevisionTrackedQuerySet["Price"]):
    def filter_active(self) -> Self:
        """The prices that are not withdrawn: past, current and scheduled."""
        return self.filter(withdrawn_at=None)

    def filter_withdrawn(self) -> Self:
        return self.exclude(withdrawn_at=None)

    def filter_effective(self, day: date) -> Self:
        """Each model's active price with the latest start on or before `day`."""
        started = Price.objects.filter_active().filter(starts_on__lte=day)
        later = started.filter(model=models.OuterRef("model"))
        later = later.filter(starts_on__gt=models.OuterRef("starts_on"))
        return self.filter_active().filter(~models.Exists(later), starts_on__lte=day)


def _create_rate_field(
    label: str, required: bool = False
) -> models.DecimalField[Any, Decimal | None]:
    # SQLite keeps 15 digits of a decimal.
    return models.DecimalField(
        label,
        max_digits=15,
        decimal_places=RATE_DECIMAL_PLACES,
        null=not required,
        blank=not required,
    )


class Price(RevisionTrackedModel):
    model = models.ForeignKey(PricedModel, models.PROTECT, related_name="prices")
    starts_on = models.DateField(
        default=get_today, help_text="UTC. A future date schedules the price."
    )
    source = models.CharField(max_length=300, blank=True, help_text="Where you read it.")

    standard_input = _create_rate_field("input", required=True)
    standard_output = _create_rate_field("output", required=True)
    standard_cache_read = _create_rate_field("cache read")
    standard_cache_write = _create_rate_field("cache write")
    batch_input = _create_rate_field("batch input")
    batch_output = _create_rate_field("batch output")
    batch_cache_read = _create_rate_field("batch cache read")
    batch_cache_write = _create_rate_field("batch cache write")
    long_standard_input = _create_rate_field("long input")
    long_standard_output = _create_rate_field("long output")
    long_standard_cache_read = _create_rate_field("long cache read")
    long_standard_cache_write = _create_rate_field("long cache write")
    long_batch_input = _create_rate_field("long batch input")
    long_batch_output = _create_rate_field("long batch output")
    long_batch_cache_read = _create_rate_field("long batch cache read")
    long_batch_cache_write = _create_rate_field("long batch cache write")
    long_above = models.PositiveIntegerField("long above (tokens)", null=True, blank=True)
    min_cacheable_tokens = models.PositiveIntegerField(
        "shortest cached prompt", null=True, blank=True
    )
    context_window = models.PositiveIntegerField(null=True, blank=True)

    digest = models.CharField(max_length=16, db_index=True, editable=False)
    entered_at = models.DateTimeField(default=timezone.now, editable=False)
    entered_by = models.CharField(max_length=150, editable=False)
    # Only these change, and none of them affects a figure.
    checked_on = models.DateField(default=get_today, editable=False)
    withdrawn_at = models.DateTimeField(null=True, editable=False)
    withdrawn_by = models.CharField(max_length=150, blank=True, editable=False)
    # It stays set if this price is restored, so that the restoration can be undone.
    replaced_by = models.ForeignKey(
        "self", models.PROTECT, null=True, editable=False, related_name="replaced_prices"
    )

    objects = PriceQuerySet.as_manager()

    class Meta(RevisionTrackedModel.Meta):
        ordering = ["-starts_on", "-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["model", "starts_on"],
                condition=models.Q(withdrawn_at=None),
                name="one_listed_price_a_day",
            )
        ]

    def __str__(self) -> str:
        return f"{self.model.qualified_name} from {self.starts_on}"

    def save(self, *args: Any, **options: Any) -> None:
        if self.pk:
            raise ValueError("A price cannot be edited. Save its correction as a new one.")
        self.digest = compute_digest(self.model.slug, self.starts_on, vars(self))
        super().save(*args, **options)

    def clean(self) -> None:
        tiers = [tier for tier in TIERS[1:] if self._get_rates(tier)]
        required = {
            f"{tier}_{kind}": "A tier needs both its input and its output rate."
            for tier in tiers
            for kind in ("input", "output")
        }
        if "long_batch" in tiers:
            required["batch_input"] = "Long batch rates need the usual batch rates too."
        if self.long_above is not None or "long_batch" in tiers:
            required["long_standard_input"] = "Give the long-prompt rates, or clear the whole tier."
        if "long_standard" in tiers:
            required["long_above"] = "Give the prompt length above which long rates apply."
        errors = {name: text for name, text in required.items() if getattr(self, name) is None}
        if errors:
            raise ValidationError(errors)

    @cached_property
    def tariff(self) -> Tariff:
        fields = {tier: self._get_rates(tier) for tier in TIERS}
        return Tariff(**fields, **{name: getattr(self, name) for name in LIMITS})  # type: ignore[arg-type]

    def _get_rates(self, tier: str) -> Rates | None:
        rates = Rates(*(getattr(self, f"{tier}_{kind}") for kind in RATE_KINDS))
        return None if rates == Rates() else rates

    def get_tariff_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in TARIFF_FIELDS}

    def is_stale(self, day: date | None = None) -> bool:
        return is_check_overdue(self.checked_on, day or date.max)


class HistoryEntry(models.Model):
    """Who changed what. Unlike Django's LogEntry, it outlives the user's account."""

    model = models.ForeignKey(PricedModel, models.PROTECT, related_name="history_entries")
    starts_on = models.DateField(null=True)  # of the price concerned; null for the model itself
    created_at = models.DateTimeField(default=timezone.now)
    username = models.CharField(max_length=150)
    message = models.TextField()

    class Meta:
        default_permissions = ()
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return f"Price from {self.starts_on}: {self.message}" if self.starts_on else self.message


def compute_digest(slug: str, starts_on: date, values: dict[str, Any]) -> str:
    """Identify a price by its content, so no restored backup can reuse the id for other rates."""
    pairs = [
        f"{name}={format_decimal(Decimal(values[name]))}"
        for name in TARIFF_FIELDS
        if values.get(name) is not None
    ]
    return hashlib.sha256(" ".join([slug, str(starts_on), *pairs]).encode()).hexdigest()[:16]
