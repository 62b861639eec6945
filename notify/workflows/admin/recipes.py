"""Workflows to start from, and the templates that they send."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from core.models import App
from core.schemas import parse
from notify.templates.actions import create_template
from notify.templates.models import Status, Template
from notify.templates.schemas import TemplateIn
from notify.workflows.steps.schema import Step


@dataclass(frozen=True)
class Recipe:
    title: Any
    purpose: Any
    stored: Sequence[dict[str, Any]]

    @property
    def steps(self) -> list[Step]:
        return [Step.model_validate(step) for step in self.stored]

    @property
    def templates(self) -> list[str]:
        return list(dict.fromkeys(step.send.template for step in self.steps if step.send))


def _send(template: str, *channels: str) -> dict[str, Any]:
    return {"send": {"template": f"starter-{template}", "channels": list(channels)}}


RECIPES = {
    "fallback": Recipe(
        gettext_lazy("Inbox first, then email"),
        gettext_lazy("Email only those who have not read it in the app within ten minutes."),
        [
            {"name": "inbox"} | _send("notice", "in_app"),
            {"delay": {"seconds": 600}},
            {"if": "not steps.inbox.read"} | _send("notice", "email"),
        ],
    ),
    "digest": Recipe(
        gettext_lazy("Daily digest"),
        gettext_lazy("Show each in the app, and email what is still unread at nine."),
        [
            _send("notice", "in_app"),
            {"digest": {"at": "09:00"}},
            {"if": "unread_count > 0"} | _send("digest", "email"),
        ],
    ),
    "welcome": Recipe(
        gettext_lazy("Welcome series"),
        gettext_lazy("A greeting at once, and tips on a weekday morning some days later."),
        [
            _send("welcome", "email"),
            {"delay": {"seconds": 3 * 86400}},
            {"delay": {"at": "09:00", "weekdays": ["mon", "tue", "wed", "thu", "fri"]}},
            _send("tips", "email"),
        ],
    ),
    "reminder": Recipe(
        gettext_lazy("Reminder before a date"),
        gettext_lazy("An hour before an appointment starts."),
        [
            {"delay": {"until": "data.starts_at", "offset_seconds": -3600}},
            _send("notice", "in_app", "email"),
        ],
    ),
    "unpaid": Recipe(
        gettext_lazy("Remind unless paid"),
        gettext_lazy("Wait a day for an order's payment, and write only if none comes."),
        [
            {
                "name": "payment",
                "wait": {"event": "order.paid", "key": "data.order_id", "seconds": 86400},
            },
            {"if": "not steps.payment.arrived"} | _send("unpaid", "email"),
        ],
    ),
    "alerts": Recipe(
        gettext_lazy("Alerts without a flood"),
        gettext_lazy("At most three in an hour for each person."),
        [{"throttle": {"seconds": 3600, "count": 3}}, _send("notice", "in_app", "email")],
    ),
}


def _starters() -> dict[str, tuple[str, str, dict[str, Any]]]:
    """Each one's title, body and sample data, in the editor's language."""
    notice = {"subject": _("Your report is ready")}
    listed = "{% for event in unread_events %}{{ event.subject }}\n{% endfor %}"
    return {
        "starter-notice": ("{{ subject }}", "{{ text | default(subject) }}", notice),
        "starter-digest": (
            _("Unread messages: %(count)s") % {"count": "{{ unread_count }}"},
            listed,
            {"unread_count": 1, "unread_events": [notice]},
        ),
        "starter-welcome": (_("Welcome"), _("Thank you for joining us."), {}),
        "starter-tips": (_("How are you getting on?"), _("Write to us if you need help."), {}),
        "starter-unpaid": (
            _("Order %(id)s is not paid yet") % {"id": "{{ order_id }}"},
            _("We will send it as soon as your payment arrives."),
            {"order_id": "1042"},
        ),
    }


@transaction.atomic
def add_templates(app: App, recipe: Recipe) -> list[str]:
    """Publish those that the app lacks, and return their codes. One that it has is left alone."""
    present = Template.objects.filter(app=app, code__in=recipe.templates)
    missing = sorted(set(recipe.templates) - set(present.values_list("code", flat=True)))
    for code in missing:
        title, body, sample = _starters()[code]
        given = {
            "code": code,
            "status": Status.ACTIVE,
            "locales": {app.locale: {"title": title, "body": body}},
            "variables": list(sample),
            "sample_data": sample,
        }
        create_template(app, parse(TemplateIn, given))
    return missing
