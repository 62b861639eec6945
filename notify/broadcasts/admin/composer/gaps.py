"""Warns where a message prints a name that is not there, which is no error and leaves a gap."""

import re
import time
from collections.abc import Iterator

from django.utils.translation import gettext as _

from core.models import App
from core.rendering.sources import sources_in
from notify.branding.brands import brand_in
from notify.broadcasts.admin.composer import wording
from notify.broadcasts.audience.dry_run import PAGE_SIZE
from notify.broadcasts.audience.pagers import last_recipient_id, pager_for
from notify.broadcasts.campaigns import Campaign
from notify.broadcasts.requests import Audience, BroadcastRequest

# Of a larger audience, the rest is estimated.
COUNT_SECONDS = 1

_PRINTED = re.compile(r"\{\{(.{0,200}?)\}\}", re.DOTALL)
_FALLBACK = re.compile(r"\b(?:default|d|or|if)\b")


def gaps(campaign: Campaign, request: BroadcastRequest, total: int) -> Iterator[str]:
    sends = campaign.of_steps(request) if request.workflow else [campaign]
    contents = [each.content for send in sends for each in send.snapshots if each.is_template]
    app, sources = campaign.plan.app, [source for _path, source in sources_in(contents)]
    is_named = "brand" in (request.data or {}) or brand_in(app, request.tenant or "")["name"]
    if not is_named and any(_prints_bare(each, "brand.name") for each in sources):
        text = _("%(tag)s leaves a gap, since the app has no name. Give the app one.")
        yield text % {"tag": "{{ brand.name }}"}
    if not any(_prints_bare(each, "recipient.name") for each in sources):
        return
    if count := _count_nameless(app, request.audience, total):
        text = _("%(people)s with no name will see a gap in its place. Give a fallback: %(how)s")
        yield text % {"people": wording.people(count), "how": '{{ recipient.name | default("…") }}'}


def _prints_bare(source: str, name: str) -> bool:
    """With no fallback, and in a text that never asks whether there is one."""
    word = rf"\b{re.escape(name)}\b"
    if re.search(rf"\{{%[-+\s]*(?:el)?if\b[^%]{{0,200}}{word}", source):
        return False
    return any(re.search(word, it) and not _FALLBACK.search(it) for it in _PRINTED.findall(source))


def _count_nameless(app: App, audience: Audience, total: int) -> int:
    pager = pager_for(app.pk, audience, last_recipient_id(app))
    deadline = time.monotonic() + COUNT_SECONDS
    cursor = seen = nameless = 0
    while True:
        page = pager.page(cursor, PAGE_SIZE)
        names = list(page.people.values_list("name", flat=True))
        cursor, seen = page.cursor, seen + len(names) + len(page.absentees)
        nameless += sum(not name for name in names)
        if page.is_last:
            return nameless
        if time.monotonic() > deadline:
            return round(nameless * total / (seen or 1))
