from typing import Any

from django.http import HttpRequest, StreamingHttpResponse
from pydantic import Field

from core.api.views import ApiView, operation
from core.schemas import Input, JsonObject, Output
from core.validation.addresses import Email
from core.vocabulary import Scope
from notify.privacy.erasure import erase, erase_visitor
from notify.privacy.export import export
from notify.privacy.tenants.erasure import (
    delete_tenant,
    erase_tenant,
    unfinished_broadcasts,
    workflows_running,
)
from notify.recipients.views import PersonView, RecipientBatchView, RecipientDetail
from notify.tenants.actions import find_tenant
from notify.tenants.views import TenantDetail


class ErasableRecipient(RecipientDetail):
    @operation(Scope.MANAGE)
    def delete(self, id: str) -> None:
        """Stop what waits for the person, and erase their data."""
        erase(self.app, self.find(id))


class VisitorIn(Input):
    email: Email


class SignupErasure(ApiView):
    @operation(Scope.MANAGE)
    def post(self, body: VisitorIn) -> None:
        """Erase an address's sign-ups and, unless it is a recipient's, the mail to it."""
        erase_visitor(self.app, body.email)


class TenantDeleted(Output):
    stopped_broadcasts: list[str] = Field(description="The ids of those that were unfinished.")
    stopped_workflows: list[str] = Field(description="The codes of those that had open runs.")


class ErasableTenant(TenantDetail):
    @operation(Scope.MANAGE, other_replies={204: type(None)})
    def delete(self, id: str) -> TenantDeleted | None:
        """Stop what waits in the tenant, and erase its messages, choices and accounts.

        A large one is finished in the background. Until then, using its id is a conflict.
        The answer is 204 unless it stopped broadcasts or workflows. A 409 names the rules that
        would make the tenant again.
        """
        tenant = find_tenant(self.app, id)
        jobs = [str(job.pk) for job in unfinished_broadcasts(tenant)]
        codes = workflows_running(tenant)
        delete_tenant(self.app, tenant)
        erase_tenant(tenant)
        if jobs or codes:
            return TenantDeleted(stopped_broadcasts=jobs, stopped_workflows=codes)
        return None


class RecipientExport(PersonView):
    @operation(Scope.READ, streams={"application/json": JsonObject})
    def get(self, id: str) -> StreamingHttpResponse:
        """All that is stored about the person, as one JSON object."""
        return StreamingHttpResponse(export(self.app, self.find(id)), "application/json")


class BatchOrDetail(RecipientBatchView):
    """An app may have a recipient whose id is `batch`. Only a POST here means the batch."""

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if request.method == "POST":
            return super().dispatch(request, *args, **kwargs)
        return ErasableRecipient.as_view()(request, id="batch")
