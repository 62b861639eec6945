"""Mails a broadcast to a few addresses, as notifications of their own, outside its results."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from pydantic import Field

from core import audit
from core.errors import Invalid
from core.models.rows import RecipientRow, SnapshotRow
from core.rendering import RenderFailure, freeze_values
from core.rendering.mail import Reader, render_mail
from core.schemas import Input, JsonObject, Label, Locale, Output
from core.validation.addresses import Email
from core.vocabulary import Channel, Durability
from notify.broadcasts.actions import request_of
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.models import Broadcast
from notify.broadcasts.requests import BroadcastRequest
from notify.pipeline.dispatcher import dispatch
from notify.pipeline.routing import Addressee
from notify.pipeline.storage import store

MAX_TEST_ADDRESSES = 10

# A test goes at once, by email alone, and is tied to nothing that the broadcast is tied to.
_OF_A_TEST = {
    **dict.fromkeys(("send_at", "local_time", "expires_at", "variant_test"), None),
    **dict.fromkeys(("event_id", "group", "related", "session_id"), None),
    "channels": [Channel.EMAIL],
    "inbox": False,
    "durability": Durability.REQUIRED,
    "tracking": {"opens": False, "clicks": False},
}


class TestMailIn(Input):
    to: list[Email] = Field(min_length=1, max_length=MAX_TEST_ADDRESSES)
    variant: str | None = Field(None, max_length=100, description="By default, each of them.")
    name: Label | None = Field(None, description="Of the made-up recipient whom it greets.")
    locale: Locale | None = None
    attributes: JsonObject = {}


class TestMailOut(Output):
    notification_ids: list[str] = Field(description="One for each variant.")


@transaction.atomic
def send_test(
    job: Broadcast, test: TestMailIn, edited: BroadcastRequest | None = None
) -> TestMailOut:
    """`edited` is tested in place of what the job has stored."""
    if edited.workflow if edited else job.notification.workflow:
        raise Invalid.field("workflow", "A workflow has no mail to test. Trigger it for yourself.")
    emptied = dict.fromkeys(job.request) | {"layout": ""}
    request = request_of(job, (emptied | edited.given() if edited else {}) | _OF_A_TEST)
    campaign = Campaign.compose(job.app, request, job.view_key)
    names = list(campaign.instructions.weights)
    if test.variant and test.variant not in names:
        raise Invalid.field("variant", f"No such variant: {test.variant!r}.")
    addresses = {address.lower(): address for address in test.to}.values()
    people = [
        RecipientRow(
            email=address,
            name=test.name or "",
            locale=test.locale or "",
            attributes=test.attributes,
        )
        for address in addresses
    ]
    ids = []
    for variant in [test.variant] if test.variant else names:
        snapshot = _without_copies(campaign.snapshot_for(variant, test.locale or ""))
        addressees = [
            Addressee(each, snapshot, freeze_values(snapshot, each, None, locale=request.locale))
            for each in people
        ]
        mail = render_mail(snapshot, Reader(addressees[0].values), job.app.locale)
        if isinstance(mail, RenderFailure):
            raise mail.as_error()
        notification = replace(campaign.plan.notification, is_broadcast=False)
        now = store([(notification, [snapshot], request.attachments)])
        dispatch([(replace(campaign.plan, notification=notification), addressees)], now)
        ids.append(str(notification.id))
    audit.record(job.app, "broadcast.test", f"broadcast {job.pk}", after={"notifications": ids})
    return TestMailOut(notification_ids=ids)


def _without_copies(snapshot: SnapshotRow) -> SnapshotRow:
    """Only those who were named get a test."""

    def stripped(fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: stripped(each) for name, each in fields.items() if name not in ("cc", "bcc")}

    content, overrides = stripped(snapshot.content), stripped(snapshot.overrides)
    return replace(snapshot, content=content, overrides=overrides, variant="", search=None)
