"""Describes each call once. The sync and the async client only differ in how they make it."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Any, Generic, Self, TypeVar, Unpack
from urllib.parse import quote
from uuid import UUID, uuid4

from notify_client import types
from notify_client.settings import is_lazy_text
from notify_client.types import Id, Json

Result = TypeVar("Result")

ROUTES_THAT_SEND = ("/notifications", "/notifications/batch", "/broadcasts")


@dataclass(frozen=True)
class Call(Generic[Result]):
    method: str
    path: str
    body: Any = None
    query: Json = field(default_factory=dict)
    recipient: Id | None = None
    idempotency_key: str | None = None
    is_harmless_twice: bool = False
    tenant: Id | None = None

    @property
    def is_repeatable(self) -> bool:
        return self.is_harmless_twice or self.method in ("GET", "PUT", "DELETE") or self.sends

    @property
    def sends(self) -> bool:
        return self.method == "POST" and self.path.rstrip("/") in ROUTES_THAT_SEND

    def with_key(self) -> Self:
        """The key is made before the first try, so that every try carries the same one."""
        needs_one = self.sends and self.idempotency_key is None
        return replace(self, idempotency_key=str(uuid4())) if needs_one else self

    def at_page(self, token: str) -> Self:
        return replace(self, query={**self.query, "page_token": token})

    def as_request(self) -> dict[str, Any]:
        """The arguments of httpx's `request`."""
        headers, content = {}, None
        if self.idempotency_key is not None:
            headers["Idempotency-Key"] = quote(self.idempotency_key, safe=_VISIBLE_ASCII)
        if self.recipient is not None:
            headers["X-Recipient"] = _escape(self.recipient)
        if self.tenant is not None:
            headers["X-Tenant"] = _escape(self.tenant)
        if self.body is not None:
            headers["Content-Type"] = "application/json"
            content = json.dumps(self.body, default=_as_json, ensure_ascii=False).encode()
        query = {name: _as_text(value) for name, value in self.query.items() if value is not None}
        return {
            "method": self.method,
            "url": self.path,
            "params": query or None,
            "headers": headers,
            "content": content,
        }


_VISIBLE_ASCII = bytes(range(0x21, 0x7F))


def _as_json(value: Any) -> Any:
    match value:
        case date():
            return value.isoformat()
        case bytes():
            return base64.b64encode(value).decode()
        case UUID() | Decimal():
            return str(value)
        case Mapping():
            return dict(value)
        case Sequence() | set() | frozenset():
            return list(value)
    if is_lazy_text(value):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")


def _as_text(value: Any) -> Any:
    return value.isoformat() if isinstance(value, date) else value


def _escape(id: Id) -> str:
    if id == "":
        raise ValueError("An id cannot be empty.")
    # As a whole segment, `.` and `..` would be resolved away.
    return quote(str(id), safe="").replace(".", "%2E")


def request(
    method: str,
    path: str,
    body: Any = None,
    *,
    query: Json | None = None,
    recipient: Id | None = None,
    tenant: Id | None = None,
    idempotency_key: str | None = None,
) -> Call[Any]:
    """Call any route under `/api/v1`. `recipient` and `tenant` are for the recipient routes."""
    return Call(method.upper(), path, body, query or {}, recipient, idempotency_key, tenant=tenant)


def paginate(path: str, /, **filters: Any) -> Call[dict[str, Any]]:
    """Every item of any list."""
    return Call("GET", path, query=filters)


def send(
    *, idempotency_key: str | None = None, **fields: Unpack[types.Send]
) -> Call[types.Notification]:
    """Send one notification, to up to 1,000 targets."""
    return Call("POST", "/notifications", fields, idempotency_key=idempotency_key)


def send_batch(
    items: Sequence[types.Send], *, group: Id | None = None, idempotency_key: str | None = None
) -> Call[types.Batch]:
    """Up to 1,000 sends. A bad item raises nothing: it is listed in `failed`."""
    body = {"items": items, "group": group}
    return Call("POST", "/notifications/batch", body, idempotency_key=idempotency_key)


def get_notification(id: str) -> Call[types.Notification]:
    """A notification, with its current status and counts."""
    return Call("GET", f"/notifications/{_escape(id)}")


def list_notifications(**filters: Any) -> Call[types.Notification]:
    """Every notification that fits, newest first."""
    return Call("GET", "/notifications", query=filters)


def recall(id: str, reason: str = "") -> Call[types.Recalled]:
    """Hide a notification's inbox copies, and stop what has not gone out."""
    return Call("POST", f"/notifications/{_escape(id)}/recall", {"reason": reason})


def broadcast(
    *, idempotency_key: str | None = None, **fields: Unpack[types.BroadcastFields]
) -> Call[types.Broadcast]:
    """Start sending to an audience."""
    return Call("POST", "/broadcasts", fields, idempotency_key=idempotency_key)


def publish_event(
    type: str, data: Json, *, id: Id | None = None, source: str | None = None
) -> Call[dict[str, Any]]:
    """Hand an event to the app's rules. A repeat of its `id` does nothing."""
    event = {"id": str(uuid4() if id is None else id), "type": type, "data": data}
    named = {"source": source} if source else {}
    return Call("POST", "/events", event | named, is_harmless_twice=True)


def put_recipient(id: Id, **fields: Unpack[types.RecipientFields]) -> Call[types.Recipient]:
    """Create the recipient, or merge these fields in.

    A key without `read` gets back only `id` and `updated_at`.
    """
    return Call("PUT", f"/recipients/{_escape(id)}", fields)


def get_recipient(id: Id) -> Call[types.Recipient]:
    """A recipient, by the app's own id."""
    return Call("GET", f"/recipients/{_escape(id)}")


def list_recipients(**filters: Any) -> Call[types.Recipient]:
    """Every recipient who fits, newest first."""
    return Call("GET", "/recipients", query=filters)


def erase_recipient(id: Id) -> Call[None]:
    """Stop what waits for the person, and erase their data."""
    return Call("DELETE", f"/recipients/{_escape(id)}")


def create_token(
    recipient: Id, *, tenant: Id | None = None, ttl_seconds: int = 3600
) -> Call[types.Token]:
    """A token for one person's inbox and preferences, which keeps to `tenant` if one is given."""
    body = {"tenant": tenant, "ttl_seconds": ttl_seconds}
    return Call("POST", f"/recipients/{_escape(recipient)}/token", body, is_harmless_twice=True)


def list_messages(
    recipient: Id, *, tenant: Id | None = None, **filters: Any
) -> Call[types.Message]:
    """Every message of a person's inbox that fits, newest first.

    With `tenant`, the inbox holds that tenant's messages and those with none.
    """
    return Call("GET", "/messages", query=filters, recipient=recipient, tenant=tenant)


def count_unread(
    recipient: Id, *, tenant: Id | None = None, **filters: Any
) -> Call[types.UnreadCount]:
    """A person's badge, and its part in each tenant."""
    return Call("GET", "/messages/unread-count", query=filters, recipient=recipient, tenant=tenant)


def mark_read(recipient: Id, message_id: str, *, tenant: Id | None = None) -> Call[types.Message]:
    """Mark one of a person's messages read. With `tenant`, another tenant's is not found."""
    path = f"/messages/{_escape(message_id)}/read"
    return Call("POST", path, recipient=recipient, tenant=tenant, is_harmless_twice=True)


def put_tenant(id: Id, **fields: Unpack[types.TenantFields]) -> Call[types.Tenant]:
    """Create the tenant, or merge these fields in."""
    return Call("PUT", f"/tenants/{_escape(id)}", fields)


def get_tenant(id: Id) -> Call[types.Tenant]:
    """A tenant, by the app's own id."""
    return Call("GET", f"/tenants/{_escape(id)}")


def list_tenants(**filters: Any) -> Call[types.Tenant]:
    """Every tenant that fits, newest first."""
    return Call("GET", "/tenants", query=filters)


def erase_tenant(id: Id) -> Call[None]:
    """Stop what waits in the tenant, and erase its messages, choices and accounts."""
    return Call("DELETE", f"/tenants/{_escape(id)}")


def add_watchers(
    topic: str, recipients: Sequence[Id], *, resubscribe: bool = False
) -> Call[types.WatchersAdded]:
    """The first call makes the topic. Those who left it stay out, unless `resubscribe` is set."""
    body = {"recipients": recipients, "kind": "watchers", "resubscribe": resubscribe}
    return Call("POST", f"/topics/{_escape(topic)}/subscribers", body, is_harmless_twice=True)


def remove_watchers(topic: str, recipients: Sequence[Id]) -> Call[None]:
    """Take people off a topic. They can be added again."""
    body = {"recipients": recipients, "kind": "watchers"}
    return Call("DELETE", f"/topics/{_escape(topic)}/subscribers", body)


def list_watchers(topic: str) -> Call[types.Watcher]:
    """Everyone in a topic."""
    return Call("GET", f"/topics/{_escape(topic)}/subscribers")


def create_topic(code: str, **fields: Unpack[types.TopicFields]) -> Call[types.Topic]:
    """A topic of the kind `list`, unless `kind` is given."""
    return Call("POST", "/topics", {"code": code, **fields})


def get_topic(code: str) -> Call[types.Topic]:
    """A topic of either kind."""
    return Call("GET", f"/topics/{_escape(code)}")


def list_topics(**filters: Any) -> Call[types.Topic]:
    """Every topic that fits. `recipient` gives those that one person is in."""
    return Call("GET", "/topics", query=filters)


def update_topic(code: str, **fields: Unpack[types.TopicFields]) -> Call[types.Topic]:
    """Change these fields, and keep the others."""
    return Call("PATCH", f"/topics/{_escape(code)}", fields, is_harmless_twice=True)


def delete_topic(code: str) -> Call[None]:
    """Those who left it stay out if it is made again."""
    return Call("DELETE", f"/topics/{_escape(code)}")


def add_subscribers(
    topic: str, recipients: Sequence[Id], *, resubscribe: bool = False
) -> Call[types.WatchersAdded]:
    """`add_watchers` for a `list`, which broadcasts reach."""
    call = add_watchers(topic, recipients, resubscribe=resubscribe)
    return replace(call, body=call.body | {"kind": "list"})


def remove_subscribers(topic: str, recipients: Sequence[Id]) -> Call[None]:
    """Take people off a `list`. It is no opt-out."""
    call = remove_watchers(topic, recipients)
    return replace(call, body=call.body | {"kind": "list"})


def list_subscribers(topic: str) -> Call[types.Watcher]:
    """Everyone in a topic."""
    return list_watchers(topic)


def get_preferences(recipient: Id, *, tenant: Id | None = None) -> Call[types.Preferences]:
    """A person's choices over the defaults, and what there is to choose from."""
    return Call("GET", "/preferences", recipient=recipient, tenant=tenant)


def update_preferences(
    recipient: Id, *, tenant: Id | None = None, **fields: Unpack[types.PreferenceFields]
) -> Call[types.Preferences]:
    """Merge in a person's choices. With `tenant`, they hold for its messages alone."""
    return Call("PUT", "/preferences", fields, recipient=recipient, tenant=tenant)


def list_runs(**filters: Any) -> Call[types.Run]:
    """Every workflow run that fits, newest first. `send(workflow=…)` starts them."""
    return Call("GET", "/workflow-runs", query=filters)


def get_run(id: str) -> Call[types.Run]:
    """A workflow run, with its `data`."""
    return Call("GET", f"/workflow-runs/{_escape(id)}")


def retry_run(id: str) -> Call[types.Run]:
    """Let a failed run take its step again."""
    return Call("POST", f"/workflow-runs/{_escape(id)}/retry")


def cancel_runs(cancel_key: Id, *, tenant: Id | None = None) -> Call[types.RunsCancelled]:
    """Stop the runs whose trigger had this key, in one tenant or in all."""
    body = {"cancel_key": cancel_key, "tenant": tenant}
    return Call("POST", "/workflow-runs/cancel", body, is_harmless_twice=True)


def replay_entry(id: str) -> Call[dict[str, Any]]:
    """Post a sent webhook again, with the same `webhook-id`."""
    return Call("POST", f"/outbox/entries/{_escape(id)}/replay", {})
