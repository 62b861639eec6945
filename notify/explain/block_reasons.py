"""Finds the preference, pause or fault that currently blocks an entry."""

from datetime import timedelta

from django.utils.translation import gettext as _

from channels.vocabulary import OnUnknown
from core.locales import time_in_words
from core.models import Notification, Recipient
from core.vocabulary import Channel
from notify.preferences.consents.selectors import Consents
from notify.preferences.consents.verdict import Choice, Message
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.timing import Timing, setting, timing_of
from outbox.models import Entry
from outbox.operations.holds import Holds
from outbox.operations.suppressed import describe_listing, listings_of, on_suppression_list
from outbox.queue.states import Reason, Status
from outbox.retry.policy import policy_of


def block_reason_of(notification: Notification, entry: Entry) -> str:
    if entry.reason == Reason.PREFERENCE:
        return _refusal(notification, entry)
    if entry.recipient_id and entry.reason in PERSONAL and (person := _person_of(entry)):
        return PERSONAL[entry.reason](notification, entry, person)
    if entry.reason == Reason.WEBHOOK_DISABLED:
        return _("Once the URL is switched on again, this can be retried.")
    if entry.reason == Reason.SUPPRESSION_LIST:
        return _suppression(notification, entry)
    if entry.status == Status.SENT_UNCONFIRMED:
        return _unconfirmed(notification, entry)
    return Holds(notification.app).of(entry)


def _person_of(entry: Entry) -> Recipient | None:
    return Recipient.objects.filter(pk=entry.recipient_id or 0, erased_at=None).first()


def _refusal(notification: Notification, entry: Entry) -> str:
    app, pk = notification.app, entry.recipient_id
    if not (pk or entry.address):  # They were erased.
        return ""
    address = [(app, entry.channel, entry.address)]
    consents = Consents.load([pk] if pk else [], address, [notification.topics])
    choice = consents.refusal(app, Message.of(notification), pk, entry.channel, entry.address)
    if choice is None:
        return _("They had turned it off. Their preferences have changed since.")
    names = {"type": entry.type, "tenant": notification.tenant}
    if not choice.id and choice.tenant:
        words = _(
            "It is off by the default preferences of the tenant %(tenant)s, for the type %(type)s."
        )
        return words % names
    if not choice.id:
        words = _("It is off by the app's default preferences for the type %(type)s.")
        return words % names
    sentences = [_what_was_stopped(choice)]
    if choice.tenant:
        sentences.append(_("That holds in the tenant %(tenant)s.") % names)
    elif notification.tenant:
        sentences.append(_("That holds in the whole app."))
    if choice.is_of_address:
        sentences.append(_("That was chosen for this address, under another id or none."))
    if choice.source != ConsentSource.UNKNOWN:
        when = time_in_words(choice.decided_at)
        source = ConsentSource(choice.source).label
        sentences.append(
            _("Recorded at %(time)s. Source: %(source)s.") % {"time": when, "source": source}
        )
    return " ".join(sentences)


def _what_was_stopped(choice: Choice) -> str:
    subject, code, channel = choice.key
    words: dict[tuple[str, bool], str] = {
        (Subject.EVERYTHING, False): _("They turned off all types."),
        (Subject.EVERYTHING, True): _("They turned off %(channel)s for all types."),
        (Subject.TYPE, False): _("They turned off the type %(type)s."),
        (Subject.TYPE, True): _("They turned off %(channel)s for the type %(type)s."),
        (Subject.TOPIC, False): _("They have left the topic %(topic)s."),
        (Subject.BROADCASTS, False): _("They opted out of all broadcasts."),
        (Subject.BROADCASTS_WITHOUT_TOPIC, False): _(
            "They opted out of broadcasts that have no topic."
        ),
    }
    names = {"type": code, "topic": code, "channel": channel and Channel(channel).label}
    return words[subject, bool(channel)] % names


def _timing(notification: Notification, entry: Entry, person: Recipient) -> Timing:
    app = notification.app
    layers = Consents().settings(app, person, notification.tenant)
    return timing_of(layers, entry.type, person.timezone or app.timezone)


def _whose(notification: Notification, entry: Entry, person: Recipient, name: str) -> str:
    """For a tenant's message, a sentence on where the setting comes from."""
    if not notification.tenant:
        return ""
    sentences = (
        _("That holds in the tenant %(tenant)s."),
        _("That holds in the whole app."),
        _("That is the default of the tenant %(tenant)s."),
        _("That is the app's default."),
    )
    layers = Consents().settings(notification.app, person, notification.tenant)
    found = zip(sentences, layers, strict=False)
    words = next((words for words, layer in found if setting([layer], entry.type, name)), "")
    return " " + words % {"tenant": notification.tenant}


def _quiet_hours(notification: Notification, entry: Entry, person: Recipient) -> str:
    preferences = _timing(notification, entry, person)
    if not (hours := preferences.quiet_hours):
        return _changed_since(entry)
    zone = hours.get("timezone") or preferences.zone
    words = _("They last from %(start)s to %(end)s, in %(zone)s.") % {**hours, "zone": zone}
    return words + _whose(notification, entry, person, "quiet_hours")


def _limit(notification: Notification, entry: Entry, person: Recipient) -> str:
    if not (limit := _timing(notification, entry, person).hourly_limit):
        return _changed_since(entry)
    names = {"type": entry.type, "limit": limit}
    words = _("Their limit for the type %(type)s is %(limit)d an hour.") % names
    return words + _whose(notification, entry, person, "frequency_limit")


def _changed_since(entry: Entry) -> str:
    return _("Their preferences for the type %(type)s have changed since.") % {"type": entry.type}


def _suppression(notification: Notification, entry: Entry) -> str:
    listings = listings_of(notification.app, [entry]).get(entry.pk, [])
    if on_suppression_list([entry.pk]):
        advice = _("Lift the suppression, or give the recipient another address, to retry it.")
    elif listings:
        advice = _("They have another address now, so it can be retried.")
    else:
        advice = _("The suppression has ended since, so it can be retried.")
    return " ".join([*map(describe_listing, listings), advice])


def _unconfirmed(notification: Notification, entry: Entry) -> str:
    wait = timedelta(seconds=policy_of(notification.app).sent_unconfirmed_timeout_seconds)
    if entry.account and entry.account.on_unknown == OnUnknown.HOLD:
        words = _("Unless a receipt comes by %(time)s, it becomes a dead letter.")
    else:
        words = _("Unless a receipt comes by %(time)s, it counts as failed and is retried.")
    return words % {"time": time_in_words(entry.updated_at + wait)}


PERSONAL = {
    Reason.QUIET_HOURS.value: _quiet_hours,
    Reason.FREQUENCY_LIMIT.value: _limit,
}
