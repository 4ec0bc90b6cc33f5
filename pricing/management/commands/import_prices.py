from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from pricing import importing
from pricing.models import PricedModel


class Command(BaseCommand):
    help = "Add prices from the installed genai-prices package. Needs no network."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "models",
            nargs="*",
            help="slugs to update, or an exact provider/id to add; by default every listed model",
        )
        parser.add_argument("--dry-run", action="store_true", help="show the changes and stop")

    def handle(self, models: list[str], dry_run: bool, **options: Any) -> None:
        listed_slugs = set(PricedModel.objects.values_list("slug", flat=True))
        slugs = {slug.lower() for slug in models} or listed_slugs
        proposals = importing.select_proposals(slugs)
        if unknown := slugs - listed_slugs - {proposal.model.slug for proposal in proposals}:
            raise CommandError(f"No model to update or add is called {', '.join(sorted(unknown))}.")
        self.stdout.write(importing.describe_data_age())
        for proposal in proposals:
            outcome = proposal.description if proposal.new else f"skipped: {proposal.skip_reason}"
            self.stdout.write(f"{proposal.model.slug}: {outcome}")
            for warning in proposal.warnings:
                self.stdout.write(f"  Warning: {warning}")
        if dry_run:
            self.stdout.write("Dry run: nothing was changed.")
        else:
            imported = importing.import_prices(slugs, username="import_prices")
            self.stdout.write(f"Prices added: {len(imported)}.")
