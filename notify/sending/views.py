from typing import cast

from rest_framework.request import Request

from core.api.authentication import ApiKeyAuthentication, bearer
from core.api.views import ApiView, Reply, operation
from core.auth.keys import Caller
from core.auth.recent_keys import KeyCheck, sender_for_key
from core.db.lookups import find
from core.db.pagination import Page
from core.models import Notification
from core.vocabulary import Scope
from notify.pipeline.requests import BatchRequest, SendRequest
from notify.sending import recall
from notify.sending.actions import BatchOut, send, send_batch
from notify.sending.edit import Edit, edit
from notify.sending.recall import GroupRecall, Recall, Recalled
from notify.sending.retrying import Retried, Retry, codes_of, retry_notification, template_uses
from notify.sending.selectors import (
    NotificationOut,
    NotificationQuery,
    list_notifications,
    notifications_of,
    present,
)


class SenderAuthentication(ApiKeyAuthentication):
    """Leaves the lookup of a busy key to the send's group. DRF makes one for each request."""

    check: KeyCheck | None = None

    def authenticate(self, request: Request) -> tuple[None, Caller]:
        if request.method != "POST":
            return super().authenticate(request)
        caller, self.check = sender_for_key(bearer(request.META.get("HTTP_AUTHORIZATION", "")))
        return None, caller


class NotificationList(ApiView):
    authentication_classes = [SenderAuthentication]

    @operation(Scope.SEND, status=202, idempotent=True)
    def post(self, body: SendRequest) -> Reply[NotificationOut]:
        """Send a notification. It is on disk, with its copies and entries, before the 202."""
        self.check_tenant_header({"tenant": body.tenant})
        check = cast(SenderAuthentication, self.request.successful_authenticator).check
        notification, is_repeat = send(self.app, body, self.idempotency_key, check)
        return Reply(notification, 200 if is_repeat else 202)

    @operation(Scope.READ)
    def get(self, query: NotificationQuery) -> Page[NotificationOut]:
        """List or search notifications."""
        return list_notifications(self.app, query)


class NotificationBatch(ApiView):
    @operation(Scope.SEND, status=202, idempotent=True)
    def post(self, body: BatchRequest) -> Reply[BatchOut]:
        """Up to 1,000 sends. A bad item stops no other."""
        self.check_tenant_header(body.tenants())
        result, is_repeat = send_batch(self.app, body, self.idempotency_key)
        return Reply(result, 200 if is_repeat else 202)


class NotificationView(ApiView):
    def find(self, id: int) -> Notification:
        return find(notifications_of(self.app), pk=id)


class NotificationDetail(NotificationView):
    @operation(Scope.READ)
    def get(self, id: int) -> NotificationOut:
        """A notification, with its current status and counts."""
        return present([self.find(id)])[0]

    @operation(Scope.MANAGE)
    def patch(self, id: int, body: Edit) -> NotificationOut:
        """Edit literal content, for inboxes and for entries not yet tried."""
        return present([edit(self.app, self.find(id), body.content)])[0]

    @operation(Scope.MANAGE)
    def delete(self, id: int) -> None:
        """Recall it, and take it out of lists."""
        recall.delete(self.app, self.find(id))


class NotificationRecall(NotificationView):
    @operation(Scope.MANAGE)
    def post(self, id: int, body: Recall) -> Recalled:
        """Hide its inbox copies and stop its entries. No recipient sees the reason."""
        return recall.recall(self.app, self.find(id), body.reason)


class NotificationRetryFailed(NotificationView):
    @operation(Scope.MANAGE)
    def post(self, id: int, body: Retry) -> Retried:
        """Try its failed and dead entries again, if need be with its template as it is now."""
        notification = self.find(id)
        count = retry_notification(notification, latest_template=body.latest_template)
        templates = template_uses(notification, codes_of(notification))
        return Retried(retried_count=count, templates=templates)


class NotificationGroupRecall(ApiView):
    @operation(Scope.MANAGE)
    def post(self, body: GroupRecall) -> Recalled:
        """Recall every notification of a group."""
        return recall.recall_group(self.app, body.group, body.reason)
