"""Finds providers by name. A provider's module, and so its SDK, loads on first use."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from channels.provider import Provider

ENTRY_POINT_GROUP = "notify.providers"

BUILT_IN = {
    "aliyun": "channels.providers.sms.aliyun.provider:Aliyun",
    "apprise": "channels.providers.chat.apprise:Apprise",
    "dingtalk": "channels.providers.chat.dingtalk:DingTalk",
    "feishu": "channels.providers.chat.feishu:Feishu",
    "kook": "channels.providers.chat.kook.provider:Kook",
    "mailbox": "channels.providers.mailbox:Mailbox",
    "onebot": "channels.providers.chat.onebot.provider:OneBot",
    "slack": "channels.providers.chat.slack.provider:Slack",
    "smtp": "channels.providers.email.smtp:Smtp",
    "telegram": "channels.providers.chat.telegram.provider:Telegram",
    "twilio": "channels.providers.sms.twilio.provider:Twilio",
    "webhook": "channels.providers.webhook:Webhook",
    "wechat": "channels.providers.wechat.provider:Wechat",
    "wecom": "channels.providers.chat.wecom:WeCom",
}


class UnknownProvider(ValueError):
    pass


@cache
def _paths() -> dict[str, str]:
    installed = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINT_GROUP)}
    return installed | BUILT_IN


def provider_names() -> list[str]:
    return sorted(_paths())


@cache
def provider_class(name: str) -> type[Provider]:
    if name not in _paths():
        raise UnknownProvider(f"Unknown provider. Choose from: {', '.join(provider_names())}.")
    found: type[Provider] = resolve_name(_paths()[name])
    return found
