"""The send actions, which every entry point calls."""

from typing import Any

from core.auth.recent_keys import KeyCheck
from core.db.deadlocks import retry_deadlocks
from core.db.idempotency import HEADER, once
from core.errors import Invalid, NotifyError
from core.models import App
from core.schemas import Output, parse
from notify.pipeline.requests import MAX_BATCH_TARGETS, BatchRequest, SendRequest
from notify.recipients.schemas import FailedItem
from notify.sending.intake import accept
from notify.sending.single_send import Call, Sent, answer
from outbox.vocabulary import Source


class BatchOut(Output):
    ids: list[str | None]
    failed: list[FailedItem]


def send(
    app: App,
    request: SendRequest,
    idempotency_key: str | None = None,
    check: KeyCheck | None = None,
) -> Sent:
    """The thread may come back parked: call `unpark` before another query."""
    return answer(app, Call(request, idempotency_key, check))


@retry_deadlocks
def send_batch(
    app: App, batch: BatchRequest, idempotency_key: str | None = None
) -> tuple[BatchOut, bool]:
    """The result, and whether this call was a repeat."""

    def meaning() -> list[Any]:
        items = [item.meaning() if isinstance(item, SendRequest) else item for item in batch.items]
        return [batch.group, items]

    result, is_repeat = once(app, HEADER, idempotency_key, meaning, lambda: _send_batch(app, batch))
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
    for refusal in errors.values():
        refusal.drop_traceback()
    return {"ids": ids, "failed": failed}
