"""Saves sends in the caller's transaction: the writing half of a transactional outbox."""

import asyncio
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, Unpack
from uuid import NAMESPACE_OID, uuid5

from django.db import connections, transaction

from notify_client import calls, errors, types
from notify_client.calls import Call
from notify_client.client import Notify
from notify_client.django import after_commit, table

MAX_ATTACHMENT_BYTES = 10 * 1024 * 1024
MAX_LABEL = 255


def send(*, idempotency_key: str | None = None, **fields: Unpack[types.Send]) -> None:
    """`Notify.send`, once the transaction has committed. Without the app it is made at once."""
    if table.is_installed():
        save([calls.send(idempotency_key=idempotency_key, **fields)])
    else:
        with Notify() as notify:
            notify.send(idempotency_key=idempotency_key, **fields)


def save(sends: Sequence[Call[Any]]) -> None:
    rows = [_row(call.with_key()) for call in sends]
    if _is_on_event_loop():
        # Django refuses queries here, and async code has no transaction to join.
        with ThreadPoolExecutor(1) as thread:
            saved = thread.submit(_insert, rows)
            thread.submit(connections.close_all)
        saved.result()
    else:
        _insert_with_transaction(rows)


def _insert_with_transaction(rows: list[dict[str, Any]]) -> None:
    opened = [each.alias for each in connections.all(initialized_only=True) if each.in_atomic_block]
    if opened and table.database() not in opened:
        # The caller's transaction is in another database, so the rows can only follow it.
        transaction.on_commit(partial(_insert, rows), using=opened[0])
    else:
        _insert(rows)


def _insert(rows: list[dict[str, Any]]) -> None:
    database = table.database()
    with transaction.atomic(using=database):
        ids = [table.rows().create(**row).pk for row in rows]
        # With autocommit turned off there is no hook, and the next relay finds the rows.
        if connections.settings[database]["AUTOCOMMIT"]:
            transaction.on_commit(partial(after_commit.relay_soon, ids), using=database)


def _row(call: Call[Any]) -> dict[str, Any]:
    _check_size(call.body.get("attachments") or ())
    if call.body.get("event_id") is None:
        # Notify forgets an idempotency key after 7 days, and an event's id never.
        event_id = uuid5(NAMESPACE_OID, str(call.idempotency_key))
        call = replace(call, body={**call.body, "event_id": event_id})
    body = call.as_request()["content"].decode()
    fields = json.loads(body)
    targets = fields["to"] if isinstance(fields.get("to"), list) else [fields.get("to")]
    return {
        "key": call.idempotency_key,
        "body": body,
        "is_sensitive": bool(fields.get("sensitive")),
        "to": _label(", ".join(map(_name, targets))),
        "type": _label(_first(fields, "type", "template", "workflow") or "general"),
    }


def _check_size(attachments: Sequence[Mapping[str, Any]]) -> None:
    """Here, so that the caller hears of it and the table is spared the bytes."""
    files = [attachment.get("data", b"") for attachment in attachments]
    size = sum(
        len("".join(data.split()).rstrip("=")) * 3 // 4 if isinstance(data, str) else len(data)
        for data in files
    )
    if size > MAX_ATTACHMENT_BYTES:
        problem = f"May be at most {MAX_ATTACHMENT_BYTES >> 20} MiB in all."
        raise errors.PayloadTooLarge(f"attachments: {problem}", {"attachments": [problem]})


def _name(target: Any) -> str:
    if isinstance(target, dict):
        return _first(target, "id", "email", "phone", "account", "topic")
    return str(target)


def _first(fields: Mapping[str, Any], *names: str) -> str:
    return next((str(fields[name]) for name in names if fields.get(name) is not None), "")


def _label(text: str) -> str:
    return "".join(filter(str.isprintable, text[:MAX_LABEL]))


def _is_on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
