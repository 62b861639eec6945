"""Creates, changes, tests and deletes an app's accounts."""

from collections.abc import Mapping
from copy import copy
from datetime import timedelta
from typing import Any

from django.db import transaction

from channels.accounts.account_test import Captured, send_test
from channels.accounts.registry import provider_class, provider_names
from channels.accounts.selectors import check_config
from channels.config import merge_config
from channels.models import Account
from channels.outcomes import Accepted, Skipped
from channels.providers.webhook import WebhookConfig
from core.auth.rotation import Rotation, check_no_grace_is_cut
from core.db.lookups import find, unique
from core.db.sql import database_now
from core.errors import BusinessError, Conflict, Invalid, PermissionDenied
from core.models import App
from core.validation.origins import url_to_store
from core.vocabulary import Channel
from notify.accounts.dns.records import SenderRecords, check_records
from notify.accounts.dns.sender import sender_of
from notify.accounts.schemas import AccountChange, AccountIn, Trial, TrialResult
from notify.tenants.first_use import ensure_tenants
from outbox.accounts.allowances import release_held
from outbox.accounts.choice import supersede_mailboxes
from outbox.accounts.health import has_unfinished_entries, note_new_settings, note_test
from outbox.worker.complete.refusal_review import note_passed_test

MAX_ACCOUNTS_PER_APP = 200  # Its own.
MAX_ACCOUNTS_PER_TENANT = 50
MAX_TENANT_ACCOUNTS_PER_APP = 20_000


def find_account(app: App, code: str) -> Account:
    account = find(Account.objects.filter(app=app, for_events=False), code=code)
    account.app = app
    return account


def create_account(app: App, new: AccountIn, *, by_operator: bool = False) -> Account:
    """`by_operator` says that the installation's operator acts, and not one of an app's."""
    account = new_account(app, new, by_operator=by_operator)
    with unique(f"The account {new.code!r}"):
        ensure_tenants(app.pk, [new.tenant])
        _save(account, new)
    created = find_account(app, new.code)
    created.new_secret = account.new_secret
    return created


def new_account(app: App, new: AccountIn, *, by_operator: bool) -> Account:
    """Return a validated account that is not yet saved."""
    if new.channel == Channel.IN_APP:
        raise Invalid.field("channel", "The inbox needs no account.")
    account = Account(app=app, code=new.code, channel=new.channel.value, provider=new.provider)
    account.tenant = new.tenant or ""
    _check_room(app, account.tenant)
    _check_limits(account, new)
    account.config = merged_config(account, new.config, by_operator=by_operator)
    return account


def _check_limits(account: Account, change: AccountChange) -> None:
    for name in ("warm_up", "domain_limits"):
        if getattr(change, name) and account.channel != Channel.EMAIL:
            raise Invalid.field(name, "Only an email account takes this.")


def _check_room(app: App, tenant: str) -> None:
    own = Account.objects.filter(app=app, tenant=tenant, for_events=False).count()
    if not tenant:
        if own >= MAX_ACCOUNTS_PER_APP:
            raise Invalid.field("code", f"An app has at most {MAX_ACCOUNTS_PER_APP} accounts.")
    elif own >= MAX_ACCOUNTS_PER_TENANT:
        raise Invalid.field("tenant", f"A tenant has at most {MAX_ACCOUNTS_PER_TENANT} accounts.")
    elif Account.objects.filter(app=app).exclude(tenant="").count() >= MAX_TENANT_ACCOUNTS_PER_APP:
        most = MAX_TENANT_ACCOUNTS_PER_APP
        raise Invalid.field("tenant", f"An app's tenants have at most {most} accounts in all.")


@transaction.atomic
def change_account(
    app: App, code: str, change: AccountChange, *, by_operator: bool = False
) -> Account:
    app.bump_revision()  # Locks the app, so that two merges cannot lose each other's keys.
    account = find_account(app, code)
    config = account.config
    if change.config:
        account.config = merged_config(account, change.config, by_operator=by_operator)
    _check_limits(account, change)
    limits = account.warm_up, account.domain_limits
    _save(account, change)
    if account.config != config:
        note_new_settings(account)
    if any(limits) and limits != (account.warm_up, account.domain_limits):
        transaction.on_commit(lambda: release_held(account))
    return account


@transaction.atomic
def delete_account(app: App, code: str) -> None:
    account = find_account(app, code)
    if has_unfinished_entries(app, account):
        raise Conflict(f"Entries still wait for {code!r}. Let them go out, or cancel them.")
    supersede_mailboxes(app, account)
    account.delete()


@transaction.atomic
def delete_tenant_accounts(app: App, tenant: str) -> None:
    """For a tenant's deletion. Remove its entries first, or they would use the app's accounts."""
    for account in Account.objects.filter(app=app, tenant=tenant).exclude(tenant=""):
        account.app = app
        account.delete()


def try_account(app: App, code: str, trial: Trial, *, by_operator: bool = False) -> TrialResult:
    """Send one real message, bypassing the outbox, and say what the provider answered."""
    account = copy(find_account(app, code))
    if trial.config:
        account.config = merged_config(account, trial.config, by_operator=by_operator)
    match send_test(account, trial.address or "", trial.provider_template):
        case Accepted():
            if not trial.config:
                note_passed_test(account)
                note_test(account, passed=True)
            return TrialResult(ok=True, error=None)
        case Captured():
            return TrialResult(ok=True, captured=True, error=None)
        case Skipped(reason):
            return TrialResult(ok=False, error=f"The provider skipped the message: {reason}.")
        case failure:
            if not trial.config:
                note_test(account, passed=False)
            return TrialResult(ok=False, error=failure.error)


def check_dns(app: App, code: str) -> SenderRecords:
    if (sender := sender_of(find_account(app, code))) is None:
        return SenderRecords(domain=None, records=[])
    return check_records(sender)


def merged_config(
    account: Account, given: Mapping[str, Any], *, by_operator: bool
) -> dict[str, Any]:
    """The account's config with these keys changed, checked against its provider."""
    is_known = account.provider in provider_names()
    if is_known and provider_class(account.provider).operator_only and not by_operator:
        raise PermissionDenied(
            f"{account.provider} does not pass the address check, so only the installation's "
            "operator may set it up, in the admin."
        )
    config = merge_config(account.config, given)
    check_config(account.provider, account.channel, config)
    return config


def _save(account: Account, change: AccountChange) -> None:
    for name, value in change.given().items():
        if name == "forward_url":
            account.forward_url = url_to_store(value or "", account.forward_url)
        elif name == "on_unknown":
            account.on_unknown = value or ""
        elif name not in ("config", "tenant"):
            setattr(account, name, value)
    if account.provider in provider_names():
        config_class = provider_class(account.provider).config_class
        if secret := config_class.generated_secret(account.config):
            account.config = account.config | {"secret": secret}
            account.new_secret = secret
    account.save()


@transaction.atomic
def rotate_secret(app: App, code: str, rotation: Rotation) -> Account:
    """Give a webhook account a new secret. The old one signs too, during the grace."""
    app.bump_revision()
    account = find_account(app, code)
    if account.provider != "webhook":
        raise BusinessError(f"Only a webhook account signs, and {code!r} is {account.provider}.")
    now, config = database_now(), WebhookConfig.model_validate(account.config)
    check_no_grace_is_cut(
        rotation, config.old_secret_expires_at if config.old_secret else None, now
    )
    old = account.config.get("secret") if rotation.grace_seconds else None
    ends_at = (now + timedelta(seconds=rotation.grace_seconds)).isoformat(timespec="seconds")
    keys = {"secret": None, "old_secret": old, "old_secret_expires_at": old and ends_at}
    return change_account(app, code, AccountChange(config=keys))
