"""A Django email backend: `EMAIL_BACKEND = "notify_client.django.EmailBackend"`."""

import logging
from collections.abc import Sequence
from email.utils import parseaddr
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage
from django.core.mail.backends.base import BaseEmailBackend
from django.db import Error as DatabaseFailure

from notify_client import calls
from notify_client.client import DEFAULT_TIMEOUT, Notify
from notify_client.django import outbox, table
from notify_client.django.mail import sends_of
from notify_client.errors import ConnectionFailed, NotifyError
from notify_client.settings import default_deadline, setting

logger = logging.getLogger(__name__)


class EmailBackend(BaseEmailBackend):
    """Saves mail in the outbox. Without that app, or with a `client`, it calls Notify at once.

    The setting `NOTIFY_EMAIL_FIELDS`, and a message's attribute `notify`, add fields to the send.
    A message that Notify accepted at once has its `notification_ids`.
    """

    def __init__(
        self, fail_silently: bool = False, client: Notify | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.fail_silently = fail_silently
        self.client = client
        self.owns_client = client is None
        self.uses_outbox = client is None and table.is_installed()

    def open(self) -> bool:
        if self.client or self.uses_outbox:
            return False
        self.client = _new_client()
        return True

    def close(self) -> None:
        if self.client and self.owns_client:
            self.client.close()
            self.client = None

    def send_messages(self, email_messages: Sequence[EmailMessage]) -> int:
        was_open, count = self.client is not None, 0
        try:
            for message in email_messages:
                try:
                    count += self._save(message) if self.uses_outbox else self._send(message)
                except (NotifyError, DatabaseFailure, ValueError) as error:
                    # Logged even when it is raised: `PasswordResetForm` swallows exceptions.
                    # Django mails error records to the admins, silently, so that one is a warning.
                    level = logging.WARNING if self.fail_silently else logging.ERROR
                    logger.log(level, "%s: %s", _outcome(error), error)
                    if not self.fail_silently or isinstance(error, ValueError):
                        raise
                    if isinstance(error, ConnectionFailed):
                        logger.warning("Any further emails of this call are not tried.")
                        break
        finally:
            if not was_open:
                self.close()
        return count

    def _save(self, message: EmailMessage) -> bool:
        sends = [calls.send(**fields) for fields in sends_of(message)]
        try:
            outbox.save(sends)
        except DatabaseFailure:
            if not _is_for_admins(message):
                raise
            return self._send(message)  # It may be the report that the database is down.
        message.notification_ids = []  # type: ignore[attr-defined]
        return bool(sends)

    def _send(self, message: EmailMessage) -> bool:
        self.client = self.client or _new_client()
        ids = [self.client.send(**fields)["id"] for fields in sends_of(message)]
        message.notification_ids = ids  # type: ignore[attr-defined]
        return bool(ids)


def _outcome(error: Exception) -> str:
    if isinstance(error, ConnectionFailed) or getattr(error, "status", 0) >= 500:
        return "Notify did not confirm an email, which may still have gone"
    return "Notify did not accept an email"


def _new_client() -> Notify:
    timeout = getattr(settings, "EMAIL_TIMEOUT", None)
    deadline = default_deadline() if setting("NOTIFY_DEADLINE") or not timeout else timeout
    return Notify(timeout=timeout or DEFAULT_TIMEOUT, deadline=deadline)


def _is_for_admins(message: EmailMessage) -> bool:
    admins: list[Any] = list(settings.ADMINS)  # Pairs of name and address, or addresses.
    known = {parseaddr(each if isinstance(each, str) else each[1])[1] for each in admins}
    return {parseaddr(str(each))[1] for each in message.recipients()} <= known
