"""An email account's warm-up and domain limits, typed as numbers and lines."""

import re
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _
from unfold import widgets

_NUMBER = r"([0-9]{1,12})"
_DOMAIN_LINE = re.compile(rf"([^\s:]+)\s*[:\s]\s*{_NUMBER}\s*/\s*{_NUMBER}")


def caps_as_text(warm_up: dict[str, Any] | None) -> str:
    return " ".join(map(str, warm_up["daily_caps"])) if warm_up else ""


def limits_as_text(limits: dict[str, Any] | None) -> str:
    return "\n".join(
        f"{domain}: {limit['count']} / {limit['per_seconds']}"
        for domain, limit in (limits or {}).items()
    )


class WarmUpField(forms.CharField):
    widget = widgets.UnfoldAdminTextInputWidget

    def __init__(self) -> None:
        help_text = _("A cap for each day, such as 50 100 200. The last one holds.")
        super().__init__(label=_("Warm-up"), help_text=help_text, required=False)

    def clean(self, value: Any) -> Any:
        # A comma within a number is refused, since "1,000" would read as two caps.
        caps = super().clean(value).replace(", ", " ").split()
        if not all(re.fullmatch(_NUMBER, cap) for cap in caps):
            raise forms.ValidationError(_("Give whole numbers with spaces between: 50 100 1000."))
        return {"daily_caps": list(map(int, caps))} if caps else None


class DomainLimitsField(forms.CharField):
    widget = widgets.UnfoldAdminTextareaWidget({"rows": 2, "spellcheck": "false"})

    def __init__(self) -> None:
        help_text = _("One a line. “gmail.com: 100 / 60” allows 100 messages in 60 seconds.")
        super().__init__(label=_("Domain limits"), help_text=help_text, required=False)

    def clean(self, value: Any) -> Any:
        limits = {}
        for line in filter(None, map(str.strip, super().clean(value).splitlines())):
            if not (found := _DOMAIN_LINE.fullmatch(line)):
                problem = _("“%(line)s” should read like “gmail.com: 100 / 60”.")
                raise forms.ValidationError(problem % {"line": line[:100]})
            if found[1] in limits:
                raise forms.ValidationError(_("%(domain)s is given twice.") % {"domain": found[1]})
            limits[found[1]] = {"count": int(found[2]), "per_seconds": int(found[3])}
        return limits or None
