"""Single sends, with group commit: those of one app that arrive together share a transaction."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from django.db import connection, transaction

from core import tracing
from core.api.thread_pools import park, unpark
from core.auth.recent_keys import KeyCheck
from core.db.deadlocks import retry_deadlocks
from core.db.errors import is_outage
from core.db.group_commit import GroupCommit
from core.db.idempotency import HEADER, RequestKeys
from core.db.rows import changed_columns
from core.db.sql import Queries, database_now
from core.errors import NotifyError, PermissionDenied, RequestConflict, Unauthenticated
from core.models import App, Notification
from notify.pipeline.content import NO_TEXT
from notify.pipeline.planner import content_for, plan_for
from notify.pipeline.requests import SendRequest
from notify.sending.intake import MAX_TARGETS_OF_A_SINGLE_SEND, Accepted, Repeated, accept
from notify.sending.selectors import NotificationOut, present, present_new
from notify.workflows.definitions.active import active_workflow
from outbox.vocabulary import Source

# Longer than another group's commit takes, and short beside a batch or a stuck process.
MAX_SHARED_LOCK_WAIT_MS = 200

logger = logging.getLogger(__name__)
queries = Queries(__file__)


class Call(NamedTuple):
    request: SendRequest
    key: str | None
    check: KeyCheck | None = None


class Sent(NamedTuple):
    notification: NotificationOut
    is_repeat: bool


Answer = Sent | NotifyError

_group_commit = GroupCommit[Call, Answer | None](before_waiting=park)


def answer(app: App, call: Call) -> Sent:
    """Stores the send, in a group commit if it may join one, and returns what to answer."""
    result = None
    if _may_share(call.request):
        result = _group_commit.join((app.pk, app.revision), call, partial(send_together, app))
    if result is None:
        unpark()
        result = _send_alone(call.check.current_app() if call.check else app, [call])[0]
    if isinstance(result, Exception):
        raise result
    return result


def _may_share(request: SendRequest) -> bool:
    """Whether it may join a group commit: it is small, untraced and outside any transaction."""
    may_be_large = request.attachments or request.topic_targets
    is_small = _source_of(request) == Source.SINGLE and not may_be_large
    return is_small and not connection.in_atomic_block and not tracing.traceparent.get()


def _source_of(request: SendRequest) -> Source:
    return Source.SINGLE if len(request.to) <= MAX_TARGETS_OF_A_SINGLE_SEND else Source.BULK


def send_together(app: App, calls: Sequence[Call]) -> Sequence[Answer | None]:
    """None for each when they must go one by one, each in its caller's thread.

    That is when two share an idempotency key, an API key or the app has changed, or the group
    fails or meets a locked row. Then only the send that is at fault waits or fails, and each
    caller learns of its own commit alone.
    """
    if not _is_current(app, {call.check for call in calls if call.check}):
        return [None] * len(calls)
    if len(calls) == 1:
        return _send_alone(app, calls)
    keys = [call.key for call in calls if call.key is not None]
    if len(set(keys)) == len(keys):
        revision = app.revision
        try:
            with transaction.atomic():
                queries.execute("limit_lock_wait", milliseconds=str(MAX_SHARED_LOCK_WAIT_MS))
                return _send_all(app, calls)
        except Exception as error:
            app.revision = revision  # A new one was rolled back.
            if is_outage(error):
                raise  # The commit may have arrived, and a second try would double them.
            logger.info("%d sends go one by one after %s.", len(calls), type(error).__name__)
    return [None] * len(calls)


def _is_current(app: App, checks: set[KeyCheck]) -> bool:
    """Asked once all of the group have arrived, so it sees whatever any of them did before."""
    try:
        return all(check.current_app().revision == app.revision for check in checks)
    except (Unauthenticated, PermissionDenied):
        return False


@retry_deadlocks
@transaction.atomic
def _send_alone(app: App, calls: Sequence[Call]) -> list[Answer]:
    return _send_all(app, calls)


def _send_all(app: App, calls: Sequence[Call]) -> list[Answer]:
    keys = RequestKeys(app, HEADER, {key: r.meaning() for r, key, _ in calls if key is not None})
    answers = {at: first for at, call in enumerate(calls) if (first := _first_answer(keys, call))}
    new = {at: call for at, call in enumerate(calls) if at not in answers}
    results = accept(app, [call.request for call in new.values()], _source_of(calls[0].request))
    remembered = {}
    for (at, call), result in zip(new.items(), results, strict=True):
        answers[at] = sent = _answer_to(app, call.request, result)
        if call.key is not None and isinstance(sent, Sent):
            # A key outlives retention and erasure, so it keeps none of the message's content.
            shown = sent.notification.model_dump(
                mode="json", exclude={"content", "data", "payload"}
            )
            remembered[call.key] = shown
    keys.store(remembered)
    return [answers[at] for at in range(len(calls))]


def _first_answer(keys: RequestKeys, call: Call) -> Answer | None:
    try:
        first = None if call.key is None else keys.earlier_use(call.key)
    except RequestConflict as conflict:
        return conflict
    if first is None:
        return None
    return Sent(NotificationOut(**first.result, **_content_of(call.request)), is_repeat=True)


def _content_of(request: SendRequest) -> dict[str, Any]:
    if request.sensitive:
        return {"content": None, "data": None}
    if request.content:
        shown = {"content": request.content.given(), "data": None}
    elif request.is_payload_only:
        shown = {"content": dict(NO_TEXT), "data": None}
    else:
        shown = {"content": None, "data": request.data or {}}
    return shown | {"payload": request.payload}


def _answer_to(app: App, request: SendRequest, result: Accepted | Repeated | NotifyError) -> Answer:
    if isinstance(result, NotifyError):
        return result
    if isinstance(result, Accepted):
        return Sent(present_new(result), is_repeat=False)
    notification = Notification.objects.filter(app=app, pk=result.id).first()
    if notification is None:  # Retention has removed it; this request says what it was.
        plan = plan_for(app, request, content_for(app, request, active_workflow))
        columns = changed_columns(Notification, plan.notification)
        notification = Notification(pk=result.id, created_at=database_now(), **columns)
    return Sent(present([notification])[0], is_repeat=True)
