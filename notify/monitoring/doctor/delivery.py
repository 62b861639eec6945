"""Doctor checks for what blocks an app's messages or the operators' alerts."""

from collections.abc import Iterator

from django.conf import settings

from channels import capture
from channels.accounts.selectors import accounts_of, check_config, sender_for
from channels.models import Account
from channels.providers.push.gateway import GatewayConfig
from channels.providers.webhook import WebhookConfig
from channels.transport.ssrf import refused_addresses
from core.encryption import UnreadableSecret
from core.errors import Invalid
from core.models import App, Recipient
from core.validation.origins import is_on_loopback
from core.vocabulary import Channel
from notify.bounces.mailboxes import failing_mailboxes
from notify.monitoring.doctor.findings import Finding, error, warning
from notify.monitoring.levels import account_states, failing_tenant_accounts_by_app
from notify.monitoring.operators import alerting_app, request_for, route_to
from outbox.accounts.choice import choose
from outbox.retry.policy import pauses_of


def examine() -> Iterator[Finding]:
    try:
        apps = list(App.objects.order_by("code"))
        for app in apps:
            yield from _examine_app(app)
        yield from _installation(apps)
        yield from _alerts()
    except UnreadableSecret:
        yield error(
            "Stored secrets cannot be opened with NOTIFY_SECRET_KEY.",
            "Set the key that they were made with, or add it to NOTIFY_OLD_SECRET_KEYS.",
        )
    for account in account_states():
        if account.state == "failing":
            yield error(
                f"The account {account.app}/{account.code} is failing: {account.error}",
                "Fix it in the admin, or wait for the provider. Its messages then go out.",
            )
    for app_code, code, cause in failing_mailboxes():
        yield error(
            f"The bounce mailbox of the account {app_code}/{code} cannot be read: {cause}",
            "Check the account's IMAP settings. Its bounces wait in the mailbox.",
        )
    for code, count in failing_tenant_accounts_by_app().items():
        if count:
            yield warning(
                f"Tenants' accounts that are failing in the app {code}: {count:,}.",
                "The dashboard shows them. Their messages wait until they work again.",
            )


def _examine_app(app: App) -> Iterator[Finding]:
    accounts = accounts_of(app).values()
    served = {Channel.IN_APP, *(a.channel for a in accounts if a.enabled and not a.superseded)}
    for channel in app.default_channels:
        if undecided := choose(app, channel).undecided:
            codes = ", ".join(account.code for account in undecided)
            yield warning(
                f"The app {app.code} has several {channel} accounts and no default: {codes}.",
                "Give one a rank, or name the account in every send.",
            )
    for channel in app.default_channels:
        if channel not in served and not capture.is_on(app):
            yield warning(
                f"The app {app.code} sends by {channel}, and has no enabled account for it.",
                f"Add one in the admin, or take {channel} out of the app's default channels.",
            )
    for pause in pauses_of(app):
        if pause.account:
            scope = f" --account {pause.account.code}"
        else:
            scope = f" --channel {pause.channel}" if pause.channel else ""
        yield warning(
            f"Delivery in the app {app.code} is paused for {pause}.",
            f"Run `notify resume --app {app.code}{scope}`.",
        )
    for account in accounts:
        name = f"{app.code}/{account.code}"
        try:
            check_config(account.provider, account.channel, account.config)
        except Invalid as failure:
            yield error(f"The account {name} is unusable: {failure.message}", "Edit the account.")
            continue
        yield from _unprotected(account, name)
        for address in refused_addresses(account.config):
            yield error(
                f"The account {name} points at {address}, which outbound calls may not reach.",
                f"Add {address} to NOTIFY_ALLOWED_NETWORKS.",
            )


def _unprotected(account: Account, name: str) -> Iterator[Finding]:
    config = sender_for(account).provider.config
    if isinstance(config, GatewayConfig) and config.grpc_target and not config.grpc_tls:
        yield warning(
            f"The account {name} calls its gateway without TLS, so its secret and messages "
            "travel in the clear.",
            "Serve the gateway over TLS, and set the account's grpc_tls to true.",
        )
    if isinstance(config, WebhookConfig) and not config.secret:
        yield warning(
            f"The account {name} has no secret, so its webhooks are not signed.",
            "Save it in the admin, which makes one and shows it once.",
        )


def _installation(apps: list[App]) -> Iterator[Finding]:
    given = settings.NOTIFY
    live = [app for app in apps if not capture.is_on(app)]
    accounts = [account for app in live for account in accounts_of(app).values()]
    if is_on_loopback(given.public_url) and any(map(_carries_links, accounts)):
        yield warning(
            "NOTIFY_PUBLIC_URL is on loopback, so mail that leaves this machine has no unsubscribe "
            "link, broadcasts of it are refused, and no receipt arrives.",
            "Set it to the address at which recipients and providers reach Notify.",
        )
    if given.deliver_only_to and live == apps:
        yield error(
            "NOTIFY_DELIVER_ONLY_TO does nothing without capture: everyone is reached.",
            "Set NOTIFY_DELIVERY=capture too.",
        )
    elif given.deliver_only_to and live:
        yield warning(
            "NOTIFY_DELIVER_ONLY_TO does not limit the apps that do not capture: "
            f"{', '.join(app.code for app in live)}.",
            "Set NOTIFY_DELIVERY=capture, unless they are meant to reach everyone.",
        )


def _carries_links(account: Account) -> bool:
    is_real = not sender_for(account).provider.captures
    return is_real and account.channel in (Channel.EMAIL, Channel.SMS)


def _alerts() -> Iterator[Finding]:
    if not (targets := settings.NOTIFY.alert_to):
        return
    if (app := alerting_app()) is None:
        yield error(
            f"There is no app {settings.NOTIFY.alert_app!r} to carry operator alerts.",
            "Set NOTIFY_ALERT_APP to an app's code.",
        )
        return
    accounts = {code: account for code, account in accounts_of(app).items() if account.enabled}
    for target in targets:
        if problem := _problem_with(app, target, accounts):
            yield error(
                f"Alerts cannot reach {target} (NOTIFY_ALERT_TO): {problem}",
                "Give an email address, a phone number, account:CODE or recipient:ID that the "
                f"app {app.code} can serve.",
            )
    for code in accounts:
        others = {other: account for other, account in accounts.items() if other != code}
        before, after = ([route_to(app, t, each) for t in targets] for each in (accounts, others))
        if any(before) and not any(after):
            yield warning(
                f"Only {app.code}/{code} carries alerts, so nobody hears when it fails itself.",
                "Add a target on another account to NOTIFY_ALERT_TO.",
            )


def _problem_with(app: App, target: str, accounts: dict[str, Account]) -> str:
    if (route := route_to(app, target, accounts)) is None:
        return "no enabled account serves it."
    try:
        request_for(route, "Test", "Test")
    except Invalid as failure:
        return failure.message
    people = Recipient.objects.filter(app=app, active=True)
    if isinstance(route["to"], str) and not people.filter(external_id=route["to"]).exists():
        return "there is no such recipient."
    return ""
