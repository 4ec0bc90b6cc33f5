from django.contrib import admin

from pricing.admin.models import PricedModelAdmin
from pricing.admin.prices import PriceAdmin
from pricing.models import Price, PricedModel

admin.site.enable_nav_sidebar = False  # the price list needs the width
admin.site.register(PricedModel, PricedModelAdmin)
admin.site.register(Price, PriceAdmin)
