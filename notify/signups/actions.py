"""Double opt-in: a request mails a link, and confirming it subscribes."""

import secrets
from datetime import timedelta
from hashlib import sha256
from uuid import uuid4

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Lower, Now

from channels.suppressions.suppression_list import digest, lift, reasons_against
from channels.vocabulary import SuppressionReason
from core.db.deadlocks import retry_deadlocks
from core.db.lookups import find
from core.db.sql import Queries
from core.errors import Conflict, NotFound, NotifyError
from core.models import App, Recipient
from core.vocabulary import Channel, Origin
from notify.preferences.consents.actions import Decision, record
from notify.preferences.consents.people import Person
from notify.preferences.consents.verdict import ALL, BROADCASTS, Key
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.models import Consent, Topic
from notify.preferences.public_links import links_reach_readers
from notify.preferences.topics import join
from notify.preferences.types import BROADCAST_TYPE
from notify.recipients.actions import save_recipients
from notify.recipients.schemas import RecipientChange
from notify.sending.intake import accept
from notify.signups import limits
from notify.signups.confirmation_mail import confirmation
from notify.signups.models import Signup
from notify.signups.schemas import SignupIn
from notify.signups.welcomes import start_welcomes
from outbox.accounts.choice import choose

LIFETIME = timedelta(days=3)

_ALL_EMAIL = Key(Subject.EVERYTHING, "", Channel.EMAIL)

queries = Queries(__file__)


def unexpired() -> QuerySet[Signup]:
    return Signup.objects.filter(created_at__gt=Now() - LIFETIME)


@retry_deadlocks
@transaction.atomic
def request_signup(app: App, topic: Topic, given: SignupIn, seed: str | None = None) -> None:
    """`seed` is that of a visitor's solved puzzle. Nothing that it raises depends on who asks."""
    _check_open(app, topic)
    ip = str(given.ip or "")
    if not limits.admit(app, given.email, ip, seed):
        return
    reasons = reasons_against(app, Channel.EMAIL, [given.email]).get(given.email, set())
    if reasons - {SuppressionReason.UNSUBSCRIBE}:
        return
    token = secrets.token_urlsafe(24)
    Signup.objects.create(
        app=app,
        topic=topic,
        token_hash=_hashed(token),
        digest=digest(app, Channel.EMAIL, given.email),
        email=given.email,
        name=given.name or "",
        attributes=given.attributes or {},
        ip=ip,
        page=given.page or "",
    )
    url = f"{settings.NOTIFY.public_url}/confirm/{token}"
    (result,) = accept(app, [confirmation(app, topic, given.email, url, given.locale)])
    if isinstance(result, NotifyError):
        raise result


def _check_open(app: App, topic: Topic) -> None:
    if not topic.signup:
        raise Conflict(f'The topic {topic.code!r} takes no sign-ups. Give it "signup": true.')
    if not all(links_reach_readers(app, each) for each in choose(app, Channel.EMAIL).accounts):
        raise Conflict("Nobody could open the confirmation's link. Set NOTIFY_PUBLIC_URL.")


def _hashed(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()


def find_signup(token: str) -> Signup:
    usable = unexpired().filter(topic__signup=True).select_related("app", "topic")
    return find(usable, token_hash=_hashed(token))


@retry_deadlocks
@transaction.atomic
def confirm(token: str, ip: str) -> Signup:
    """A link subscribes once: pressed again after they have left, it changes nothing."""
    key = int.from_bytes(find_signup(token).digest[:4], signed=True)
    queries.execute("lock_address", key=key)
    signup = find_signup(token)
    if signup.is_confirmed:
        return signup
    app, topic = signup.app, signup.topic
    existing = _owner_of(app, topic, signup.email)
    recipient = existing or _create_recipient(signup)
    _reopen_email(app, recipient, signup.email, is_new=existing is None)
    join(app, [(topic, recipient.pk)], ConsentSource.SIGNUP)
    _keep_evidence(signup, recipient, ip)
    start_welcomes(app, topic, [recipient.pk])
    limits.mark_answered(app, signup.email)
    same = Signup.objects.filter(topic=topic, digest=signup.digest)
    if not same.update(is_confirmed=True, email="", name="", attributes={}, ip="", page=""):
        raise NotFound  # They were erased meanwhile.
    signup.is_confirmed = True
    return signup


def _owner_of(app: App, topic: Topic, email: str) -> Recipient | None:
    """Of several who share the address: an active one, then a subscriber, then the oldest."""
    people = Recipient.objects.filter(app=app, erased_at=None).exclude(email="")
    sharing = people.alias(lowered=Lower("email")).filter(lowered=email.lower())
    found = list(sharing.select_for_update(no_key=True).order_by("external_id"))
    members = set(topic.members.filter(recipient__in=found).values_list("recipient", flat=True))
    return min(found, key=lambda r: (not r.active, r.pk not in members, r.pk), default=None)


def _create_recipient(signup: Signup) -> Recipient:
    """Their id is their email, as in an import, unless someone with another email has that id."""
    people, name = Recipient.objects.filter(app=signup.app), signup.email.lower()
    if people.filter(external_id=name).exists():
        name = f"signup-{uuid4()}"
    change = RecipientChange(
        id=name, email=signup.email, name=signup.name, attributes=signup.attributes
    )
    save_recipients(signup.app, [change])
    return people.get(external_id=name)


def _reopen_email(app: App, recipient: Recipient, email: str, *, is_new: bool) -> None:
    """Joining passes most earlier opt-outs, but not those of all email: these are narrowed.

    What takes their place is recorded before the joining, which then passes it for its topic alone.
    """
    answers: dict[Key, bool] = {}
    if lift(app, Channel.EMAIL, [email], SuppressionReason.UNSUBSCRIBE):
        answers[ALL if is_new else BROADCASTS] = False
    if _ALL_EMAIL in Person(app, recipient).opt_outs:
        answers |= {BROADCASTS: False, Key.of_type(BROADCAST_TYPE, Channel.EMAIL): True}
    if answers:
        record(
            app, [Decision(recipient.pk, *each) for each in answers.items()], ConsentSource.SIGNUP
        )


def _keep_evidence(signup: Signup, recipient: Recipient, ip: str) -> None:
    evidence = {
        "email": signup.email,
        "requested_at": signup.created_at.isoformat(),
        "requested_ip": signup.ip,
        "page": signup.page,
        "confirmed_ip": ip,
    }
    yes = {
        "app": signup.app,
        "recipient": recipient,
        "subject": Subject.TOPIC,
        "code": signup.topic.code,
        "granted": True,
        "source": ConsentSource.SIGNUP,
    }
    if not Consent.objects.filter(**yes, digest=None, evidence__isnull=True).update(
        evidence=evidence
    ):
        # They had said yes before, so this one is history only.
        Consent.objects.create(**yes, origin=Origin.PERSON, evidence=evidence)
