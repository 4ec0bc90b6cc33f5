import shutil
from typing import Any

from django import template
from django.conf import settings

from calculator.models import Storage
from calculator.presentation.formatting import format_size
from calculator.readers.limits import MAX_UNPACKED_BYTES, MIB

WARNING_FRACTION = 0.8

register = template.Library()


@register.inclusion_tag("admin/calculator/_storage.html", takes_context=True)
def show_storage_usage(context: template.Context) -> dict[str, Any]:
    used_bytes, cap_bytes = Storage.get_used_bytes(), Storage.get_current().cap * MIB
    free_bytes = shutil.disk_usage(settings.DATA_DIR).free
    return {
        "perms": context["perms"],
        "used_bytes": used_bytes,
        "used_size": format_size(used_bytes),
        "cap_bytes": cap_bytes,
        "cap_size": format_size(cap_bytes),
        "is_near_cap": used_bytes >= WARNING_FRACTION * cap_bytes,
        "free_size": format_size(free_bytes),
        "is_disk_low": free_bytes < MAX_UNPACKED_BYTES,  # the largest upload could not be spooled
    }
