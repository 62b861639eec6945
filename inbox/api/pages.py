"""A page of messages as JSON, joined from a cache of each message's own JSON.

The cache is exact. Its key holds the versions that PostgreSQL gives to the three rows a message is
made of, and every page reads those anew. So no write has to tell it, in this process or another.
"""

from collections.abc import Sequence
from operator import attrgetter
from typing import cast

from django.db.models.expressions import RawSQL
from pydantic_core import to_json

from core.api.views import Json
from core.auth.keys import Caller
from core.db.pagination import Page, page_token, paginate
from core.db.sql import Queries
from core.rendering.sized_cache import SizedCache
from inbox import presenters, selectors
from inbox.api.schemas import InboxMessageOut, MessageQuery
from inbox.models import InboxMessage

MAX_CACHED_BYTES = 8 * 1024 * 1024
_BYTES_FOR_AN_ENTRY = 300  # About what its key and objects take.
_FIRST_PAGE_FIELDS = {"page_size"}

queries = Queries(selectors.__file__)
queries.compose("first_page", version=queries["message_version"])
_cache = SizedCache[bytes](MAX_CACHED_BYTES)


def list_page(caller: Caller, query: MessageQuery) -> Page[InboxMessageOut]:
    """What `selectors.list_messages` gives, but only for a view to return: it may be `Json`."""
    if query.q.strip():
        return selectors.list_messages(caller, query)
    is_plain = query.model_fields_set <= _FIRST_PAGE_FIELDS
    page = _first_page(caller, query) if is_plain else _any_page(caller, query)
    rest = page.model_dump_json(exclude={"items"}).encode().removeprefix(b"{")
    text = Json(b'{"items":[%b],%b' % (b",".join(_messages(page.items)), rest))
    return cast("Page[InboxMessageOut]", text)


def _first_page(caller: Caller, query: MessageQuery) -> Page[str]:
    """What every page view asks for, in one statement."""
    rows = queries.rows(
        "first_page",
        app_id=caller.app.pk,
        external_id=caller.recipient,
        tenant=caller.tenant,
        most=query.page_size + 1,
    )
    token = None
    if len(rows) > query.page_size:
        rows.pop()
        _, owner, *position = rows[-1]
        token = page_token(InboxMessage, query, owner, position)
    return Page(items=[row[0] for row in rows], next_page_token=token, total=None)


def _any_page(caller: Caller, query: MessageQuery) -> Page[str]:
    owner = selectors.find_owner(caller.app, caller.recipient)
    rows = selectors.filtered(caller, owner, query, snoozed=query.snoozed)
    version = RawSQL(queries["message_version"], ())
    return paginate(
        rows.only("visible_at").annotate(version=version),
        query,
        lambda page: list(map(attrgetter("version"), page)),
        keys=selectors.ORDER,
        owner=owner.pk,
    )


def _messages(versions: Sequence[str]) -> list[bytes]:
    found = {version: _cache.get(version) for version in versions}
    missing = {int(version.partition(" ")[0]): version for version in found if not found[version]}
    if missing:
        for message, is_whole in presenters.render_all(presenters.load_messages(missing)):
            version = missing[int(message.id)]
            found[version] = text = to_json(message)
            # A snooze ends without a write, and a failure may have been the sandbox's.
            if is_whole and message.snoozed_until is None:
                _cache.put(version, text, len(text) + _BYTES_FOR_AN_ENTRY)
    return [text for text in found.values() if text]  # A row may have been erased meanwhile.
