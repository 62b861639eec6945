"""Preferences as plain controls: quiet hours, and a section for each type that has a choice.

The object travels beside the controls, which are laid over it. So what they do not show survives.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any, get_args

from django import forms
from django.template.loader import render_to_string
from django.utils.dates import WEEKDAYS_ABBR
from django.utils.html import format_html_join
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.widgets import MEDIA, ValuesField
from core.admin.widgets.elements import Element
from core.preferences import ANY_TYPE, Weekday
from core.vocabulary import Channel

MAX_TYPES_SHOWN = 25  # Django takes 1,000 fields in a request.

DAYS = dict(zip(get_args(Weekday), WEEKDAYS_ABBR.values(), strict=True))
FREQUENCIES = {"at_once": _("At once"), "daily": _("Daily"), "weekly": _("Weekly")}
_ANSWERS = {"yes": True, "no": False}


class PreferencesWidget(forms.Widget):
    use_fieldset = True

    @property
    def media(self) -> forms.Media:
        return MEDIA + forms.Media(css={"all": ["core/preferences.css"]})

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> Any:
        stored, attrs = _read(value) or {}, attrs or {}
        types = _part(stored, "types")
        codes = list(dict.fromkeys([ANY_TYPE, *types]))
        rows = [_row(code, _part(types, code)) for code in codes[:MAX_TYPES_SHOWN]]
        picker = Element("notify-picker", {"kind": "types", "app": attrs.get("app")})
        context = {
            "name": name,
            "id": attrs.get("id"),
            "value": value or "",
            "hours": _part(stored, "quiet_hours"),
            "rows": [*rows, _row("", {})],
            "not_shown": len(codes) - len(rows),
            "picker": picker.render(f"{name}-{len(rows)}-code", "", {"label": _("Type")}),
            "channels": Channel.choices,
            "days": DAYS.items(),
            "frequencies": FREQUENCIES.items(),
        }
        return render_to_string("admin/preferences.html", context)

    def value_from_datadict(self, data: Any, files: Any, name: str) -> Any:
        stored = _read(data.get(name))
        if stored is None or f"{name}-start" not in data:
            return data.get(name)
        types = dict(_part(stored, "types"))
        for index in range(MAX_TYPES_SHOWN + 1):
            if code := data.get(f"{name}-{index}-code"):
                choice = _choice(data, f"{name}-{index}", _part(types, code))
                is_added = f"{name}-{index}-is-new" in data  # It may name a type that has a row.
                types[code] = _part(types, code) | choice if is_added else choice
        hours = _hours(data, name, _part(stored, "quiet_hours"))
        return json.dumps(_set(stored | {"quiet_hours": hours, "types": _set(types)}))


class PreferencesField(ValuesField):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.widget = PreferencesWidget()


def describe_preferences(preferences: Mapping[str, Any]) -> str:
    """For those who may only read them."""
    types = _part(preferences, "types")
    lines = [
        *_in_words({"quiet_hours": preferences.get("quiet_hours")}),
        *(f"{_title(code)}: {'; '.join(_in_words(each))}" for code, each in types.items()),
    ]
    return format_html_join("", "<p>{}</p>", zip(lines)) or "-"


def _read(text: Any) -> dict[str, Any] | None:
    try:
        return dict(ValuesField().to_python(text))
    except forms.ValidationError:
        return None


def _part(whole: Mapping[str, Any], name: str) -> dict[str, Any]:
    part = whole.get(name)
    return part if isinstance(part, dict) else {}


def _set(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in (None, "", {})}


def _hours(data: Any, prefix: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    given = _set({name: data.get(f"{prefix}-{name}") for name in ("start", "end")})
    return given and _set({"timezone": stored.get("timezone")}) | given


def _choice(data: Any, prefix: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    def read(name: str) -> str:
        return str(data.get(f"{prefix}-{name}", "")).strip()

    limit, frequency = read("limit"), read("frequency")
    digest = {
        "frequency": frequency,
        "at": read("at") if frequency != "at_once" else None,
        "weekdays": data.getlist(f"{prefix}-days") or None if frequency == "weekly" else None,
        "timezone": _part(stored, "digest").get("timezone"),
    }
    return _set(
        {
            "enabled": _ANSWERS.get(read("enabled")),
            "channels": data.getlist(f"{prefix}-channels") if read("only") else None,
            "frequency_limit": int(limit) if limit.isdecimal() and len(limit) < 10 else limit,
            "quiet_hours": _hours(data, prefix, _part(stored, "quiet_hours")),
            "muted": _ANSWERS.get(read("muted")),
            "digest": frequency and _set(digest),
        }
    )


def _title(code: str) -> str:
    return gettext("All types") if code == ANY_TYPE else code


def _row(code: str, choice: Mapping[str, Any]) -> dict[str, Any]:
    summary = "; ".join(_in_words(choice))
    return {"code": code, "title": _title(code), "summary": summary, "choice": choice}


def _in_words(choice: Mapping[str, Any]) -> Iterator[str]:
    if (enabled := choice.get("enabled")) is not None:
        yield gettext("Turned on") if enabled else gettext("Turned off")
    if isinstance(channels := choice.get("channels"), list):
        names = ", ".join(str(label) for value, label in Channel.choices if value in channels)
        yield gettext("Only by %s") % (names or Channel.IN_APP.label)
    if limit := choice.get("frequency_limit"):
        yield gettext("At most %s an hour") % limit
    if hours := _part(choice, "quiet_hours"):
        times = {name: hours.get(name, "?") for name in ("start", "end")}
        words = gettext("Quiet from %(start)s to %(end)s") % times
        if times["start"] == times["end"]:
            yield gettext("No quiet hours: the start and the end are equal")
        else:
            yield f"{words} ({hours['timezone']})" if hours.get("timezone") else words
    if (muted := choice.get("muted")) is not None:
        yield gettext("Muted") if muted else gettext("Not muted")
    if digest := _part(choice, "digest"):
        days = (label for day, label in DAYS.items() if day in str(digest.get("weekdays")))
        frequency = FREQUENCIES.get(str(digest.get("frequency")))
        when = filter(None, [frequency, *days, digest.get("at"), digest.get("timezone")])
        yield gettext("Digest: %s") % " ".join(map(str, when))
