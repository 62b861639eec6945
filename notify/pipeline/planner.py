"""Plans a send: fills in the type, section and channels that it leaves open. Writes nothing."""

from collections.abc import Callable

from channels.accounts.tenants import require_account
from core import tracing
from core.models import App, Recipient
from core.models.rows import NotificationRow, RecipientRow
from core.validation.links import check_links
from inbox.models import DEFAULT_SECTION
from notify.pipeline.content import NotificationContent, Workflow
from notify.pipeline.requests import Sendable, Sender
from notify.pipeline.routing import Plan
from notify.preferences.types import BROADCAST_TYPE, DEFAULT_TYPE, type_for_send


def content_for(
    app: App, request: Sendable, find_workflow: Callable[[App, str], Workflow], variant: str = ""
) -> NotificationContent:
    """Raises for a request that cannot be sent."""
    request.check()
    return NotificationContent(
        app,
        request.content,
        request.template,
        request.data,
        request.overrides,
        workflow=find_workflow(app, request.workflow) if request.workflow else None,
        variant=variant,
        searchable=not (request.sensitive or request.workflow),
        payload_only=request.is_payload_only,
        layout=request.layout,
        locale=request.locale,
        tenant=request.tenant,
        personalize=request.is_personalized,
    )


def shown_sender(
    external_id: str, stored: Recipient | RecipientRow | None
) -> dict[str, str | None]:
    """A sender who is given by id, as the notification stores them."""
    stored = stored or RecipientRow()
    return {"id": external_id, "name": stored.name or None, "avatar_url": stored.avatar_url or None}


def plan_for(
    app: App, request: Sendable, content: NotificationContent, *, of_broadcast: bool = False
) -> Plan:
    content.set_tenant(request.tenant)
    template = content.template
    default_type = BROADCAST_TYPE if of_broadcast else DEFAULT_TYPE
    kind = type_for_send(app, request.type or (template and template.type) or default_type)
    has_inbox = request.inbox and not (request.sensitive or request.is_payload_only)
    section = request.section or (template and template.section) or kind.section
    if section or has_inbox:
        app.check_section(section or DEFAULT_SECTION)
    usual = (template and template.channels) or kind.channels or app.default_channels
    channels = list(dict.fromkeys(map(str, request.channels or usual)))
    sender = request.sender
    if isinstance(sender, Sender) and sender.avatar_url:
        check_links(app, {"avatar_url": sender.avatar_url}, "sender")
    notification = NotificationRow(
        app_id=app.id,
        type=kind.code,
        tenant=request.tenant or "",
        section=section or DEFAULT_SECTION,
        priority=request.priority,
        durability=request.durability,
        channels=channels,
        mandatory=request.mandatory or kind.mandatory,
        sensitive=request.sensitive,
        tracking=(request.tracking and request.tracking.chosen()) or None,
        has_attachments=bool(request.attachments),
        template=template.code if template else "",
        template_version=template.version if template and template.code else None,
        group=request.group or "",
        sender_id=(sender.id if isinstance(sender, Sender) else sender) or "",
        sender=sender.model_dump() if isinstance(sender, Sender) else None,
        related_type=request.related.type if request.related else "",
        related_id=request.related.id if request.related else "",
        session_id=request.session_id or "",
        producer=request.producer,
        event_id=request.event_id or "",
        event_type=request.event_type or "",
        metadata=request.metadata or {},
        payload=request.payload,
        traceparent=tracing.traceparent.get(),
        send_at=request.send_at,
        expires_at=request.expires_at,
    )
    if content.workflow:  # Each of its steps has channels of its own.
        notification.workflow, notification.channels = content.workflow.code, []
        return Plan(app, notification, inbox=False, accounts=_named_accounts(app, request))
    optional = [] if request.channels else [c for c in kind.optional_channels if c not in channels]
    return Plan(app, notification, has_inbox, optional, _named_accounts(app, request))


def _named_accounts(app: App, request: Sendable) -> dict[str, str]:
    for channel, code in request.account.items():
        require_account(app, code, request.tenant or "", f"account.{channel}", channel)
    return {str(channel): code for channel, code in request.account.items()}
