"""Accounts and providers as callers read them. No secret passes here."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from channels.models import Account
from channels.registry import UnknownProvider, provider_class, provider_names
from core.models import App
from core.vocabulary import OUTSIDE_CHANNELS
from notify.accounts.schemas import AccountOut, ProviderOut
from outbox.operating.health import health_of


def present(app: App, accounts: Sequence[Account]) -> list[AccountOut]:
    health = health_of(app, accounts)
    return [
        AccountOut.model_validate(
            vars(account)
            | {
                "config": public_config(account),
                "rate_limit": account.rate_limit,
                "hook_url": account.hook_url,
                "health": health[account.pk],
            }
        )
        for account in accounts
    ]


def public_config(account: Account) -> dict[str, Any]:
    try:
        return provider_class(account.provider).config_class.without_secrets(account.config)
    except UnknownProvider:
        return {}  # It was uninstalled, and nothing else knows which keys are secret.


@cache
def providers() -> list[ProviderOut]:
    return [
        ProviderOut(
            code=code,
            title=kind.title,
            channel=kind.channel,
            channels=[channel for channel in OUTSIDE_CHANNELS if kind.serves(channel)],
            operator_only=kind.operator_only,
            has_hook=kind.offers("receive"),
            config_schema=kind.config_class.model_json_schema(),
        )
        for code in provider_names()
        for kind in [provider_class(code)]
    ]
