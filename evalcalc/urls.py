from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from evalcalc import errors


def show_health(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok", content_type="text/plain")


admin.site.site_header = admin.site.site_title = "evalcalc admin"
admin.site.index_title = "Prices, runs and people"

urlpatterns = [
    path("healthz", show_health, name="healthz"),
    path("too-large/", errors.show_too_large, name="too_large"),  # a proxy's error page for 413
    path("", include("calculator.urls")),
    path("admin/", admin.site.urls),
]

handler400 = errors.show_bad_request
handler403 = errors.show_forbidden
handler404 = errors.show_not_found
handler500 = errors.show_server_error
