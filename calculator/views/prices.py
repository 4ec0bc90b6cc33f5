from dataclasses import dataclass
from datetime import date

from django.core.paginator import Page, Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from calculator.analysis.prices import ModelPrices, load_model_prices, select_models
from calculator.forms.prices import PricesForm
from calculator.serializers.prices import encode_prices
from calculator.views.responses import is_json_request, render_html, render_json_errors
from pricing.lookup import get_price_list
from pricing.models import STALE_AFTER_DAYS, PricedModel, get_today

PAGE_SIZE = 50


@dataclass(frozen=True)
class PricesContext:
    form: PricesForm
    day: date
    page: Page[PricedModel]
    rows: list[ModelPrices]
    stale_after_days: int = STALE_AFTER_DAYS


@require_safe
def show_prices(request: HttpRequest) -> HttpResponse:
    form, price_list = PricesForm(request.GET), get_price_list()
    day = form.cleaned_data.get("on") or get_today()
    models = [] if form.errors else select_models(price_list, form.cleaned_data["q"], day)
    if is_json_request(request):
        if form.errors:
            return render_json_errors(form)
        content = encode_prices(price_list, models, day, form.build_link(on=day))
        return HttpResponse(content, content_type="application/json")
    page = Paginator(models, PAGE_SIZE).get_page(request.GET.get("page"))
    context = PricesContext(form, day, page, load_model_prices(list(page), day))
    return render_html("pricing/prices", vars(context))
