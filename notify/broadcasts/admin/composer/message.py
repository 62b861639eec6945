"""The form of one message or variant, to and from the API's `content` or `template`."""

import json
from copy import deepcopy
from hashlib import sha256
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import PickerField
from core.errors import Invalid
from core.models import App
from notify.broadcasts.admin.composer import fields
from notify.templates.blocks import blocks_html

_TAKES_VARIABLES = {"data-takes-variables": True}
# Where each field's value sits in `content`.
PATHS = {
    **{name: (name,) for name in ("title", "summary", "body", "html", "image_url")},
    "from_name": ("overrides", "email", "from_name"),
    "reply_to": ("overrides", "email", "reply_to"),
    "sms": ("overrides", "sms", "body"),
}
SOURCES = [("write", _("Write it here")), ("template", _("Use a template"))]
EDITORS = [("text", _("Text")), ("blocks", _("Blocks")), ("html", _("HTML"))]


class MessageForm(forms.Form):
    name = fields.text(_("Variant's name"), maxlength=100)
    weight = fields.number(
        _("Weight"), _("A variant of weight 2 goes to twice as many as one of 1."), initial=1
    )
    source = fields.radios(_("Content"), SOURCES, "write")
    template = PickerField("templates", label=_("Template"), required=False)

    title = fields.text(_("Subject"), **_TAKES_VARIABLES)
    editor = fields.radios(_("Write with"), EDITORS, "text")
    body = fields.paragraphs(_("Text"), rows=10, **_TAKES_VARIABLES)
    markdown = fields.switch(
        _("Markdown"), _("**bold**, *italic*, [a link](https://example.com), # a heading")
    )
    blocks = forms.JSONField(label=_("Blocks"), required=False)
    html = fields.paragraphs(_("HTML for email"), rows=14, spellcheck="false", **_TAKES_VARIABLES)

    summary = fields.text(
        _("Summary"), _("Mail programs show it after the subject."), **_TAKES_VARIABLES
    )
    link = fields.text(_("Link"), _("What the message opens."), **_TAKES_VARIABLES)
    image_url = fields.text(_("Address of an image"))
    from_name = fields.text(_("Sender's name in email"), _("By default, that of the account."))
    reply_to = fields.text(_("Replies go to"))
    sms = fields.paragraphs(_("Text for SMS"), rows=2, **_TAKES_VARIABLES)

    # The parts of content from the API that have no field here.
    rest = forms.JSONField(required=False, widget=forms.HiddenInput)
    keeps_rest = fields.switch(_("Keep what else was set through the API"), initial=True)

    def __init__(self, app: App, index: int, data: Any, initial: dict[str, Any]) -> None:
        self.app, self.app_id = app, app.pk
        super().__init__(data, initial=initial, prefix=f"m{index}")

    @property
    def blocks_text(self) -> str:
        return json.dumps(self.initial.get("blocks") or [])

    def message(self, documents: dict[str, Any]) -> dict[str, Any]:
        """Its `template` or `content`. Its blocks are added to `documents`."""
        given = self.cleaned_data
        if given["source"] == "template":
            if not given["template"]:
                raise Invalid.field("template", gettext("Pick a template."))
            return {"template": given["template"]}

        texts = {name: given[name] for name in PATHS}
        if given["editor"] != "html":
            texts["html"] = ""
        if given["editor"] == "blocks":
            if not given["blocks"]:
                raise Invalid.field("blocks", gettext("Add a block, or pick a starter."))
            texts["html"] = blocks_html(self.app, given["blocks"])
            documents[digest(texts["html"])] = given["blocks"]
        has_rest = given["keeps_rest"] and isinstance(given["rest"], dict)
        content: dict[str, Any] = deepcopy(given["rest"]) if has_rest else {}
        for name, value in texts.items():
            if value.strip():
                _put(content, PATHS[name], value)
        if given["link"]:
            content["action"] = {"type": "url", "param": given["link"]}
        if not content:
            raise Invalid.field("title", gettext("Write a subject and a text."))
        return {"content": content | ({"format": "markdown"} if given["markdown"] else {})}


def message_values(message: dict[str, Any], documents: dict[str, Any]) -> dict[str, Any]:
    """The form's values for what has a `template` or `content`."""
    if message.get("template"):
        return {"source": "template", "template": message["template"]}
    if not (rest := deepcopy(message.get("content"))):
        return {"markdown": True}
    values: dict[str, Any] = {name: _take(rest, path) for name, path in PATHS.items()}
    values["markdown"] = rest.pop("format", None) == "markdown"
    if (rest.get("action") or {}).get("type") == "url":
        values["link"] = rest.pop("action").get("param")
    if blocks := documents.get(digest(values["html"])):
        values |= {"editor": "blocks", "blocks": blocks, "html": ""}
    elif values["html"]:
        values["editor"] = "html"
    return values | {"rest": {name: it for name, it in rest.items() if it is not None} or None}


def digest(html: str) -> str:
    return sha256(html.encode()).hexdigest()


def _put(content: dict[str, Any], path: tuple[str, ...], value: str) -> None:
    *parents, name = path
    for parent in parents:
        if not isinstance(content.get(parent), dict):
            content[parent] = {}
        content = content[parent]
    content[name] = value


def _take(content: dict[str, Any], path: tuple[str, ...]) -> str:
    """Removes the text, and each parent that it leaves empty. A null stays: it hides a text."""
    name, *below = path
    if not content.get(name):
        return ""
    if not below:
        return str(content.pop(name))
    value = _take(content[name], tuple(below))
    if not content[name]:
        del content[name]
    return value
