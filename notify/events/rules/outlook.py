"""What a rule's messages would come to on each channel, for its trial."""

from collections import Counter, defaultdict
from typing import Any

from channels.suppressions.suppression_list import suppressed
from core.errors import Invalid
from core.models import App, Notification
from core.vocabulary import Channel
from inbox.models import InboxMessage
from notify.broadcasts.audience.dry_run import DryRunOut, Reach, dry_run
from notify.broadcasts.requests import AudienceScope
from notify.events.rules.planner import Step
from notify.events.rules.send_steps import audience_of, broadcast_request
from outbox.models import Entry
from outbox.queue.states import Reason, Status

_REACHED = ""


def written_by(app: App, step: Step) -> dict[str, Reach]:
    """From the inbox copies and entries of a send, before they are rolled back."""
    ids = step.notification_ids
    reasons: dict[str, dict[Any, str]] = defaultdict(dict)
    entries = list(Entry.objects.filter(notification__in=ids).order_by("pk"))
    made = Notification.objects.filter(pk__in=ids).first()
    for channel in dict.fromkeys(entry.channel for entry in entries) if made else ():
        own = [entry for entry in entries if entry.channel == channel]
        listed = suppressed(
            app,
            channel,
            (entry.address for entry in own),
            mandatory=bool(made and made.mandatory),
            tenant=made.tenant if made else "",
        )
        for entry in own:
            who = entry.recipient_id or entry.address
            if entry.status != Status.PENDING:
                reasons[channel].setdefault(who, entry.reason)
            elif entry.address in listed:
                reasons[channel].setdefault(who, Reason.SUPPRESSION_LIST.value)
            else:  # Someone with several devices is reached if any of them is.
                reasons[channel][who] = _REACHED
    copies = InboxMessage.objects.filter(notification__in=ids).count()
    found = {Channel.IN_APP.value: Reach(reach=copies, skipped={})} if copies else {}
    for channel, by_person in reasons.items():
        counts = Counter(by_person.values())
        found[channel] = Reach(reach=counts.pop(_REACHED, 0), skipped=dict(counts))
    return found


def rendered_later(app: App, step: Step) -> DryRunOut | None:
    """A broadcast, a workflow and a large topic of watchers are accepted before they render."""
    if step.broadcast_id:
        return dry_run(app, broadcast_request(app, step, audience_of(step)))
    if step.topics:
        audience: dict[str, Any] = {"scope": AudienceScope.TOPIC, "topic": step.topics}
        audience["exclude"] = sorted(step.excluded)
    elif step.reached and "workflow" in step.rule.definition:
        audience = {"scope": AudienceScope.USER_IDS, "user_ids": step.reached}
    else:
        return None
    if any(isinstance(each, dict) and each.get("data") for each in step.targets):
        return None  # A broadcast has no data for each person, so it would fail where this works.
    try:
        # Only the rendering is of use here: a broadcast is routed by other consents than a send.
        return dry_run(app, broadcast_request(app, step, audience, mandatory=True))
    except Invalid:
        return None


def render_failures(outlook: DryRunOut) -> int:
    counts = (each.skipped.get(Reason.RENDER_ERROR, 0) for each in outlook.channels.values())
    return max(counts, default=0)
