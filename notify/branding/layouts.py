"""Chooses a snapshot's email layout when a send is accepted, and adds its brand and tenant."""

from collections.abc import Callable
from typing import Any

from core.errors import Invalid
from core.models import App
from core.models.app import BUILT_IN_LAYOUT
from core.models.rows import SnapshotRow, TenantRow
from core.rendering.mail.block_marks import has_blocks, is_blocks
from core.rendering.mail.stored_layout import email_fields
from core.rendering.values import snapshot_reads
from core.rendering.variables import keep_read
from notify.branding.brands import brand_of

NOT_CHOSEN = ""  # None is a choice: no layout.

# Gives the source of the app's own layout of a code, or None. Those are stored a tier above.
FindLayout = Callable[[App, str], str | None]


def check_choice(app: App, code: str | None, find: FindLayout) -> None:
    if code and code != BUILT_IN_LAYOUT and find(app, code) is None:
        raise Invalid.field("layout", f"No such layout: {code!r}.")


def apply_layout(
    app: App,
    snapshot: SnapshotRow,
    find: FindLayout,
    *,
    of_send: str | None = NOT_CHOSEN,
    of_template: str = NOT_CHOSEN,
    send_locale: str | None = None,
    tenant: TenantRow | None = None,
) -> None:
    """The send's choice comes first, then the template's, then the app's, unless it has HTML."""
    settings: dict[str, Any] = dict(snapshot.app_settings)
    fields, code = email_fields(snapshot), of_send
    html = fields.get("html")
    if of_send == NOT_CHOSEN:
        code = of_template or (None if html and not is_blocks(html) else app.layout)
    else:
        settings["send_layout"] = of_send  # For an edit.
    source = find(app, code) if code else None
    snapshot.layout, snapshot.reads = source or "", None
    if (source is None and code == BUILT_IN_LAYOUT) or is_blocks(source):
        settings["built_in_layout"] = True
    if send_locale:
        settings["send_locale"] = send_locale
    if source and not snapshot.is_template:
        settings |= {"timezone": app.timezone, "actions": app.actions, "locale": app.locale}
    is_read = snapshot.is_template and "brand" in snapshot_reads(snapshot)
    if code or is_read or has_blocks(html) or fields.get("format") == "markdown":
        settings["brand"] = brand_of(app, tenant)
    if tenant and "tenant" in (reads := snapshot_reads(snapshot)):
        settings |= keep_read({"tenant": tenant.variable}, reads)
    if not snapshot.is_template:  # Only a layout of the app's own reads such a send's data.
        snapshot.data = keep_read(snapshot.data, snapshot_reads(snapshot)) if source else {}
    snapshot.app_settings = settings
