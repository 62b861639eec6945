"""Sending, as every door offers it."""

from typing import Any, NamedTuple

from core.errors import Invalid, NotifyError
from core.idempotency import once
from core.models import App, Notification
from core.schemas import Output, parse
from core.sql import database_now
from notify.recipients.schemas import FailedItem
from notify.sending.accepting import Accepted, accept
from notify.sending.composing import compose
from notify.sending.reading import NotificationOut, present, present_new
from notify.sending.requests import MAX_BATCH_TARGETS, BatchRequest, SendRequest
from outbox.vocabulary import Source

KEY = "Idempotency-Key"
MAX_TARGETS_OF_A_SINGLE_SEND = 20  # A larger one takes turns with bulk calls.


class Sent(NamedTuple):
    notification: NotificationOut
    is_repeat: bool


class BatchOut(Output):
    ids: list[str | None]
    failed: list[FailedItem]


def send(app: App, request: SendRequest, idempotency_key: str | None = None) -> Sent:
    if idempotency_key is None:
        return _send(app, request)
    sent = None

    def work() -> dict[str, Any]:
        nonlocal sent
        sent = _send(app, request)
        # A key outlives retention and erasure, so it keeps none of the message's words.
        return sent.notification.model_dump(mode="json", exclude={"content", "data"})

    first, _ = once(app, KEY, idempotency_key, request.meaning, work)
    return sent or Sent(NotificationOut(**first, **_words_of(request)), is_repeat=True)


def _words_of(request: SendRequest) -> dict[str, Any]:
    if request.sensitive:
        return {"content": None, "data": None}
    if request.content:
        return {"content": request.content.given(), "data": None}
    return {"content": None, "data": request.data or {}}


def _send(app: App, request: SendRequest) -> Sent:
    is_single = len(request.to) <= MAX_TARGETS_OF_A_SINGLE_SEND
    (result,) = accept(app, [request], Source.SINGLE if is_single else Source.BULK)
    if isinstance(result, NotifyError):
        raise result
    if isinstance(result, Accepted):
        return Sent(present_new(result), is_repeat=False)
    header = Notification.objects.filter(app=app, pk=result.id).first()
    if header is None:  # Retention has removed it; this request says what it was.
        header = compose(app, request)[0].header
        header.pk, header.created_at = result.id, database_now()
    return Sent(present([header])[0], is_repeat=True)


def send_batch(
    app: App, batch: BatchRequest, idempotency_key: str | None = None
) -> tuple[BatchOut, bool]:
    """The result, and whether this call was a repeat."""

    def meaning() -> list[Any]:
        items = [item.meaning() if isinstance(item, SendRequest) else item for item in batch.items]
        return [batch.group, items]

    result, is_repeat = once(app, KEY, idempotency_key, meaning, lambda: _send_batch(app, batch))
    return BatchOut.model_validate(result), is_repeat


def _send_batch(app: App, batch: BatchRequest) -> dict[str, Any]:
    requests: dict[int, SendRequest] = {}
    errors: dict[int, NotifyError] = {}
    for index, item in enumerate(batch.items):
        try:
            requests[index] = request = parse(SendRequest, item)
            request.group = request.group or batch.group
        except Invalid as error:
            errors[index] = error
    if sum(len(request.to) for request in requests.values()) > MAX_BATCH_TARGETS:
        raise Invalid.field("items", f"A batch takes at most {MAX_BATCH_TARGETS} targets in all.")
    ids: list[str | None] = [None] * len(batch.items)
    for index, result in zip(requests, accept(app, [*requests.values()], Source.BULK), strict=True):
        if isinstance(result, NotifyError):
            errors[index] = result
        else:
            ids[index] = str(result.id)
    failed = [{"index": i, "code": e.code, "message": e.message} for i, e in sorted(errors.items())]
    return {"ids": ids, "failed": failed}
