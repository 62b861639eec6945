"""Renders a template as a send would, and sends nothing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from django.conf import settings

from channels.capture.contents import content_as_sent
from core.content import ChannelContent
from core.db.lookups import find
from core.models import App, Recipient
from core.models.rows import SnapshotRow, TenantRow
from core.rendering import RenderFailure, freeze_values, render
from core.rendering.mail import Reader, render_mail
from core.vocabulary import Channel
from notify.branding.layouts import NOT_CHOSEN, FindLayout, apply_layout
from notify.preferences.models import NotificationType
from notify.templates.actions import compiled_version, get_template
from notify.templates.active import ActiveTemplate, layout_source
from notify.templates.schemas import RenderedOut, RenderIn, SampleRecipient
from notify.tenants.selectors import tenant_of

SAMPLE_SENDER = {"id": "sender", "name": "Sender", "avatar_url": None}


class SendOptions(NamedTuple):
    """What a send would add to the template."""

    layout: str | None = NOT_CHOSEN
    sender: Mapping[str, Any] | None = SAMPLE_SENDER
    has_link: bool = True
    is_broadcast: bool = False
    tenant: TenantRow | None = None  # Stands in where the request names none.
    find_layout: FindLayout = layout_source  # An editor shows one that is not saved.


_USUAL = SendOptions()


def render_template(app: App, code: str, request: RenderIn) -> RenderedOut:
    version = compiled_version(get_template(app, code), request.version)
    return preview(app, ActiveTemplate.of(app, code, version), request)


def preview(
    app: App, template: ActiveTemplate, request: RenderIn, options: SendOptions = _USUAL
) -> RenderedOut:
    template.check_data(request.data)
    recipient = _recipient(app, request.recipient)
    locale = template.pick_locale(request.locale or recipient.locale)
    snapshot = template.snapshot(locale, request.data)
    apply_layout(
        app,
        snapshot,
        options.find_layout,
        of_send=options.layout,
        of_template=template.layout_code,
        send_locale=request.locale,
        tenant=tenant_of(app, request.tenant) or options.tenant,
    )
    if options.sender:
        snapshot.app_settings["sender"] = options.sender
    values = freeze_values(snapshot, recipient, None, locale=request.locale) or {}
    mandatory = NotificationType.objects.filter(app=app, code=template.type, mandatory=True)
    link = values["unsubscribe_url"] = (
        _sample_link() if options.has_link and not mandatory.exists() else ""
    )
    mail = None
    if request.channel in (Channel.EMAIL, None):
        reader = Reader(values, link, recipient.locale)
        mail = render_mail(snapshot, reader, app.locale, is_broadcast=options.is_broadcast)

    def shown(channel: str | None) -> ChannelContent:
        if mail and channel == Channel.EMAIL:
            return _unless_failed(mail)
        return _rendered(snapshot, channel, values)

    fields = shown(request.channel).model_dump(exclude_defaults=True)
    overrides = snapshot.content.get("overrides") or {}
    if overrides and request.channel is None:
        fields["overrides"] = {
            channel: shown(channel).model_dump(include=set(override))
            for channel, override in overrides.items()
            if override
        }
    if isinstance(mail, ChannelContent) and mail.html and mail.html != fields.get("html"):
        fields.get("overrides", {}).get(Channel.EMAIL, fields)["html"] = mail.html
    return RenderedOut(**fields, locale=locale, version=template.version)


def with_broadcast_email(
    app: App, template: ActiveTemplate, request: RenderIn, options: SendOptions, shown: RenderedOut
) -> RenderedOut:
    """Adds a broadcast's mail under `overrides.email`, since no other channel has its footer."""
    request = request.model_copy(update={"channel": Channel.EMAIL})
    email = preview(app, template, request, options._replace(is_broadcast=True))
    overrides = dict(getattr(shown, "overrides", None) or {})
    own = email.model_dump(include={"body", "html"}, exclude_none=True)
    overrides[Channel.EMAIL] = overrides.get(Channel.EMAIL, {}) | own
    return shown.model_copy(update={"overrides": overrides})


def _sample_link() -> str:
    """A real link would let whoever sees the preview unsubscribe that person."""
    return f"{settings.NOTIFY.public_url}/#unsubscribe"


def _rendered(snapshot: SnapshotRow, channel: str | None, values: dict[str, Any]) -> ChannelContent:
    [content] = render(snapshot, channel, [values])
    return content_as_sent(channel, _unless_failed(content))[0]


def _unless_failed(content: ChannelContent | RenderFailure) -> ChannelContent:
    if isinstance(content, RenderFailure):
        raise content.as_error()
    return content


def _recipient(app: App, given: SampleRecipient | str | None) -> Recipient:
    stored = Recipient.objects.filter(app=app)
    if isinstance(given, str):
        return find(stored, external_id=given)
    fields = given.model_dump(exclude_none=True) if given else {}
    external_id = fields.pop("id", "")
    recipient = stored.filter(external_id=external_id).first() or Recipient(external_id=external_id)
    fields["attributes"] = recipient.attributes | fields.get("attributes", {})
    for name, value in fields.items():
        setattr(recipient, name, value)
    return recipient
