"""Presents accounts and providers for the API, without any stored secret."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from channels.accounts.registry import provider_class, provider_names
from channels.accounts.tenants import load_accounts
from channels.models import Account
from core.db.pagination import Page
from core.errors import PageTokenInvalid
from core.models import App
from core.validation.origins import origin_of
from core.vocabulary import OUTSIDE_CHANNELS
from notify.accounts.schemas import AccountOut, ProviderOut, ProviderQuery, WarmUpToday
from outbox.accounts.allowances import daily_cap, warm_up_today
from outbox.accounts.choice import use_of
from outbox.accounts.health import health_of


def present(app: App, accounts: Sequence[Account], *, with_hook_url: bool) -> list[AccountOut]:
    health = health_of(app, accounts)
    load_accounts((app, account.tenant) for account in accounts)
    return [
        AccountOut.model_validate(
            vars(account)
            | {
                "config": public_config(account),
                "rate_limit": account.rate_limit,
                "warm_up_today": today_of(account),
                "forward_url": origin_of(account.forward_url),
                "secret": account.new_secret,
                "hook_url": account.hook_url if with_hook_url else None,
                "health": health[account.pk],
                "use": use_of(app, account),
            }
        )
        for account in accounts
    ]


def today_of(account: Account) -> WarmUpToday | None:
    if not account.warm_up:
        return None
    day = warm_up_today(account)
    return WarmUpToday(day=day.number, cap=daily_cap(account, day.number).most, used=day.used)


def public_config(account: Account) -> dict[str, Any]:
    return account.public_part("config", account.config)


@cache
def providers() -> list[ProviderOut]:
    return [
        ProviderOut(
            code=code,
            title=kind.title,
            channel=kind.channel,
            channels=[channel for channel in OUTSIDE_CHANNELS if kind.serves(channel)],
            operator_only=kind.operator_only,
            has_hook=kind.implements("receive"),
            config_schema=kind.config_class.model_json_schema(),
        )
        for code in provider_names()
        for kind in [provider_class(code)]
    ]


def page_of_providers(query: ProviderQuery) -> Page[ProviderOut]:
    """A page's token is the code of its first provider."""
    codes = [provider.code for provider in providers()]
    if query.page_token and query.page_token not in codes:
        raise PageTokenInvalid
    start = codes.index(query.page_token) if query.page_token else 0
    end = start + query.page_size
    return Page(
        items=providers()[start:end],
        next_page_token=codes[end] if end < len(codes) else None,
        total=len(codes) if query.include_total else None,
    )
