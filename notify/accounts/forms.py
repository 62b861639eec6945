"""An account's form. The provider's part of it is built from that provider's config schema."""

from collections.abc import Iterator
from typing import Any, ClassVar

from django import forms
from django.utils.html import escape
from django.utils.text import capfirst
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold import widgets

from channels.models import Account
from core.admin.forms import show_problems
from core.admin.widgets import ListField, ValuesField
from core.errors import Invalid, NotifyError
from core.schemas import parse
from core.validation.origins import origin_of
from notify.accounts.actions import merged_config, new_account
from notify.accounts.limit_fields import (
    DomainLimitsField,
    WarmUpField,
    caps_as_text,
    limits_as_text,
)
from notify.accounts.presenters import public_config
from notify.accounts.schemas import AccountChange, AccountIn, ProviderOut

PREFIX = "config_"
SPELLINGS = {
    word.lower(): word
    for word in ("AES", "API", "DKIM", "gRPC", "ID", "IMAP", "OAuth", "SID", "TLS", "URL", "VAPID")
}
OPTIONS = ("enabled", "rank", "concurrency", "on_unknown", "forward_url")
EMAIL_LIMITS = ("warm_up", "domain_limits")


class AccountForm(forms.ModelForm):
    """`form_for` makes the subclass for one provider. A valid form has a `change`."""

    provider_code: ClassVar[str]
    by_operator: ClassVar[bool]
    change: AccountChange

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["forward_url"] = origin_of(self.instance.forward_url)
        if rank := self.fields.get("rank"):
            rank.help_text = _(
                "Among several accounts of a channel, the lowest rank is the default. Give this "
                "one a rank before you add a second."
            )
        if "warm_up" in self.fields:
            self.fields["warm_up"], self.fields["domain_limits"] = (
                WarmUpField(),
                DomainLimitsField(),
            )
            self.initial["warm_up"] = caps_as_text(self.instance.warm_up)
            self.initial["domain_limits"] = limits_as_text(self.instance.domain_limits)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        data = self.cleaned_data
        given = {name: _or_none(data[name]) for name in OPTIONS}
        given |= {name: data[name] for name in EMAIL_LIMITS if name in data}
        if given.get("warm_up"):  # Its reserve, which the form does not show, stays.
            given["warm_up"] = (self.instance.warm_up or {}) | given["warm_up"]
        given["config"] = dict(self._changed_settings())
        rate = {"count": data["rate_count"], "per_seconds": data["rate_per_seconds"]}
        given["rate_limit"] = rate if any(n is not None for n in rate.values()) else None
        try:
            if self.instance.pk:
                self.change = parse(AccountChange, given)
                if self.change.config:
                    merged_config(self.instance, self.change.config, by_operator=self.by_operator)
            else:
                given |= {"code": data["code"], "channel": data["channel"]}
                given["tenant"] = _or_none(data["tenant"])
                self.change = new = parse(AccountIn, given | {"provider": self.provider_code})
                new_account(data["app"], new, by_operator=self.by_operator)
        except Invalid as error:
            named = {_field_for(path): problems for path, problems in error.details.items()}
            show_problems(self, Invalid.fields(named))
        except NotifyError as error:
            self.add_error(None, error.message)

    def _changed_settings(self) -> Iterator[tuple[str, Any]]:
        yield from ((name, None) for name in self.cleaned_data.get("forget", ()))
        for name in self.changed_data:
            if name.startswith(PREFIX):
                value = self.cleaned_data[name]
                value = value.replace("\r\n", "\n") if isinstance(value, str) else value
                yield name.removeprefix(PREFIX), _or_none(value)


def form_for(
    provider: ProviderOut | None, account: Account | None, *, by_operator: bool
) -> type[AccountForm]:
    """Without a provider, as when it was uninstalled, the form leaves the config alone."""
    fields: dict[str, Any] = {}
    if provider and (by_operator or not provider.operator_only):
        fields = _config_fields(provider.config_schema, account)
    if provider and not account:
        fields["channel"] = forms.ChoiceField(
            label=_("Channel"),
            choices=[(channel.value, channel.label) for channel in provider.channels],
            widget=widgets.UnfoldAdminSelectWidget,
        )
    facts = {"provider_code": provider.code if provider else "", "by_operator": by_operator}
    return type("AccountForm", (AccountForm,), fields | facts)


def _config_fields(schema: dict[str, Any], account: Account | None) -> dict[str, forms.Field]:
    shown = public_config(account) if account else {}
    hidden = set(account.config) - set(shown) if account else set()
    fields, forgettable = {}, []
    for name, described in schema["properties"].items():
        label, help_text = words_of(name, described)
        described = _flattened(described, schema)
        is_required = name in schema.get("required", ())
        fields[PREFIX + name] = field = _field(described)
        field.label, field.help_text = gettext(label), escape(gettext(help_text))
        field.required = is_required and name not in hidden and described.get("type") != "boolean"
        if name in shown or not described.get("writeOnly"):
            field.initial = shown.get(name, described.get("default"))
        if name in hidden:
            field.widget.attrs["placeholder"] = _("Set. Leave this empty to keep it.")
            forgettable += [] if is_required else [(name, field.label)]
    if forgettable:
        fields["forget"] = forms.MultipleChoiceField(
            label=_("Remove"),
            choices=forgettable,
            required=False,
            widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        )
    return fields


def words_of(name: str, described: dict[str, Any]) -> tuple[str, str]:
    """A setting's label and help in English, which the catalogue of translations holds too."""
    words = (SPELLINGS.get(word, word) for word in name.split("_"))
    title = described.get("title", name.replace("_", " ").title())
    is_made_up = title == name.replace("_", " ").title()  # Pydantic made it from the name.
    label = " ".join(words) if is_made_up else title
    return label if label.startswith("gRPC") else capfirst(label), described.get("description", "")


def _flattened(described: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Without the `anyOf` of an optional value, and the `$ref` of an enum."""
    kinds = [kind for kind in described.get("anyOf", ()) if kind.get("type") != "null"]
    merged = kinds[0] | described if kinds else described
    return dict(schema.get("$defs", {}).get(merged.get("$ref", "").rpartition("/")[2], {}) | merged)


def _field(described: dict[str, Any]) -> forms.Field:
    area = widgets.UnfoldAdminTextareaWidget({"rows": 1, "spellcheck": "false"})
    match described:
        case {"writeOnly": True}:
            # A password box drops a PEM key's line breaks, and browsers fill in the admin's own.
            area.attrs["class"] += " is-secret"
            return forms.CharField(widget=area)
        case {"enum": values}:
            choices = [("", "---------"), *((value, value) for value in values)]
            return forms.ChoiceField(choices=choices, widget=widgets.UnfoldAdminSelectWidget)
        case {"type": "boolean"}:
            return forms.BooleanField(widget=widgets.UnfoldBooleanSwitchWidget)
        case {"type": "integer"}:
            return forms.IntegerField(widget=widgets.UnfoldAdminIntegerFieldWidget)
        case {"type": "string"}:
            return forms.CharField(widget=widgets.UnfoldAdminTextInputWidget)
        case {"type": "number"}:
            return forms.FloatField(widget=widgets.UnfoldAdminDecimalFieldWidget)
        case {"type": "array", "items": {"type": "string"}}:
            return ListField()
        case {"type": "object"}:
            return ValuesField()
    return forms.JSONField(widget=area)  # Only another package's provider has such a setting.


def _field_for(path: str) -> str:
    renamed = {"rate_limit.count": "rate_count", "rate_limit.per_seconds": "rate_per_seconds"}
    if (first := path.partition(".")[0]) in EMAIL_LIMITS:
        return first
    return renamed.get(path, path.replace("config.", PREFIX, 1))


def _or_none(value: Any) -> Any:
    return None if value == "" else value
