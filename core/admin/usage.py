"""Delete pages that name, and link to, whatever still uses a row."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from core.admin.base import AppScopedAdmin, as_link
from core.usage import InUse, check_unused

MAX_USES_SHOWN = 50


class UsedRowsAdmin(AppScopedAdmin):
    """Its delete pages have no button while a row is in use."""

    def describe_deleted(self, row: Any) -> str:
        return str(row)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, ...]:
        # Django would list each row that goes with it, such as a million subscribers.
        counts = {self.opts.verbose_name_plural: len(objs)}
        return [self.describe_deleted(row) for row in objs], counts, set(), list(_uses_of(objs))


def link_to_row(row: Any) -> str:
    """Such as "Broadcast: Spring sale (Scheduled)"."""
    meta = row._meta
    url = reverse(f"admin:{meta.app_label}_{meta.model_name}_change", args=[row.pk])
    link = as_link(url, getattr(row, "name", "") or row)
    if hasattr(row, "get_status_display"):
        link = format_html("{} ({})", link, row.get_status_display())
    return format_html("{}: {}", capfirst(meta.verbose_name), link)


def _uses_of(rows: Sequence[Any]) -> Iterator[str]:
    for row in rows:
        try:
            check_unused(row)
        except InUse as error:
            for use in error.uses[:MAX_USES_SHOWN]:
                link = link_to_row(use.row)
                yield format_html("{} → {}", row, link) if len(rows) > 1 else link
            if more := len(error.uses[MAX_USES_SHOWN:]):
                yield _("%(count)s more") % {"count": more}
