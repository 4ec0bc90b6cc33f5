"""The page that previews and accepts prices from genai-prices."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from pricing.admin.common import add_recent_action, get_draft, render_admin_page, report_count
lazy from pricing import importing  # loads genai-prices, which is large

IMPORT_PERMISSIONS = ["pricing.add_price", "pricing.add_pricedmodel"]
MAX_SEARCH_RESULTS = 50


def show_import(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perms(IMPORT_PERMISSIONS):
        raise PermissionDenied
    if request.method == "POST":
        return _submit_import(request)
    params = get_draft(request) or request.GET
    query, selected_slugs = params.get("q", "").strip(), params.getlist("accept")
    updates = importing.propose_updates()
    if not selected_slugs and "has_selection" not in params:
        selected_slugs = [
            each.model.slug for each in updates if not each.warnings and not each.model.hidden
        ]
    matches = importing.search_unlisted_slugs(query) if query else []
    shown_slugs = matches[:MAX_SEARCH_RESULTS]
    return render_admin_page(
        request,
        "import",
        "Import from genai-prices",
        data_age=importing.describe_data_age(),
        updates=updates,
        additions=importing.propose_additions([*shown_slugs, *selected_slugs]),
        selected_slugs=selected_slugs,
        query=query,
        match_count=len(matches),
        shown_count=len(shown_slugs),
    )


def _submit_import(request: HttpRequest) -> HttpResponse:
    """The page is one form, so that searching keeps the selection."""
    slugs = request.POST.getlist("accept")
    params = {"q": request.POST.get("q", ""), "accept": slugs, "has_selection": 1}
    page_url = reverse("admin:import_prices", query=params)
    if "search" in request.POST:
        return redirect(f"{page_url}#add")
    imported = importing.import_prices(slugs, request.user.get_username())
    for proposal in imported:
        add_recent_action(request, proposal.model, "Imported.")
    reason = "the selected prices are already on the list" if slugs else "no price was selected"
    report_count(request, len(imported), "Prices imported", reason)
    return redirect("admin:pricing_pricedmodel_changelist" if slugs else page_url)
