from datetime import datetime
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from core.content import Action, Card
from core.db.pagination import PageQuery
from core.schemas import BlankAsNull, ExternalId, Input, Label, Locale, Output, Timestamp
from core.vocabulary import Priority

MAX_SEARCH_LENGTH = 200
MAX_IDS = 1000
MAX_PROFILES = 100
MAX_COUNTED_TENANTS = 1000


class TenantQuery(Input):
    tenant: ExternalId | None = Field(
        None, description="Only this tenant's messages, without those that have no tenant."
    )


class SectionQuery(TenantQuery):
    section: Label | None = None


class MessageFilter(SectionQuery):
    type: Label | None = None
    unread: bool | None = Field(None, description="A muted message does not count as unread.")
    archived: bool = Field(False, description="The archive in place of the inbox.")
    related_type: Label | None = None
    related_id: Label | None = None
    q: str = Field("", max_length=MAX_SEARCH_LENGTH, description="Words that must all occur.")


class MessageQuery(MessageFilter, PageQuery):
    snoozed: bool = Field(
        False, description="Lists the snoozed messages, the last to return first."
    )


class TabsQuery(TenantQuery):
    locale: Locale | None = Field(None, description="For the titles; by default the recipient's.")


class StreamQuery(Input):
    token: str = Field("", description="A recipient token, for a client that can set no header.")
    last_event_id: str = Field("", description="In place of the `Last-Event-ID` header.")


class MessageIds(Input):
    ids: list[ExternalId] = Field(max_length=MAX_IDS)


class ReadAll(MessageFilter):
    before: Timestamp | None = None
    undoable: bool = Field(False, description="Asks for an `undo_token`.")


class UndoReadAll(Input):
    undo_token: str = Field(pattern=r"^[0-9]{1,17}$", description="As read-all answered it.")


class SeenAll(TenantQuery):
    before: Timestamp | None = None


class Deletion(Input):
    undoable: bool = Field(False, description="Lets the message be restored, for an hour.")


class Snooze(Input):
    until: Timestamp


class ProfilesQuery(Input):
    user_ids: Annotated[
        list[ExternalId],
        Field(max_length=MAX_PROFILES, description="Separated by commas."),
        BeforeValidator(
            lambda ids: list(filter(None, ids.split(","))) if isinstance(ids, str) else ids,
            json_schema_input_type=str,
        ),
    ]


class InboxMessageOut(Output):
    id: str
    notification_id: str
    tenant: BlankAsNull
    section: str
    type: str
    title: str
    summary: str | None
    body: str | None
    body_html: str | None = Field(description="A Markdown body as safe HTML; else null.")
    icon_url: str | None
    image_url: str | None
    action: Action | None
    card: Card | None
    priority: Priority
    sender: dict[str, Any] | None
    group: BlankAsNull
    related: dict[str, str] | None
    metadata: dict[str, Any]
    seen: bool = Field(description="It was marked seen, or it is read.")
    seen_at: datetime | None
    read: bool
    read_at: datetime | None
    muted: bool = Field(description="It is in no unread count, though it may not be `read`.")
    archived: bool
    snoozed_until: datetime | None = Field(description="Null unless it is snoozed now.")
    deleted_at: datetime | None = Field(description="Only a person's export has deleted messages.")
    sent_at: datetime
    expires_at: datetime | None


class Tab(Output):
    section: str
    title: str
    unread_count: int
    source: str


class Tabs(Output):
    sections: list[Tab]
    unread_count: int
    unseen_count: int


class UnreadCount(Output):
    count: int
    unseen: int = Field(description="The part of `count` that is not `seen`.")
    tenants: dict[str, int] = Field(
        default_factory=dict,
        exclude_if=lambda counts: not counts,
        description="The part of `count` in each tenant that has any. Left out when none has.",
    )


class MessagesUpdated(Output):
    updated: int
    undo_token: str | None = Field(
        default=None,
        exclude_if=lambda token: token is None,
        description="From an `undoable` read-all that marked any. Otherwise left out.",
    )


class UserSig(Output):
    sdk_app_id: int
    user_id: str
    user_sig: str
    expires_at: datetime


class Profile(Output):
    id: str
    name: BlankAsNull
    avatar_url: BlankAsNull
    country: BlankAsNull
    region: BlankAsNull
    attributes: dict[str, Any]


class Profiles(Output):
    items: list[Profile]
