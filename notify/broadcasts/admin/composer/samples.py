"""Renders a draft for one person as the workers would, for each variant and channel."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from django.db import OperationalError, transaction
from django.utils.translation import gettext

from channels.accounts.tenants import require_account
from channels.capture.contents import content_as_sent
from channels.providers.email.mail import Contact
from core.content import ChannelContent
from core.db.rows import row_of
from core.db.sql import time_limit
from core.models import App, Recipient
from core.models.rows import RecipientRow, SnapshotRow
from core.rendering import RenderFailure, freeze_values, render
from core.rendering.mail import Reader, render_mail
from core.rendering.mail.unsubscribe_footer import SAMPLE_LINK
from core.validation.asset_urls import assets_url
from core.vocabulary import Channel
from notify.broadcasts.admin.composer.wording import failure_in_words
from notify.broadcasts.audience.pagers import last_recipient_id, pager_for
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.requests import Audience, BroadcastRequest
from notify.pipeline.routing import Plan
from outbox.accounts.choice import choose

SEARCH_SECONDS = 1
_CANDIDATES = 200
_IMAGE_URL = re.compile(r"""\bsrc=["']?(https?://[^"'\s>]+)""", re.IGNORECASE)


@dataclass
class Sample:
    """One variant, or one step of a workflow."""

    heading: str
    to: str
    sender: str = ""
    mail: ChannelContent | None = None
    others: list[tuple[str, ChannelContent]] = field(default_factory=list)
    fault: RenderFailure | None = None

    @property
    def failure(self) -> str:
        return failure_in_words(self.fault) if self.fault else ""

    @property
    def has_outside_images(self) -> bool:
        """The console's content policy keeps its previews from loading those."""
        found = _IMAGE_URL.findall((self.mail and self.mail.html) or "")
        return any(not url.startswith(assets_url()) for url in found)


def reader_for(app: App, audience: Audience | None, chosen: str | None) -> RecipientRow:
    """The chosen person, else one of the audience, else someone made up."""
    people = Recipient.objects.filter(app=app)
    person = people.filter(external_id=chosen).first() if chosen else None
    if person is None and audience:
        try:
            with transaction.atomic(), time_limit(SEARCH_SECONDS):
                pager = pager_for(app.pk, audience, last_recipient_id(app))
                person = pager.page(0, _CANDIDATES).people.order_by("pk").first()
        except OperationalError:
            pass
    if person:
        return row_of(person, RecipientRow)
    return RecipientRow(external_id="sample", name="Ada Example", email="ada@example.com")


def samples_of(campaign: Campaign, request: BroadcastRequest, person: RecipientRow) -> list[Sample]:
    return [
        _sample(send.plan, send.snapshot_for(variant, person.locale), person, request, heading)
        for send, variant, heading in _sends(campaign, request)
    ]


def _sends(campaign: Campaign, request: BroadcastRequest) -> Iterator[tuple[Campaign, str, str]]:
    if request.workflow:
        for send in campaign.of_steps(request):
            yield send, "", gettext("Step %(number)s") % {"number": (send.plan.step or 0) + 1}
    else:
        for name in campaign.instructions.weights:
            yield campaign, name, name and gettext("Variant %(name)s") % {"name": name}


def _sample(
    plan: Plan, snapshot: SnapshotRow, person: RecipientRow, request: BroadcastRequest, heading: str
) -> Sample:
    named = f"{person.name} <{person.email}>" if person.name and person.email else ""
    sample = Sample(heading, named or person.email or person.name or person.external_id)
    values = freeze_values(snapshot, person, None, locale=request.locale)
    for channel in plan.shown_on:
        link = None if plan.notification.mandatory or channel == Channel.IN_APP else SAMPLE_LINK
        if channel == Channel.EMAIL:
            reader = Reader(values, link, person.locale)
            content = render_mail(snapshot, reader, plan.app.locale, is_broadcast=True)
        else:
            own = {**(values or {}), **({"unsubscribe_url": link} if link else {})}
            (content,) = render(snapshot, channel, [own])
        if isinstance(content, RenderFailure):
            sample.fault = sample.fault or content
        elif channel == Channel.EMAIL:
            sample.mail, sample.sender = content, _sender(plan, content)
        else:
            shown, _loss = content_as_sent(channel, content)
            sample.others.append((str(Channel(channel).label), shown))
    return sample


def _sender(plan: Plan, mail: ChannelContent) -> str:
    tenant = plan.notification.tenant
    if code := plan.accounts.get(Channel.EMAIL):
        accounts = [require_account(plan.app, code, tenant, "account.email")]
    else:
        accounts = list(choose(plan.app, Channel.EMAIL, tenant=tenant).accounts)
    if not (accounts and (given := accounts[0].config.get("from"))):
        return ""
    own = Contact.parse(given)
    name = mail.from_name or own.name
    return f"{name} <{own.address}>" if name else own.address
