from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from core.api.views import ApiView, Reply, operation
from core.db.lookups import find
from core.db.pagination import Page, PageQuery, paginate
from core.schemas import ExternalId, Input
from core.vocabulary import Scope
from notify.broadcasts import controls
from notify.broadcasts.actions import copy_broadcast, create_broadcast, edit_broadcast, send_draft
from notify.broadcasts.audience.dry_run import DryRunOut, dry_run
from notify.broadcasts.models import Broadcast, Status
from notify.broadcasts.outcomes import OutcomeOut, OutcomeQuery, export_outcomes, list_outcomes
from notify.broadcasts.preparing.trial_mails import TestMailIn, TestMailOut, send_test
from notify.broadcasts.requests import BroadcastChange, BroadcastRequest
from notify.broadcasts.selectors import BroadcastOut, present, with_status
from notify.sending.recall import Recall, Recalled
from notify.sending.retrying import Retried, Retry


class BroadcastQuery(PageQuery):
    status: Status | None = None
    tenant: ExternalId | None = None


class BroadcastRecalled(BroadcastOut, Recalled):
    pass


class BroadcastRetried(BroadcastOut, Retried):
    pass


class WinnerIn(Input):
    variant: str


class BroadcastView(ApiView):
    @property
    def jobs(self) -> QuerySet[Broadcast]:
        return Broadcast.objects.with_notification().filter(app=self.app)

    def job(self, id: int) -> Broadcast:
        return find(self.jobs, id=id)


def _out(job: Broadcast) -> BroadcastOut:
    return present([job])[0]


class BroadcastList(BroadcastView):
    @operation(Scope.READ)
    def get(self, query: BroadcastQuery) -> Page[BroadcastOut]:
        """List broadcasts."""
        jobs = self.jobs.filter(query.as_filter(status=None, tenant="notification__tenant"))
        return paginate(with_status(jobs, query.status) if query.status else jobs, query, present)

    @operation(
        Scope.MANAGE, status=202, idempotent=True, other_replies={200: BroadcastOut | DryRunOut}
    )
    def post(self, body: BroadcastRequest) -> Reply[BroadcastOut] | Reply[DryRunOut]:
        """Create the job of sending to an audience, or with `dry_run`, say whom it would reach."""
        self.check_tenant_header({"tenant": body.tenant})
        if body.dry_run:
            return Reply(dry_run(self.app, body), 200)
        job, is_repeat = create_broadcast(self.app, body, self.idempotency_key)
        return Reply(_out(job), 200 if is_repeat else 202)


class BroadcastDetail(BroadcastView):
    @operation(Scope.READ)
    def get(self, id: int) -> BroadcastOut:
        """A broadcast's progress and figures."""
        return _out(self.job(id))

    @operation(Scope.MANAGE)
    def patch(self, id: int, body: BroadcastChange) -> BroadcastOut:
        """Change a broadcast that has not started, or whether any is in the archive."""
        return _out(edit_broadcast(self.job(id), body))


class BroadcastRecipients(BroadcastView):
    @operation(Scope.READ, streams={"text/csv": str})
    def get(self, id: int, query: OutcomeQuery) -> Page[OutcomeOut] | StreamingHttpResponse:
        """What became of each recipient. `format=csv` downloads them all."""
        if query.format == "csv":
            return export_outcomes(self.job(id), query.outcome)
        return list_outcomes(self.job(id), query)


class BroadcastPause(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int) -> BroadcastOut:
        """Hold both fan-out and delivery."""
        return _out(controls.pause(self.job(id)))


class BroadcastResume(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int) -> BroadcastOut:
        """Carry on from where it was paused, or where it failed."""
        return _out(controls.resume(self.job(id)))


class BroadcastCancel(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int) -> BroadcastOut:
        """Stop what has not gone out. Inbox copies that are shown already stay."""
        return _out(controls.cancel(self.job(id)))


class BroadcastRecall(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int, body: Recall) -> BroadcastRecalled:
        """Stop what has not gone out, and hide every inbox copy."""
        recalled = controls.recall(self.job(id), body.reason)
        return BroadcastRecalled(**dict(_out(self.job(id))), **dict(recalled))


class BroadcastRetryFailed(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int, body: Retry) -> BroadcastRetried:
        """Try again for just those who did not get it."""
        retried = controls.retry_failed(self.job(id), latest_template=body.latest_template)
        job = self.job(id)
        templates = controls.templates_of(job)
        return BroadcastRetried(**dict(_out(job)), retried_count=retried, templates=templates)


class BroadcastSend(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int) -> BroadcastOut:
        """Send a draft: now, or at its own time."""
        return _out(send_draft(self.job(id)))


class BroadcastCopy(BroadcastView):
    @operation(Scope.MANAGE, status=201)
    def post(self, id: int) -> BroadcastOut:
        """Make a draft with the same audience and message."""
        return _out(copy_broadcast(self.job(id)))


class BroadcastTest(BroadcastView):
    @operation(Scope.MANAGE, status=202)
    def post(self, id: int, body: TestMailIn) -> TestMailOut:
        """Mail it to a few addresses, outside its results."""
        return send_test(self.job(id), body)


class BroadcastWinner(BroadcastView):
    @operation(Scope.MANAGE)
    def post(self, id: int, body: WinnerIn) -> BroadcastOut:
        """End its variant test now, and send this variant to the rest."""
        return _out(controls.pick_winner(self.job(id), body.variant))
