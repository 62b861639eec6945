"""What calls take and give: plain dictionaries, with the API's own field names."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, NotRequired, Required, TypedDict
from uuid import UUID

Json = Mapping[str, Any]
Id = str | int | UUID
Time = datetime | str
Channel = Literal["in_app", "email", "sms", "wechat", "push", "chat", "webhook"]
Priority = Literal["low", "normal", "high", "urgent"]


class ProviderTemplate(TypedDict, total=False):
    """The `provider_template` of an `sms` or a `wechat` override."""

    id: Required[str]
    params: Mapping[str, str | int | float]


class MiniProgram(TypedDict, total=False):
    appid: Required[str]
    pagepath: str


class WechatOverride(TypedDict, total=False):
    """For `overrides["wechat"]`."""

    provider_template: ProviderTemplate
    url: str
    miniprogram: MiniProgram  # What an Official Account's message opens.
    page: str  # What a Mini Program's own message opens.


class Content(TypedDict, total=False):
    title: str
    summary: str
    body: str
    format: Literal["text", "markdown"]
    html: str
    icon_url: str
    image_url: str
    action: Json
    card: Json
    overrides: Mapping[Channel, Json]


class Attachment(TypedDict, total=False):
    filename: Required[str]
    data: Required[bytes | str]  # Text is taken to be base64 already.
    content_type: str
    content_id: str


class RecipientFields(TypedDict, total=False):
    """A field that is left out is kept, and None clears it."""

    name: str | None
    email: str | None
    phone: str | None
    avatar_url: str | None
    locale: str | None
    timezone: str | None
    country: str | None
    region: str | None
    active: bool
    attributes: Json | None
    addresses: Sequence[Json] | None
    preferences: Json | None
    topics: Sequence[str] | None


class Person(RecipientFields, total=False):
    """With an `id`, a recipient to store on the way. Without one, a bare address."""

    id: Id
    data: Json


class Destination(TypedDict, total=False):
    account: Required[str]
    address: str
    kind: Literal["direct", "group"]
    thread: str
    reply_to: str
    data: Json


class Watchers(TypedDict, total=False):
    """Everyone in a topic of the kind `watchers`."""

    topic: Required[str]
    exclude: Sequence[Id]


Target = Id | Person | Destination | Watchers


class Tracking(TypedDict, total=False):
    """What email reports back. A key that is left out keeps the app's value."""

    opens: bool
    clicks: bool


class Sendable(TypedDict, total=False):
    type: str
    tenant: Id | None
    content: Content
    template: str
    workflow: str
    data: Json
    payload: Json  # Goes to webhooks as it is. `data` never does.
    locale: str
    overrides: Mapping[Channel, Json]
    layout: str | None  # None sends email with no layout.
    cancel_key: Id
    attachments: Sequence[Attachment]
    channels: Sequence[Channel]
    inbox: bool
    account: Mapping[Channel, str]
    section: str
    priority: Priority
    durability: Literal["required", "best_effort", "none"]
    send_at: Time
    expires_at: Time
    mandatory: bool
    sensitive: bool
    tracking: Tracking
    producer: str
    event_id: Id
    event_type: str
    group: Id
    sender: Id | Json
    related: Json
    session_id: Id
    metadata: Json


class Send(Sendable):
    to: Target | Sequence[Target]


class BroadcastFields(Sendable, total=False):
    audience: Required[Json]
    command_id: Id
    name: str
    batch_size: int
    rate_limit: int | Json
    local_time: Time
    if_late: Literal["send", "next_day", "skip"]
    variants: Sequence[Json]
    variant_test: Json
    archive: bool
    draft: bool
    personalize: bool


class Skipped(TypedDict):
    recipient: str
    reason: str


class Notification(TypedDict):
    id: str
    status: str
    tenant: str | None
    type: str
    section: str
    priority: Priority
    content: dict[str, Any] | None
    template: str | None
    template_version: int | None
    workflow: str | None
    data: dict[str, Any] | None
    payload: dict[str, Any] | None
    counts: dict[str, int]
    skipped: list[Skipped]
    group: str | None
    metadata: dict[str, Any]
    created_at: str


class FailedItem(TypedDict):
    index: int
    code: str
    message: str


class Batch(TypedDict):
    ids: list[str | None]
    failed: list[FailedItem]


class Recalled(TypedDict):
    recalled: int
    cancelled: int
    already_sent: int


class Recipient(TypedDict):
    id: str
    name: str | None
    email: str | None
    phone: str | None
    avatar_url: str | None
    locale: str | None
    timezone: str | None
    country: str | None
    region: str | None
    active: bool
    attributes: dict[str, Any]
    addresses: list[dict[str, Any]]
    preferences: dict[str, Any]
    topics: list[str]


class Broadcast(TypedDict):
    id: str
    notification_id: str
    status: str
    tenant: str | None
    total_count: int
    success_count: int
    skipped_count: int
    failure_count: int
    counts: dict[str, int]


class Message(TypedDict):
    id: str
    notification_id: str
    tenant: str | None
    section: str
    type: str
    title: str
    summary: str | None
    body: str | None
    body_html: str | None
    icon_url: str | None
    image_url: str | None
    action: dict[str, Any] | None
    card: dict[str, Any] | None
    metadata: dict[str, Any]
    seen: bool
    read: bool
    muted: bool
    sent_at: str


class UnreadCount(TypedDict):
    count: int
    unseen: int
    tenants: NotRequired[dict[str, int]]  # Left out when no tenant has any.


class Token(TypedDict):
    token: str
    expires_at: str


class TenantFields(TypedDict, total=False):
    """A field that is left out is kept, and None clears it."""

    name: str | None
    brand: Json | None
    default_preferences: Json | None
    attributes: Json | None


class Tenant(TypedDict):
    id: str
    name: str | None
    brand: dict[str, str | None]
    default_preferences: dict[str, Any]
    attributes: dict[str, Any]


class Watcher(TypedDict):
    id: str
    name: str


class WatchersAdded(TypedDict):
    added: int
    unknown: list[str]  # Ids that name no recipient.
    left: list[str]  # Ids of those who had left the topic, and stay out.


class TopicFields(TypedDict, total=False):
    name: str
    public: bool
    kind: Literal["list", "watchers"]
    signup: bool
    welcome_workflow: str | None


class Topic(TypedDict):
    code: str
    name: str
    public: bool
    kind: Literal["list", "watchers"]
    signup: bool
    signup_url: str | None
    welcome_workflow: str | None
    created_at: str


class PreferenceFields(TypedDict, total=False):
    """A field that is left out is kept, and None clears it."""

    quiet_hours: Json | None
    types: Mapping[str, Json | None] | None
    channels: Sequence[Json]
    topics: Mapping[str, bool]
    broadcasts: bool | None


class Preferences(TypedDict):
    quiet_hours: dict[str, str] | None
    timezone: str
    types: dict[str, dict[str, Any]]
    available: dict[str, Any]
    tenant: str | None


class Run(TypedDict):
    id: str
    workflow: str
    recipient: str | None
    tenant: str | None
    notification_id: str
    cancel_key: str | None
    status: str
    reason: str | None
    error: str | None
    history: list[dict[str, Any]]
    created_at: str
    ended_at: str | None
    data: NotRequired[dict[str, Any]]  # Only from `get_run`.


class RunsCancelled(TypedDict):
    cancelled: int
    cancelled_entries: int
