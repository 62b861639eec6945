"""Mails invitations and resets straight through one email account.

Whoever reads such a mail can become its user. So it passes by the outbox, which an app's viewers
see, and is never captured. An app's manager could point the account at a server of their own, so
it is used only while its settings are those that the operator approved.
"""

import json
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from channels import capture
from channels.accounts.account_test import send_directly
from channels.accounts.selectors import new_sender, sender_for
from channels.message import Message
from channels.models import Account
from channels.outcomes import Accepted
from core.content import ChannelContent
from core.models import AuditRecord
from core.validation.origins import origin_of
from core.vocabulary import Channel
from notify.preferences.public_links import links_reach_readers
from notify.signin.models import Link, MailAccount


def candidates() -> list[Account]:
    """The apps' own email accounts that really send."""
    accounts = Account.objects.filter(channel=Channel.EMAIL, tenant="", for_events=False)
    ordered = accounts.select_related("app").order_by("app__code", "code")
    return [each for each in ordered if not sender_for(each).provider.captures]


def name_of(account: Account) -> str:
    return f"{account.app.code} / {account.code}"


def describe(account: Account) -> str:
    """With where it sends, for the operator who is to approve it."""
    config = account.config
    url = config.get("base_url") or config.get("url")
    where = config.get("host") or (url and origin_of(url))
    return f"{name_of(account)} ({', '.join(filter(None, [account.provider, where]))})"


def chosen() -> MailAccount | None:
    return MailAccount.objects.select_related("account__app").order_by("pk").last()


@transaction.atomic
def choose(account: Account | None) -> None:
    MailAccount.objects.only("pk").delete()
    if account:
        MailAccount.objects.create(account=account, approved=settings_of(account))
    AuditRecord.write(None, "signin.mail_account", name_of(account) if account else "-")


def settings_of(account: Account) -> dict[str, Any]:
    return {"provider": account.provider, "config": account.config, "forward": account.forward_url}


def version_of(account: Account) -> str:
    """A form's value for the account, so that what is approved is what the page described."""
    settings = json.dumps([account.pk, settings_of(account)], sort_keys=True)
    return salted_hmac("signin.mail", settings, algorithm="sha256").hexdigest()


def obstacle(choice: MailAccount | None, address: str = "") -> str:
    """Why no mail can leave, or nothing if it can."""
    if choice is None:
        return _("No email account is chosen for invitations and password resets.")
    account = choice.account
    if settings_of(account) != choice.approved:
        words = _("The settings of %(account)s have changed since an operator approved them.")
    elif not account.enabled:
        words = _("The account %(account)s is switched off.")
    elif capture.is_on(account.app) and not capture.may_leave(address):
        words = _("Capture is on, so %(account)s delivers nothing.")
    elif not links_reach_readers(account.app, account, address):
        words = _("NOTIFY_PUBLIC_URL is not set, so a link would open on this machine only.")
    else:
        return ""
    return words % {"account": name_of(account)}


def send_link(user: User, purpose: Link.Purpose, url: str) -> str:
    """Returns why the mail did not go, or nothing if it did. Call it outside any transaction."""
    if not user.email:
        return _("This user has no email address.")
    choice = chosen()  # Read once, so that the settings which are checked are those used.
    if (problem := obstacle(choice, user.email)) or choice is None:
        return problem
    message = Message(
        key=str(uuid4()),
        type=f"notify.{purpose}",
        address=user.email,
        created_at=timezone.now(),
        content=_content(user, purpose, url),
    )
    outcome = send_directly(new_sender(choice.account), message)
    if isinstance(outcome, Accepted):
        return ""
    error = getattr(outcome, "error", None) or getattr(outcome, "reason", "")
    return _("The mail server did not take it: %(error)s") % {"error": error}


def _content(user: User, purpose: Link.Purpose, url: str) -> ChannelContent:
    if purpose == Link.Purpose.INVITATION:
        title = _("You are invited to Notify")
        first = _("You are invited to Notify as %(name)s. Open this link to choose a password:")
        last = _("The link works once, within 7 days.")
    else:
        title = _("Reset your Notify password")
        first = _("Open this link to choose a new password for %(name)s:")
        last = _("The link works once, within an hour. If you did not ask for it, ignore it.")
    body = "\n\n".join([first % {"name": user.get_username()}, url, last])
    return ChannelContent(title=title, body=body)
