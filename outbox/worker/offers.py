"""The lanes of a queue that can be claimed from now, each with the account that would serve it."""

from dataclasses import dataclass

from channels.models import Account
from core.models import App
from core.revision import current_apps
from core.vocabulary import Channel
from outbox import circuits
from outbox.availability import candidates, is_usable
from outbox.heads import Rate, due_lanes
from outbox.lanes import LaneKey
from outbox.policy import is_paused
from outbox.vocabulary import EVENTS_QUEUE


@dataclass(slots=True)
class Offer:
    lane: LaneKey
    position: tuple[str, int]  # Where the next claim starts.
    pace: Rate | None
    app: App
    account: Account | None  # With none, its entries are captured or suppressed.
    probe: bool

    @property
    def account_id(self) -> int | None:
        return self.account.pk if self.account else None


def find_offers(queue: str) -> dict[LaneKey, Offer]:
    """A pause, a disabled account or an open circuit leaves a lane out, and rewrites no entry."""
    channel = Channel.WEBHOOK if queue == EVENTS_QUEUE else queue
    heads = [head for head in due_lanes([channel]) if head.lane.queue == queue]
    if not heads:
        return {}
    apps = current_apps(head.lane.app_id for head in heads)
    troubles = circuits.troubles()
    offers = {}
    for lane, position, pace in heads:
        app = apps.get(lane.app_id)
        if app is None or is_paused(app, channel, None):
            continue
        accounts = candidates(app, lane)
        account = next((one for one in accounts if is_usable(app, one, troubles)), None)
        if account or not accounts:
            probe = account is not None and account.pk in troubles
            offers[lane] = Offer(lane, position, pace, app, account, probe)
    return offers
