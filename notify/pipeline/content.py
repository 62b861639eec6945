"""The snapshots of one notification: one for literal content, or one per locale of a template."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Protocol

from core.content import Content, Overrides, fields_for
from core.db.search_terms import snapshot_terms
from core.errors import Invalid
from core.models import App
from core.models.rows import SnapshotRow, TenantRow
from core.rendering import find_failures
from core.rendering.literal_markdown import check_markdown
from core.rendering.mail import with_stored_layout
from core.rendering.render import NEEDS_TITLE
from core.rendering.sources import sources_in
from core.rendering.values import snapshot_reads
from core.validation.links import check_links
from core.vocabulary import Channel
from notify.branding.layouts import NOT_CHOSEN, apply_layout, check_choice
from notify.pipeline.inline_template import inline_template
from notify.templates.active import active_template, layout_source
from notify.tenants.first_use import check_usable
from notify.tenants.selectors import tenant_of

Values = Mapping[str, Any] | None

# The content of a send that has only a payload. Empty content would read as erased.
NO_TEXT = {"format": "text"}


class Workflow(Protocol):
    """What the pipeline needs of a workflow, whose package lies above it."""

    @property
    def code(self) -> str: ...

    def check_data(self, app: App, data: Mapping[str, Any]) -> None: ...


class NotificationContent:
    def __init__(
        self,
        app: App,
        content: Content | None = None,
        template: str | None = None,
        data: Mapping[str, Any] | None = None,
        overrides: Overrides | None = None,
        *,
        workflow: Workflow | None = None,
        variant: str = "",
        searchable: bool = True,
        payload_only: bool = False,
        layout: str | None = NOT_CHOSEN,
        locale: str | None = None,
        tenant: str | None = None,
        personalize: bool = False,
    ) -> None:
        self.template = active_template(app, template) if template else None
        self.workflow = workflow
        self.snapshots: dict[str, SnapshotRow] = {}
        self._app = app
        self._content = content.given() if content else {}
        self._payload_only = payload_only
        if payload_only:
            self._content = dict(NO_TEXT)
        self._data = data or {}
        self._overrides = overrides.given() if overrides else {}
        self._variant = variant
        self._searchable = searchable
        self._layout, self._locale = layout, locale
        self._sender: Mapping[str, Any] | None = None
        self._tenant: TenantRow | None = None
        self.set_tenant(tenant)
        check_choice(app, layout, layout_source)
        if personalize and sources_in(self._content):
            self.template = inline_template(app, self._content)
        else:
            check_links(app, self._content)
            check_markdown(app, self._content)
        for channel, override in self._overrides.items():
            check_links(app, override or {}, f"overrides.{channel}")

    def snapshot_for(self, locale: str | None) -> SnapshotRow:
        """Unsaved until `storage.store` is given it."""
        locale = self.template.pick_locale(locale) if self.template else ""
        if locale not in self.snapshots:
            if self.template:
                snapshot = self.template.snapshot(locale, self._data, self._overrides)
            elif self.workflow:  # Its steps bring the content.
                snapshot = SnapshotRow(is_template=True, data=dict(self._data))
            else:
                snapshot = SnapshotRow(content=self._content, data=dict(self._data))
            if not self.workflow:
                apply_layout(
                    self._app,
                    snapshot,
                    layout_source,
                    of_send=self._layout,
                    of_template=self.template.layout_code if self.template else NOT_CHOSEN,
                    send_locale=self._locale,
                    tenant=self._tenant,
                )
            snapshot.variant = self._variant
            self._add_sender(snapshot)
            self._index(snapshot)
            self.snapshots[locale] = snapshot
        return self.snapshots[locale]

    def set_tenant(self, external_id: str | None) -> None:
        """Call before any snapshot is made. Raises for a tenant that nothing can be sent in."""
        if self._tenant is None and (tenant := tenant_of(self._app, external_id)):
            check_usable(self._app.pk, tenant)
            self._tenant = tenant

    def set_sender(self, sender: Mapping[str, Any] | None) -> None:
        """For the snapshots that it has made, and those to come."""
        self._sender = sender
        for snapshot in self.snapshots.values():
            if self._add_sender(snapshot):
                self._index(snapshot)

    def _add_sender(self, snapshot: SnapshotRow) -> bool:
        """It is personal data, and so stored only where a template reads it."""
        if not self._sender or "sender" in snapshot.data:
            return False
        if is_read := "sender" in snapshot_reads(snapshot):
            snapshot.app_settings = snapshot.app_settings | {"sender": dict(self._sender)}
        return is_read

    def _index(self, snapshot: SnapshotRow) -> None:
        snapshot.search = (self._searchable and snapshot_terms(snapshot)) or None

    def check_data(self, own_data: Mapping[str, Any] | None = None) -> None:
        if self.template:
            self.template.check_data({**self._data, **own_data} if own_data else self._data)
        elif self.workflow:
            self.workflow.check_data(self._app, {**self._data, **(own_data or {})})

    def check_shown(self, uses: Iterable[tuple[SnapshotRow, Values, Collection[str]]]) -> None:
        """Render for each channel now, so that the caller hears of a mistake and no one else."""
        if not self.template:
            uses = list(uses)
            shown_on = {c for *_, channels in uses for c in channels}
            if self._payload_only:
                shown_on.discard(Channel.WEBHOOK)
            check_literal(self._content, shown_on)
            uses = [use for use in uses if use[0].layout]
        values_by_use = defaultdict(list)
        for snapshot, values, channels in uses:
            for channel in channels:
                values_by_use[snapshot.locale, channel].append(values)
        for (locale, channel), all_values in values_by_use.items():
            source = with_stored_layout(self.snapshots[locale], channel)
            for failure in find_failures(source, channel, all_values):
                if failure:
                    raise failure.as_error()


def check_literal(content: Mapping[str, Any], channels: Iterable[str]) -> None:
    """Raise unless each of these channels has something to show."""
    for channel in sorted(channels):
        fields = fields_for(channel, content)
        if (fields.get("title") or "").strip():
            continue
        if channel in NEEDS_TITLE:
            who = "The inbox" if channel == Channel.IN_APP else f"The {channel} channel"
            raise Invalid.field("content.title", f"{who} needs a title.")
        has_body = (fields.get("body") or "").strip()
        if not (has_body or fields.get("card") or fields.get("provider_template")):
            raise Invalid.field("content.body", f"The {channel} channel needs a title or a body.")
