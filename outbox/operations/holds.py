"""Says in words what holds back a waiting entry: a pause, its account, a limit or its host."""

from functools import cache

from django.db.models import Q
from django.utils.translation import gettext as _

from channels.accounts.tenants import account_with_id
from channels.hosts import origin_of
from channels.models import Account
from core.db.sql import database_now
from core.locales import time_in_words
from core.models import App, Notification
from outbox.accounts.allowances import daily_cap, domain_limit, warm_up_today
from outbox.accounts.availability import default_accounts
from outbox.models import Circuit, Entry, Lane, Pause
from outbox.queue.states import WAITING, Reason, Status
from outbox.retry.policy import pauses_of


class Holds:
    """For one page of an app's entries. What they share is looked up once."""

    def __init__(self, app: App) -> None:
        self.app = app
        self._now = cache(database_now)
        self._account = cache(self._find_account)
        self._outage = cache(_outage)
        self._is_of_paused_broadcast = cache(_is_of_paused_broadcast)
        self._host = cache(self._find_host_words)

    def of(self, entry: Entry) -> str:
        """Empty if nothing holds it but its own due time."""
        if entry.status not in WAITING or entry.lease_token:
            return ""
        account = self._account(entry.account_id, entry.channel, entry.tenant)
        for pause in pauses_of(self.app):
            if pause.covers(entry.channel, account.pk if account else None):
                return _paused(pause, account)
        if self._is_of_paused_broadcast(entry.lane_id):
            return _("Its broadcast is paused.")
        if account and (words := self._outage(account) or _allowance(account, entry)):
            return words
        names_a_host = entry.status == Status.PENDING and origin_of(entry.channel, entry.address)
        return self._host(entry.lane_id) if names_a_host and entry.due_at <= self._now() else ""

    def _find_account(self, account_id: int | None, channel: str, tenant: str) -> Account | None:
        own = account_with_id(self.app, account_id)
        return own or next(iter(default_accounts(self.app, channel, tenant)), None)

    def _find_host_words(self, lane_id: int) -> str:
        """Workers keep what they know of a host to themselves, so its other entries tell."""
        in_lane = Entry.objects.filter(app=self.app, lane=lane_id)
        if in_lane.filter(status__in=[Status.FAILED, Status.SENT_UNCONFIRMED]).exists():
            return _(
                "It waits for its host, where earlier sends have failed. Waiting uses no retry."
            )
        if in_lane.filter(~Q(lease_token=None)).exists():
            return _("It waits for its host, which has yet to answer earlier sends.")
        return ""


def _paused(pause: Pause, account: Account | None) -> str:
    if pause.account_id:
        words = _("The account %(account)s has been paused since %(time)s.")
    elif pause.channel:
        words = _("The channel %(channel)s has been paused since %(time)s.")
    else:
        words = _("All delivery has been paused since %(time)s.")
    names = {"account": account, "channel": pause.get_channel_display()}
    return words % (names | {"time": time_in_words(pause.created_at)})


def _is_of_paused_broadcast(lane_id: int) -> bool:
    broadcast = Lane.objects.filter(pk=lane_id).values("broadcast")
    return Notification.objects.filter(pk__in=broadcast, paused_at__isnull=False).exists()


def _outage(account: Account) -> str:
    if not account.enabled:
        return _("The account %(account)s is disabled.") % {"account": account}
    if circuit := Circuit.objects.filter(account=account, opened_at__isnull=False).first():
        words = _("The account %(account)s is down: %(error)s")
        return words % {"account": account, "error": circuit.error}
    return ""


def _allowance(account: Account, entry: Entry) -> str:
    if entry.reason == Reason.DAILY_CAP and account.warm_up:
        limit = daily_cap(account, warm_up_today(account).number)
        words = _("The account %(account)s is warming up, with a cap of %(most)d today.")
    elif entry.reason == Reason.DOMAIN_LIMIT and (own := domain_limit(account, entry.address)):
        limit = own
        words = _("The account %(account)s sends %(subject)s at most %(most)d in %(seconds)d s.")
    else:
        return ""
    sentences = [words % {"account": account, **limit._asdict()}]
    if (share := limit.share(entry.source)) < limit.most:
        sentences.append(_("Bulk mail stops at %d, to leave room for single sends.") % share)
    return " ".join([*sentences, _("Waiting uses no retry.")])
