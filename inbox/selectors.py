"""Queries of an inbox. The caller names its owner, who may not be stored yet, and the tenant."""

from collections.abc import Mapping
from functools import partial

from django.db.models import F, Q
from django.db.models.functions import Now

from core.auth.keys import Caller
from core.db.pagination import Page, paginate
from core.db.sql import time_limit
from core.errors import MessageNotFound, MessageRecalled
from core.languages.sections import titles_of
from core.locales import match_locale
from core.models import App, Recipient
from inbox import search
from inbox.api.schemas import (
    InboxMessageOut,
    MessageFilter,
    MessageQuery,
    ReadAll,
    SectionQuery,
    Tab,
    Tabs,
    TabsQuery,
    UnreadCount,
)
from inbox.models import UNREAD, Folder, InboxMessage, MessageQuerySet
from inbox.presenters import present
from inbox.search_hits import Hits
from inbox.unread import Unread, unread_groups_of

# The key of someone who is not stored: no row has it, so their inbox is empty.
NOBODY = 0
ORDER = ("visible_at", "id")


def find_owner(app: App, external_id: str) -> Recipient:
    # Not a join: given the key itself, PostgreSQL plans for the size of this very inbox.
    stored = Recipient.objects.filter(app=app, external_id=external_id)
    for owner in stored.only("app", "external_id", "locale"):
        return owner
    return Recipient(pk=NOBODY, app=app, external_id=external_id)


def messages_of(caller: Caller, owner: Recipient) -> MessageQuerySet:
    """All the rows that the caller may know of. Every look-up starts here."""
    return InboxMessage.objects.filter(recipient=owner.pk).seen_in(caller.tenant)


def listed(
    caller: Caller,
    owner: Recipient,
    query: SectionQuery,
    folder: Folder = Folder.INBOX,
    *,
    snoozed: bool = False,
) -> MessageQuerySet:
    rows = messages_of(caller, owner).filter(folder=folder)
    rows = rows.snoozed() if snoozed else rows.current()
    if query.tenant is not None:
        rows = rows.filter(tenant=query.tenant)
    if query.section is None:
        return rows
    caller.app.check_section(query.section)
    return rows.filter(section=query.section)


def filtered(
    caller: Caller, owner: Recipient, query: MessageFilter, *, snoozed: bool = False
) -> MessageQuerySet:
    """By all the filters but the search."""
    folder = Folder.ARCHIVE if query.archived else Folder.INBOX
    rows = listed(caller, owner, query, folder, snoozed=snoozed)
    if query.unread is not None:
        rows = rows.filter(UNREAD if query.unread else ~UNREAD)
    for field in ("type", "related_type", "related_id"):
        if value := getattr(query, field):
            rows = rows.filter(**{f"notification__{field}": value})
    return rows


def matching(caller: Caller, owner: Recipient, which: ReadAll) -> MessageQuerySet:
    """What is not yet read on all the pages of the list with these filters."""
    rows = filtered(caller, owner, which).filter(read_at=None)
    if which.before:
        rows = rows.filter(visible_at__lt=which.before)
    if not which.q.strip():
        return rows
    hits = Hits(which.q, search.TIME_LIMIT_SECONDS)
    with time_limit(search.TIME_LIMIT_SECONDS):
        return rows.filter(pk__in=hits.ids(search.narrow(rows, owner, which.q).defer("search")))


def list_messages(caller: Caller, query: MessageQuery) -> Page[InboxMessageOut]:
    owner = find_owner(caller.app, caller.recipient)
    rows = filtered(caller, owner, query, snoozed=query.snoozed)
    page = partial(paginate, query=query, present=present, keys=ORDER, owner=owner.pk)
    if not query.q.strip():
        return page(rows.defer("search"))
    hits = Hits(query.q, search.TIME_LIMIT_SECONDS)
    with time_limit(search.TIME_LIMIT_SECONDS):
        candidates = search.narrow(rows, owner, query.q).defer("search")
        return page(candidates, take=hits.take, count=partial(hits.count, candidates))


def get_message(caller: Caller, message_id: int) -> InboxMessageOut:
    owner = find_owner(caller.app, caller.recipient)
    return present([find_message(caller, owner, message_id)])[0]


def find_message(caller: Caller, owner: Recipient, message_id: int) -> InboxMessage:
    """A snoozed message is found, though only the list of those shows it."""
    rows = messages_of(caller, owner).filter(
        ~Q(folder=Folder.DELETED),
        Q(notification__cancelled_at=None) | Q(notification__cancelled_at__gte=F("sent_at")),
        pk=message_id,
        sent_at__lte=Now(),
        expires_at__gt=Now(),
    )
    for row in rows.annotate(recalled_at=F("notification__recalled_at")):
        if row.recalled_at:
            raise MessageRecalled
        return row
    raise MessageNotFound


def count_unread(caller: Caller, query: SectionQuery) -> UnreadCount:
    if query.section is not None:
        caller.app.check_section(query.section)
    unread = _unread(caller, query.tenant, query.section)
    return UnreadCount(count=unread.count, unseen=unread.unseen, tenants=unread.tenants)


def list_tabs(caller: Caller, query: TabsQuery) -> Tabs:
    app = caller.app
    owner = find_owner(app, caller.recipient)
    unread = _unread(caller, query.tenant)
    wanted = [tag for tag in (query.locale, owner.locale, app.locale, "en") if tag]
    sections = [
        Tab(
            section=section["code"],
            title=_title(titles_of(section), wanted) or section["code"],
            unread_count=unread.sections[section["code"]],
            source=section["source"],
        )
        for section in app.sections
    ]
    return Tabs(sections=sections, unread_count=unread.count, unseen_count=unread.unseen)


def _unread(caller: Caller, tenant: str | None, section: str | None = None) -> Unread:
    groups = unread_groups_of(caller.app.pk, caller.recipient)
    asked = (
        each for each in groups if tenant in (None, each.tenant) and section in (None, each.section)
    )
    return Unread.seen_in(caller.tenant, asked)


def _title(titles: Mapping[str, str], locales: list[str]) -> str | None:
    for locale in locales:
        if tag := match_locale(titles, locale):
            return titles[tag]
    return next(iter(titles.values()), None)
