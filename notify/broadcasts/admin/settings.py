"""A broadcast's settings in the composer's words, without those left as they usually are."""

from datetime import datetime
from typing import Any

from django.utils.timezone import localtime
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.admin.base import as_values
from core.vocabulary import Durability, Priority
from notify.broadcasts.admin.composer.delivery import DeliveryFields
from notify.broadcasts.models import Broadcast
from notify.broadcasts.requests import BroadcastFields, IfLate, VariantTest

SHOWN_ELSEWHERE = {"name", "content", "template", "workflow", "channels"}
HIDDEN = {*SHOWN_ELSEWHERE, "personalize", "producer"}
CHOICES: dict[str, Any] = {"priority": Priority, "durability": Durability, "if_late": IfLate}
# The composer's field for a setting, where their names differ.
FIELD_OF = {"account": "accounts", "variant_test": "has_test"}
LABELS = {"rate_limit": _("Pace"), "variants": _("Variants"), "tracking": _("Tracking")}


def other_settings(job: Broadcast) -> str:
    shown = {}
    for name, field in BroadcastFields.model_fields.items():
        usual = field.get_default(call_default_factory=True)
        value = job.request.get(name, usual)
        if name not in HIDDEN and value not in (usual, None, "", [], {}):
            shown[_label(name)] = _in_words(name, value)
    return as_values(shown)


def author_of(job: Broadcast) -> str:
    return job.created_by.removeprefix("user:")


def clock(time: datetime) -> str:
    return f"{localtime(time):%Y-%m-%d %H:%M %Z}"


def _label(name: str) -> str:
    if field := DeliveryFields.base_fields.get(FIELD_OF.get(name, name)):
        return str(field.label)
    return str(LABELS.get(name) or name.replace("_", " ").capitalize())


def _in_words(name: str, value: Any) -> Any:
    match name:
        case "send_at" | "expires_at":
            return clock(datetime.fromisoformat(value))
        case "local_time":
            return f"{datetime.fromisoformat(value):%Y-%m-%d %H:%M}"
        case "rate_limit":
            return gettext("At most %(count)s in %(per_seconds)s s, on each channel.") % (
                {"per_seconds": 1} | value
            )
        case "tracking":
            return {_label(f"track_{what}"): on for what, on in value.items() if on is not None}
        case "variants":
            return [each["name"] for each in value]
        case "variant_test":
            test = VariantTest.model_validate(value)
            return {
                _label("test_percent"): f"{test.share * 100:g}",
                _label("test_hours"): f"{test.wait_seconds / 3600:.3g}",
                _label("winner_by"): test.winner_by.label,
            }
    return CHOICES[name](value).label if name in CHOICES else value
