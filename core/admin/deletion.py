"""What the page before a deletion says. Django's own lists every related row, internal ones too."""

from collections.abc import Sequence
from typing import Any

from django.contrib import admin
from django.utils.text import capfirst
from django.utils.translation import gettext as _

TEMPLATE = "admin/confirm_deletion.html"
MAX_NAMED_ROWS = 20


def summary(options: Any, rows: Sequence[Any], context: dict[str, Any]) -> dict[str, Any]:
    """`context` is that of Django's page, for one row or for those selected in a list."""
    # Each row's line may be followed by a list of its related rows, which are only counted.
    listed = context.get("deleted_objects") or context.get("deletable_objects", [[]])[0]
    lines = [line for line in listed if not isinstance(line, list)]
    if more := len(lines[MAX_NAMED_ROWS:]):
        lines[MAX_NAMED_ROWS:] = [_("%(count)s more") % {"count": more}]
    named = _named_models() - {str(options.verbose_name_plural)}
    counts = dict(context["model_count"]).items()
    lines += [f"{capfirst(name)}: {count:,}" for name, count in counts if str(name) in named]

    what = f"“{rows[0]}”" if len(rows) == 1 else f"{len(rows):,} {options.verbose_name_plural}"
    is_refused = bool(context["protected"] or context["perms_lacking"])
    title = _("%(what)s cannot be deleted") if is_refused else _("Delete %(what)s?")
    return {"title": title % {"what": what}, "lines": lines, "is_refused": is_refused}


def _named_models() -> set[str]:
    """A model with no page is bookkeeping, of which an operator has never heard."""
    pages = admin.site._registry
    models = [*pages, *(inline.model for page in pages.values() for inline in page.inlines)]
    return {str(model._meta.verbose_name_plural) for model in models}
