"""Turns a Django `EmailMessage` into the fields of sends."""

import re
from collections.abc import Iterable, Iterator
from email.message import Message
from email.utils import collapse_rfc2231_value, getaddresses, quote
from typing import Any

from django.conf import settings
from django.core.mail import EmailMessage

from notify_client.types import Attachment

MAX_TARGETS = 1000
MAX_TITLE = 255
MAX_NAME = 255
# Mail that reached everyone before, such as a password reset, must not stop at an unsubscribe.
# Nor may those who read Notify's data use its link.
# It goes as Django built it, in no layout.
DEFAULT_FIELDS = {"type": "django.email", "mandatory": True, "sensitive": True, "layout": None}
# Notify writes these itself, and refuses them from a caller.
OWN_HEADERS = re.compile(
    r"from|sender|to|cc|bcc|reply-to|subject|date|message-id|return-path|mime-version"
    r"|dkim-signature|content-.*|resent-.*",
    re.IGNORECASE,
)


def sends_of(message: EmailMessage) -> Iterator[dict[str, Any]]:
    """Each address in `to` gets a mail of its own. Only the first carries `cc` and `bcc`."""
    to, cc, bcc = (_mailboxes(field) for field in (message.to, message.cc, message.bcc))
    if not to:
        to, cc, bcc = cc | bcc, {}, {}
    targets = [_target(address, name) for address, name in to.items()]
    if cc or bcc:
        yield _send_to([targets.pop(0)], message, cc=list(cc), bcc=list(bcc))
    for start in range(0, len(targets), MAX_TARGETS):
        yield _send_to(targets[start : start + MAX_TARGETS], message)


def _target(address: str, name: str) -> dict[str, str]:
    name = " ".join(name.split())[:MAX_NAME]
    return {"email": address, "name": name} if name else {"email": address}


def _send_to(targets: list[Any], message: EmailMessage, **copies: list[str]) -> dict[str, Any]:
    subject = str(message.subject).strip() or "(no subject)"
    content: dict[str, Any] = {
        "title": subject if len(subject) <= MAX_TITLE else subject[: MAX_TITLE - 1] + "…",
        "html" if message.content_subtype == "html" else "body": str(message.body),
        "overrides": {"email": _envelope(message) | copies},
    }
    attachments = [_attachment(attached) for attached in message.attachments]
    for text, content_type in getattr(message, "alternatives", ()):
        if field := {"text/html": "html", "text/plain": "body"}.get(content_type):
            content[field] = text.decode() if isinstance(text, bytes) else str(text)
        else:
            attachments.append(_attachment((None, text, content_type)))
    return {
        **DEFAULT_FIELDS,
        **getattr(settings, "NOTIFY_EMAIL_FIELDS", {}),
        **getattr(message, "notify", {}),
        "to": targets,
        "channels": ["email"],
        "content": content,
        "attachments": attachments,
    }


def _envelope(message: EmailMessage) -> dict[str, Any]:
    headers = {str(name): str(value) for name, value in message.extra_headers.items()}
    given = {name.lower(): [value] for name, value in headers.items()}
    sender = _mailboxes(given.get("from", [message.from_email]))
    reply_to = _mailboxes(given.get("reply-to", message.reply_to))
    fields = {
        "from_name": next(iter(sender.values()), ""),
        "reply_to": next(iter(reply_to), ""),
        "headers": {
            name: text for name, text in headers.items() if not OWN_HEADERS.fullmatch(name)
        },
    }
    return {name: value for name, value in fields.items() if value}


def _mailboxes(texts: Iterable[Any]) -> dict[str, str]:
    """Names by address. Text that is no address stays as it is, for Notify to refuse by name."""
    return {
        address or text: name
        for text in map(str, filter(None, texts))
        for name, address in getaddresses([text])
    }


def _content_type(part: Message) -> str:
    """With its parameters, such as a calendar's `method`. The file's name travels by itself."""
    content_type = part.get_content_type()
    for name, given in (part.get_params() or [])[1:]:
        value = collapse_rfc2231_value(given)
        if name != "name" and value and value.isascii() and value.isprintable():
            is_token = re.fullmatch(r"[\w.+-]+", value)
            content_type += f"; {name}={value}" if is_token else f'; {name}="{quote(value)}"'
    return content_type


def _attachment(attached: Any) -> Attachment:
    if isinstance(attached, Message):
        data = attached.get_payload(decode=True) or attached
        attachment = _attachment((attached.get_filename(), data, attached.get_content_type()))
        attachment["content_type"] = _content_type(attached)
        if content_id := attached["Content-ID"]:
            attachment["content_id"] = content_id.strip("<>")
        return attachment
    filename, data, content_type = attached
    if isinstance(data, EmailMessage):
        data = data.message()
    if isinstance(data, Message):
        data = data.as_bytes()
    content_type = content_type or "application/octet-stream"
    if isinstance(data, str):
        data = data.encode()
        if content_type.startswith("text/") and "charset" not in content_type.lower():
            content_type += "; charset=utf-8"
    return {"filename": filename or "attachment", "content_type": content_type, "data": data}
