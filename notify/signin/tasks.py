"""Mails password resets. A worker does it, so a page's speed tells nobody who has an account."""

import logging

from celery import shared_task
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.db.models.functions import Now
from django.utils import translation

from core.audit import acting_as
from core.db.batching import delete_in_batches
from core.redis.client import try_redis
from notify.signin import links, mail
from notify.signin.access import may_use_password, record
from notify.signin.models import Link, ResetRequest
from outbox.queue.wakeups import publish

logger = logging.getLogger(__name__)


def request_reset(email: str) -> None:
    """A wake-up may be lost: beat's next tick asks again."""
    ResetRequest.objects.create(email=email, language=translation.get_language() or "en")
    try_redis(lambda _: publish(mail_resets.name, "bulk"))


@shared_task
def mail_resets() -> None:
    ResetRequest.objects.filter(
        created_at__lte=Now() - links.LIFETIMES[Link.Purpose.RESET]
    ).delete()
    for request in ResetRequest.objects.order_by("pk"):
        if ResetRequest.objects.filter(pk=request.pk).delete()[0]:
            with translation.override(request.language), acting_as("password reset"):
                _mail_reset(request.email)


def _mail_reset(email: str) -> None:
    for user in User.objects.filter(email__iexact=email):
        if user.has_usable_password() and may_use_password(user):
            url = links.issue(user, Link.Purpose.RESET)
            if mail.send_link(user, Link.Purpose.RESET, url):
                # Not the server's own words, which may quote the mail.
                record("mail_fail", user, purpose=Link.Purpose.RESET)
                logger.error("A password reset could not be mailed. Test the account in use.")


@shared_task
def forget_expired() -> None:
    delete_in_batches(Link.objects.filter(expires_at__lte=Now()))
    delete_in_batches(Session.objects.filter(expire_date__lte=Now()))
