from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.postgres.fields import ArrayField
from django.db.models import QuerySet, Sum
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from unfold.decorators import action, display
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin.base import AppScopedAdmin
from core.admin.confirmation import confirm
from core.vocabulary import OUTSIDE_CHANNELS, Role
from outbox.api.schemas import PauseScope
from outbox.models import Pause, RetryPolicy
from outbox.operations.controls import resume
from outbox.queue.states import WAITING
from outbox.stats.counts import all_time


class PauseForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        fields: Any = self.fields
        if "account" in fields:
            channels = ((channel.value, channel.label) for channel in OUTSIDE_CHANNELS)
            fields["channel"].choices = [("", _("Every channel")), *channels]
            fields["account"].empty_label = _("Every account")
            # A tenant's account is paused from the list of accounts, which can be searched.
            accounts = fields["account"].queryset.filter(for_events=False, tenant="")
            fields["account"].queryset = accounts.select_related("app")
            fields["account"].label_from_instance = lambda account: f"{account} ({account.app})"

    def clean(self) -> dict[str, Any]:
        super().clean()
        data = self.cleaned_data
        if account := data.get("account"):
            if account.app != data.get("app") or data.get("channel") not in ("", account.channel):
                self.add_error("account", _("This account is of another app or channel."))
            data["channel"] = ""
        return data


def _waiting(pause: Pause) -> int:
    """An entry may have no account until it is claimed, so an account's whole channel counts."""
    tallies = all_time().filter(app=pause.app_id, status__in=WAITING)
    if channel := pause.account.channel if pause.account else pause.channel:
        tallies = tallies.filter(channel=channel)
    return int(tallies.aggregate(count=Sum("entries", default=0))["count"])


@admin.register(Pause)
class PauseAdmin(AppScopedAdmin):
    form = PauseForm
    fields = ["app", "channel", "account"]
    list_display = ["holds", "app", "created_at"]
    list_select_related = ["app", "account"]
    actions = ["resume_delivery"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_actions(self, request: HttpRequest) -> dict[str, Any]:
        actions: dict[str, Any] = super().get_actions(request)
        actions.pop("delete_selected", None)
        return actions

    @display(description=_("holds back"))
    def holds(self, pause: Pause) -> str:
        if pause.account:
            return gettext("The account %s") % pause.account
        return pause.get_channel_display() or gettext("Everything")

    @action(description=_("Resume"), permissions=["operate"])
    def resume_delivery(self, request: HttpRequest, queryset: QuerySet[Pause]) -> Any:
        pauses = list(queryset)
        if page := confirm(
            request,
            _("Resume delivery?"),
            button=_("Resume"),
            touches=self.deletion_warnings(request, pauses),
            note=_("What has been sent cannot be taken back."),
            is_dangerous=False,
        ):
            return page
        self.delete_queryset(request, queryset)
        names = "; ".join(f"{self.holds(pause)} ({pause.app})" for pause in pauses)
        self.message_user(request, _("Resumed: %s.") % names)
        return None

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Pause]) -> list[str]:
        words = gettext("%(what)s (%(app)s): up to %(count)s waiting entries go out.")
        return [
            words % {"what": self.holds(pause), "app": pause.app, "count": f"{_waiting(pause):,}"}
            for pause in rows
        ]

    def delete_model(self, request: HttpRequest, obj: Pause) -> None:
        account = obj.account.code if obj.account else None
        scope = PauseScope.model_validate({"account": account, "channel": obj.channel or None})
        resume(obj.app, scope, keep_narrower=True)


@admin.register(RetryPolicy)
class RetryPolicyAdmin(AppScopedAdmin):
    write_role = Role.MANAGER
    formfield_overrides = {ArrayField: {"widget": UnfoldAdminTextInputWidget}}
    list_display = ["app", "max_retry", "retry_backoff_schedule", "failed_retry_enabled"]
    list_select_related = ["app"]
    fieldsets = [
        (None, {"fields": ["app"], "description": _("An app with no policy has these defaults.")}),
        (
            _("Retries"),
            {
                "fields": [
                    *("failed_retry_enabled", "max_retry", "retry_backoff_schedule"),
                    *("urgent_backoff_schedule", "failed_retry_interval_seconds", "ttl_seconds"),
                ]
            },
        ),
        (
            _("Time limits"),
            {
                "fields": [
                    "send_timeout_seconds",
                    "lease_seconds",
                    "sent_unconfirmed_timeout_seconds",
                ]
            },
        ),
    ]

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[RetryPolicy]) -> list[str]:
        return [gettext("%s goes back to the default policy.") % policy.app for policy in rows]
