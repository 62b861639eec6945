from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold import widgets
from unfold.decorators import display

from core.admin.base import as_link
from core.models import App
from core.schemas import parse
from core.vocabulary import Role
from notify.accounts.admin import COLOURS, STATES
from notify.events.admin.base import ActionForm, CodedSettingAdmin
from notify.events.models import Subscription
from notify.events.subscriptions import actions
from notify.events.subscriptions.schemas import SubscriptionIn
from notify.events.vocabulary import Outgoing
from outbox.accounts.health import Health


class SubscriptionForm(ActionForm):
    events = forms.MultipleChoiceField(
        label=_("Events"), choices=Outgoing, widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget
    )
    url = forms.CharField(
        label=_("URL"),
        help_text=_("Once saved, only its scheme, host and port are shown."),
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
    )
    secret = forms.CharField(
        label=_("Secret"),
        help_text=_("Signs each request. Empty: the stored one stays, or Notify makes one."),
        required=False,
        widget=widgets.UnfoldAdminPasswordWidget({"autocomplete": "new-password"}),
    )
    kafka_topic = forms.CharField(
        label=_("Kafka topic"),
        help_text=_("In place of a URL. It may hold {event}."),
        required=False,
        widget=widgets.UnfoldAdminTextInputWidget,
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            self.initial.update(url=self.instance.origin, kafka_topic=self.instance.kafka_topic)

    def put(self, app: App, fields: dict[str, Any]) -> Subscription:
        write = actions.put_subscription if self.instance.pk else actions.create_subscription
        return write(app, parse(SubscriptionIn, fields))


@admin.register(Subscription)
class SubscriptionAdmin(CodedSettingAdmin):
    form = SubscriptionForm
    write_role = Role.MANAGER
    list_display = ["code", "state", "app", "destination", "events", "waiting"]
    list_select_related = ["app", "account"]
    readonly_once_saved = ["code", "destination", "last_error", "waiting"]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        may_write = not obj or self.has_change_permission(request, obj)
        target = ["url", "secret", "kafka_topic"] if may_write else ["destination"]
        return [
            (None, {"fields": ["app", "code", "enabled", "events", "broadcasts"]}),
            (_("Delivery"), {"fields": [*target, "last_error", "waiting"] if obj else target}),
        ]

    @display(description=_("health"), label=COLOURS)
    def state(self, subscription: Subscription) -> tuple[str, Any]:
        state = _health(subscription).state
        return state, STATES[state]

    @display(description=_("health"))
    def last_error(self, subscription: Subscription) -> str:
        health = _health(subscription)
        return ": ".join(filter(None, [str(STATES[health.state]), health.error]))

    @display(description=_("goes to"))
    def destination(self, subscription: Subscription) -> str:
        return subscription.origin or f"Kafka: {subscription.kafka_topic}"

    @display(description=_("waiting"))
    def waiting(self, subscription: Subscription) -> str:
        query = {"app": subscription.app_id, "kind": "event", "account": subscription.account.code}
        url = reverse("admin:outbox_entry_changelist", query=query)
        count = f"{_health(subscription).waiting:,}"
        return as_link(url, count)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        saved = form.write()
        obj.pk = saved.pk
        if saved.new_secret:
            messages.warning(request, _("Its secret is shown only now: %s") % saved.new_secret)

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Subscription]) -> list[str]:
        text = _("%(place)s will hear of no more events. Waiting, and never to be sent: %(count)s.")
        return [
            text % {"place": self.destination(row), "count": f"{_health(row).waiting:,}"}
            for row in rows
        ]

    def delete_model(self, request: HttpRequest, obj: Subscription) -> None:
        actions.delete_subscription(obj)


def _health(subscription: Subscription) -> Health:
    if "health" not in vars(subscription):
        [shown] = actions.present(subscription.app, [subscription])
        vars(subscription)["health"] = shown.health
    health: Health = vars(subscription)["health"]
    return health
