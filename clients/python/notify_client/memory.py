"""The server behind the fake clients. It stores and checks, but renders and delivers nothing."""

import json
import threading
from collections import Counter
from typing import Any
from urllib.parse import unquote

import httpx

from notify_client import errors, types
from notify_client.memory_preferences import Preferences
from notify_client.memory_rows import (
    Row,
    check_fields,
    check_person,
    check_quiet_hours,
    check_send,
    find,
    is_payload_only,
    merge,
    page,
    tenant_in,
    time_in,
)
from notify_client.memory_runs import Runs
from notify_client.memory_topics import Topics
from notify_client.tokens import recipient_token

PERSON_FIELDS = types.RecipientFields.__annotations__.keys()
SHOWN_FIELDS = ("summary", "body", "body_html", "icon_url", "image_url", "action", "card")
NEW_RECIPIENT: Row = dict.fromkeys(PERSON_FIELDS) | {
    "active": True,
    "attributes": {},
    "addresses": [],
    "preferences": {},
    "topics": [],
}
NEW_TENANT: Row = {
    "name": None,
    "brand": dict.fromkeys(("name", "logo_url", "color", "footer")),
    "default_preferences": {},
    "attributes": {},
}


class Memory:
    def __init__(self) -> None:
        self.sent: list[Row] = []
        self.watchers_reached: list[list[str]] = []  # For each of `sent`.
        self.broadcasts: list[Row] = []
        self.events: list[Row] = []
        self.failures: list[errors.NotifyError] = []
        self._recipients: dict[str, Row] = {}
        self._tenants: dict[str, Row] = {}
        self._topics = Topics(self._recipients)
        self._preferences = Preferences(self._recipients, self._tenants, self._topics)
        self._runs = Runs()
        self._notifications: dict[str, Row] = {}
        self._inboxes: dict[str, dict[str, Row]] = {}
        self._keys: dict[str, tuple[Row, Row]] = {}
        self._lock = threading.Lock()

    def answer(self, request: httpx.Request) -> httpx.Response:
        body = json.loads(request.content or "{}")
        key = request.headers.get("Idempotency-Key")
        with self._lock:
            if self.failures:
                raise self.failures.pop(0)
            if key in self._keys:
                first_body, result = self._keys[key]
                if body != first_body:
                    raise errors.RequestConflict("This key was used for a different request.")
                return httpx.Response(200, json=result)
            answer = self._route(request, body)
            if answer is None:
                return httpx.Response(204)
            response = httpx.Response(200, json=answer)
            if key:
                self._keys[key] = body, response.json()
            return response

    def _route(self, request: httpx.Request, body: Row) -> Row | None:
        path = request.url.raw_path.decode().partition("?")[0].removeprefix("/api/v1/")
        query = dict(request.url.params)
        match request.method, *map(unquote, path.split("/")):
            case "POST", "notifications":
                return self._send(body)
            case "POST", "notifications", "batch":
                return self._send_batch(body)
            case "GET", "notifications":
                return page(self._notifications.values(), query)
            case "GET", "notifications", id:
                return find(self._notifications, id)
            case "POST", "notifications", id, "recall":
                return self._recall(find(self._notifications, id))
            case "POST", "broadcasts":
                return self._broadcast(body)
            case "POST", "events":
                return self._publish(body)
            case "PUT", "recipients", id:
                check_fields(body, PERSON_FIELDS)
                check_person(body)
                return self._put_recipient(id, body)
            case "GET", "recipients":
                return page(map(self._with_topics, self._recipients.values()), query)
            case "GET", "recipients", id:
                return self._with_topics(find(self._recipients, id))
            case "DELETE", "recipients", id:
                del self._recipients[find(self._recipients, id)["id"]]
                self._inboxes.pop(id, None)
                for members in self._topics.members.values():
                    members.pop(id, None)
                return None
            case "POST", "recipients", id, "token":
                return _token(id, body)
            case "GET", "messages":
                if unread := query.pop("unread", None):
                    query["read"] = json.dumps(unread != "true")
                return page(self._inbox(request).values(), query)
            case "GET", "messages", "unread-count":
                unread_only = {"read": "false", "muted": "false"}
                return _count(page(self._inbox(request).values(), query | unread_only))
            case "POST", "messages", id, "read":
                return self._mark_read(find(self._inbox(request), id, errors.MessageNotFound))
            case "PUT", "tenants", id:
                check_fields(body, NEW_TENANT)
                check_quiet_hours(body.get("default_preferences"), "default_preferences.")
                return merge(self._tenant(id), body, NEW_TENANT, ("brand", "attributes"))
            case "GET", "tenants":
                return page(self._tenants.values(), query)
            case "GET", "tenants", id:
                return find(self._tenants, id)
            case "DELETE", "tenants", id:
                self._erase_tenant(find(self._tenants, id)["id"])
                return None
            case method, "topics", *rest:
                return self._topics.route(method, rest, body, query)
            case method, "workflow-runs", *rest:
                return self._runs.route(method, rest, body, query)
            case "GET", "preferences":
                return self._preferences.read(*_person_and_tenant(request))
            case "PUT", "preferences":
                person, tenant = _person_and_tenant(request)
                self._put_recipient(person, {})
                return self._preferences.change(person, tenant, body)
        raise NotImplementedError(f"The fake does not serve {request.method} /{path}.")

    def _send(self, body: Row) -> Row:
        check_send(body, types.Send.__annotations__, "to")
        targets = body["to"] if isinstance(body["to"], list) else [body["to"]]
        skipped: list[Row] = []
        watchers = self._topics.watchers(targets, skipped)
        self.sent.append(body | {"to": targets})
        self.watchers_reached.append(watchers)
        notification = {
            "id": str(len(self.sent)),
            "status": "sent",
            "tenant": self._use_tenant(body),
            "type": body.get("type", "general"),
            "section": body.get("section", "system"),
            "priority": body.get("priority", "normal"),
            "content": None if body.get("sensitive") else body.get("content"),
            "template": body.get("template"),
            "template_version": None,
            "workflow": body.get("workflow"),
            "data": None if body.get("sensitive") else body.get("data"),
            "payload": None if body.get("sensitive") else body.get("payload"),
            "counts": {"inbox": 0, "read": 0},
            "skipped": skipped,
            "group": body.get("group"),
            "metadata": body.get("metadata", {}),
            "created_at": time_in(),
        }
        has_copy = body.get("inbox", True) and not (
            body.get("sensitive") or body.get("workflow") or is_payload_only(body)
        )
        for id in dict.fromkeys([*filter(None, map(self._recipient_id, targets)), *watchers]):
            recipient = self._recipients.get(id)
            if not (recipient and recipient["active"]):
                reason = "inactive" if recipient else "unknown"
                skipped.append({"recipient": id, "reason": reason})
            elif has_copy:
                self._post(id, notification, bool(body.get("mandatory")))
            elif body.get("workflow"):
                self._runs.start(id, notification, body.get("cancel_key"))
        self._notifications[notification["id"]] = notification
        return notification

    def _recipient_id(self, target: Any) -> str | None:
        if not isinstance(target, dict):
            return str(target)
        if "id" not in target:
            return None
        fields = {name: value for name, value in target.items() if name in PERSON_FIELDS}
        return str(self._put_recipient(str(target["id"]), fields)["id"])

    def _post(self, recipient: str, notification: Row, is_mandatory: bool) -> None:
        tenant, type = notification["tenant"] or "", notification["type"]
        content = notification["content"] or {"title": notification["template"]}
        notification["counts"]["inbox"] += 1
        id = f"{notification['id']}-{notification['counts']['inbox']}"
        self._inboxes.setdefault(recipient, {})[id] = {
            "id": id,
            "notification_id": notification["id"],
            **{name: notification[name] for name in ("tenant", "section", "type", "metadata")},
            **{name: content.get(name) for name in ("title", *SHOWN_FIELDS)},
            "seen": False,
            "read": False,
            "muted": not is_mandatory and self._preferences.is_muted(recipient, tenant, type),
            "sent_at": notification["created_at"],
        }

    def _send_batch(self, body: Row) -> Row:
        result: Row = {"ids": [], "failed": []}
        group = {"group": body["group"]} if body.get("group") else {}
        for index, item in enumerate(body["items"]):
            try:
                result["ids"].append(self._send(group | item)["id"])
            except errors.Invalid as error:
                result["ids"].append(None)
                result["failed"].append({"index": index, "code": error.code, "message": str(error)})
        return result

    def _recall(self, notification: Row) -> Row:
        if notification["status"] == "recalled":
            raise errors.BusinessError("This notification was recalled already.")
        notification["status"] = "recalled"
        hidden = [
            inbox.pop(id)
            for inbox in self._inboxes.values()
            for id, message in list(inbox.items())
            if message["notification_id"] == notification["id"]
        ]
        return {"recalled": len(hidden), "cancelled": 0, "already_sent": 0}

    def _broadcast(self, body: Row) -> Row:
        worded = (body.get("variants") or [{}])[0].keys() & {"content", "template"}
        fields = types.BroadcastFields.__annotations__
        check_send(body | dict.fromkeys(worded, True), fields, "audience")
        self.broadcasts.append(body)
        id = f"broadcast-{len(self.broadcasts)}"
        counts = ("total_count", "success_count", "skipped_count", "failure_count")
        job = {"id": id, "notification_id": id, "status": "scheduled", "counts": {}}
        return job | {"tenant": self._use_tenant(body)} | dict.fromkeys(counts, 0)

    def _publish(self, event: Row) -> Row:
        name = event["id"], event.get("source")
        if all((earlier["id"], earlier.get("source")) != name for earlier in self.events):
            self.events.append(event)
        return event

    def _put_recipient(self, id: str, fields: Row) -> Row:
        recipient = self._recipients.setdefault(id, {"id": id, **NEW_RECIPIENT})
        merge(recipient, fields, NEW_RECIPIENT, ("attributes", "preferences"))
        if "topics" in fields:
            self._topics.set_lists(id, recipient["topics"])
        return self._with_topics(recipient)

    def _with_topics(self, recipient: Row) -> Row:
        return recipient | {"topics": self._topics.lists_of(recipient["id"])}

    def _tenant(self, id: str) -> Row:
        return self._tenants.setdefault(id, {"id": id, **NEW_TENANT})

    def _use_tenant(self, body: Row) -> str | None:
        if id := tenant_in(body):
            self._tenant(id)
        return id

    def _erase_tenant(self, tenant: str) -> None:
        del self._tenants[tenant]
        for person in self._recipients:
            self._preferences.chosen.pop((person, tenant), None)
        for rows in (self._notifications, self._runs.rows, *self._inboxes.values()):
            for id in [id for id, row in rows.items() if row["tenant"] == tenant]:
                del rows[id]

    def _inbox(self, request: httpx.Request) -> dict[str, Row]:
        person, tenant = _person_and_tenant(request)
        inbox = self._inboxes.get(person, {})
        return {id: m for id, m in inbox.items() if not tenant or m["tenant"] in (None, tenant)}

    def _mark_read(self, message: Row) -> Row:
        self._notifications[message["notification_id"]]["counts"]["read"] += not message["read"]
        message["read"] = message["seen"] = True
        return message


def _person_and_tenant(request: httpx.Request) -> tuple[str, str]:
    headers = request.headers
    return unquote(headers.get("X-Recipient", "")), unquote(headers.get("X-Tenant", ""))


def _count(unread: Row) -> Row:
    tenants = Counter(message["tenant"] for message in unread["items"] if message["tenant"])
    count = len(unread["items"])
    return {"count": count, "unseen": count, **({"tenants": tenants} if tenants else {})}


def _token(recipient: str, body: Row) -> Row:
    """It has the claims of a real one, under a secret that no Notify has."""
    seconds = body.get("ttl_seconds", 3600)
    token = recipient_token("fake", recipient, "fake", seconds, tenant=tenant_in(body))
    return {"token": token, "expires_at": time_in(seconds)}
