from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST
from unfold.decorators import action, display

from channels.accounts.selectors import sender_for
from channels.accounts.tenants import load_accounts
from channels.models import Account
from core import audit
from core.admin.access import is_installation_operator
from core.admin.base import AppScopedAdmin, as_values, errors_as_messages
from core.admin.confirmation import confirm
from core.auth.rotation import Rotation
from core.models import App
from core.schemas import parse
from core.validation.origins import origin_of
from core.validation.plain_data import check_plain_data
from core.vocabulary import OUTSIDE_CHANNELS, Channel, Role
from notify.accounts import actions
from notify.accounts.dns.records import check_records
from notify.accounts.dns.sender import sender_of
from notify.accounts.forms import EMAIL_LIMITS, PREFIX, form_for
from notify.accounts.limit_fields import caps_as_text, limits_as_text
from notify.accounts.presenters import providers, public_config, today_of
from notify.accounts.schemas import ProviderOut, Trial
from outbox.accounts.choice import choose, use_of
from outbox.accounts.health import (
    CHANGED,
    NOT_ALLOWED,
    Health,
    has_unfinished_entries,
    health_of,
    unproven,
)
from outbox.api.schemas import PauseScope
from outbox.operations import controls

STATES = {
    "ok": _("OK"),
    "untried": _("Not tried yet"),
    "unproven": _("Has not worked yet"),
    "last_failed": _("The last try failed"),
    "not_allowed": _("Host not allowed"),
    "failing": _("Failing"),
    "paused": _("Paused"),
}
COLOURS = {
    "ok": "success",
    "untried": "",  # Unfold shows the code of a state that is not listed.
    "unproven": "warning",
    "last_failed": "warning",
    "not_allowed": "danger",
    "failing": "danger",
    "paused": "warning",
}
RECORD_COLOURS = {"ok": "success", "missing": "danger", "wrong": "danger", "no_answer": "warning"}
MAX_NAMED = 20  # In a question or a report.
DELIVERY_FIELDS = [
    *("enabled", "rank", ("rate_count", "rate_per_seconds")),
    *("concurrency", "on_unknown"),
]


@admin.register(Account)
class AccountAdmin(AppScopedAdmin):
    write_role = Role.MANAGER
    readonly_once_saved = ["code", "tenant", "channel", "settings", "forwards_to", "caps", "limits"]
    list_display = [
        "code",
        "state",
        "app",
        "tenant",
        "channel",
        "provider",
        "use",
        "rank",
        "waiting",
    ]
    list_filter = ["channel"]
    list_select_related = ["app"]
    search_fields = ["code", "tenant__exact"]
    secret_fields = ["hook_token", "forward_url", "config"]
    ordering = ["app", "tenant"]  # The app's own come first.
    actions = ["pause_accounts", "resume_accounts", "rotate_secrets"]
    change_form_outer_before_template = "admin/accounts/health.html"

    def get_queryset(self, request: HttpRequest) -> QuerySet[Account]:
        return super().get_queryset(request).filter(for_events=False)

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        """Reads the page's health together, and not for each row."""
        changelist = super().get_changelist_instance(request)
        by_app: dict[App, list[Account]] = defaultdict(list)
        for account in changelist.result_list:
            by_app[account.app].append(account)
        for app, accounts in by_app.items():
            load_accounts((app, account.tenant) for account in accounts)
            health = health_of(app, accounts)
            states = shown_states(app, accounts, health)
            for account in accounts:
                account.__dict__.update(_health=health[account.pk], _shown=states[account.pk])
        return changelist

    @display(description=_("health"), label=COLOURS)
    def state(self, account: Account) -> tuple[str, Any]:
        state = _shown(account)
        return state, STATES[state]

    @display(description=_("use"))
    def use(self, account: Account) -> Any:
        return use_of(account.app, account).label

    @display(description=_("waiting"))
    def waiting(self, account: Account) -> str:
        return f"{_health(account).waiting:,}"

    @display(description=_("settings"))
    def settings(self, account: Account) -> str:
        return as_values(public_config(account))

    @display(description=_("Warm-up"))
    def caps(self, account: Account) -> str:
        return caps_as_text(account.warm_up) or "-"

    @display(description=_("Domain limits"))
    def limits(self, account: Account) -> str:
        return limits_as_text(account.domain_limits) or "-"

    @display(description=_("forward URL"))
    def forwards_to(self, account: Account) -> str:
        return origin_of(account.forward_url)

    @action(description=_("Pause"), permissions=["operate"])
    def pause_accounts(self, request: HttpRequest, queryset: QuerySet[Account]) -> None:
        for account in queryset:
            controls.pause(account.app, PauseScope(account=account.code))
        text = gettext("Paused: %(accounts)s. Their messages are accepted, and wait.")
        messages.success(request, text % {"accounts": _named(queryset)})

    @action(description=_("Resume"), permissions=["operate"])
    def resume_accounts(self, request: HttpRequest, queryset: QuerySet[Account]) -> None:
        for account in queryset:
            controls.resume(account.app, PauseScope(account=account.code))
        fresh = list(queryset.all())  # Each app's pauses are read anew.
        held = [account for account in fresh if _health(account).state == "paused"]
        if resumed := [account for account in fresh if account not in held]:
            text = gettext("Resumed: %(accounts)s.")
            messages.success(request, text % {"accounts": _named(resumed)})
        if held:
            text = gettext(
                "Still paused: %(accounts)s. It is switched off, or its channel or app is paused."
            )
            messages.warning(request, text % {"accounts": _named(held)})

    @action(description=_("Rotate webhook secrets"), permissions=["operate"])
    def rotate_secrets(self, request: HttpRequest, queryset: QuerySet[Account]) -> Any:
        if signing := list(queryset.filter(provider="webhook")):
            grace = _("The old secret also signs for 24 hours. Give receivers the new one by then.")
            question, button = _("Rotate these webhook secrets?"), _("Rotate")
            if page := confirm(request, question, touches=[_named(signing), grace], button=button):
                return page
        for account in queryset:
            with errors_as_messages(request):
                secret = actions.rotate_secret(account.app, account.code, Rotation()).new_secret
                shown = gettext("Its secret is shown only now: %s") % secret
                messages.warning(request, f"{account.code}: {shown}")
        return None

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not self.has_add_permission(request):
            raise PermissionDenied
        if _provider(request, None):
            return super().add_view(request, *args, **kwargs)
        allowed = [
            p for p in providers() if is_installation_operator(request) or not p.operator_only
        ]
        by_channel = [(c, [p for p in allowed if c in p.channels]) for c in OUTSIDE_CHANNELS]
        context = {"opts": self.opts, "title": _("Choose a provider"), "by_channel": by_channel}
        template = "admin/accounts/providers.html"
        return TemplateResponse(request, template, self.admin_site.each_context(request) | context)

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        return super().get_form(request, obj, **kwargs | {"form": self._form(request, obj)})

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        declared = self._form(request, obj).declared_fields
        own = [name for name in declared if name.startswith(PREFIX) or name == "forget"]
        may_write = not obj or self.has_change_permission(request, obj)
        if obj and not (own and may_write):
            own = ["settings"]
        provider = _provider(request, obj)
        is_email = (obj.channel if obj else provider and provider.channel) == Channel.EMAIL
        limits = list(EMAIL_LIMITS) if may_write else ["caps", "limits"]
        sections = [
            (None, ["app", "code", "tenant", "channel"]),
            (gettext(provider.title) if provider else obj.provider, own),
            (_("Delivery"), [*DELIVERY_FIELDS, "forward_url" if may_write else "forwards_to"]),
            (_("Warm-up and domain limits"), limits if is_email else []),
        ]
        return [(title, {"fields": fields}) for title, fields in sections if fields]

    def _form(self, request: HttpRequest, account: Account | None) -> Any:
        by_operator = is_installation_operator(request)
        return form_for(_provider(request, account), account, by_operator=by_operator)

    def save_model(self, request: HttpRequest, obj: Account, form: Any, change: bool) -> None:
        by_operator = form.by_operator
        if change:
            saved = actions.change_account(obj.app, obj.code, form.change, by_operator=by_operator)
        else:
            saved = actions.create_account(obj.app, form.change, by_operator=by_operator)
        obj.pk = saved.pk
        if saved.new_secret:
            messages.warning(request, _("Its secret is shown only now: %s") % saved.new_secret)
        if undecided := choose(obj.app, obj.channel, tenant=obj.tenant).undecided:
            advice = gettext(
                "%(channel)s has several accounts and no default: %(accounts)s. Give one a rank, "
                "or messages that name none are not sent."
            )
            codes = ", ".join(account.code for account in undecided)
            names = {"channel": obj.get_channel_display(), "accounts": codes}
            messages.warning(request, advice % names)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> tuple[Any, ...]:
        shown, counts, forbidden, protected = super().get_deleted_objects(objs, request)
        busy = [account for account in objs if has_unfinished_entries(account.app, account)]
        waits = [gettext("Entries that still wait for %s") % account for account in busy]
        return shown, counts, forbidden, [*protected, *waits]

    def deletion_warnings(self, request: HttpRequest, rows: Any) -> list[str]:
        text = gettext(
            "%(account)s loses its settings and secrets. What names it can no longer be sent."
        )
        return [text % {"account": account.code} for account in rows[:MAX_NAMED]]

    def delete_model(self, request: HttpRequest, obj: Account) -> None:
        with errors_as_messages(request):
            actions.delete_account(obj.app, obj.code)

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if account := context["original"]:
            health, provider = _health(account), _provider(request, account)
            state = _shown(account)
            context |= {
                "health": health,
                "state": STATES[state],
                "use": self.use(account),
                "captures": sender_for(account).provider.captures,
                "colour": COLOURS[state],
                "has_sender": sender_of(account) is not None,
                "today": today_of(account),
                "has_hook": provider and provider.has_hook,
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def get_urls(self) -> list[URLPattern]:
        view = require_POST(self.test_view)
        return [
            self.route("<int:account_id>/test/", view, "test"),
            self.route("<int:account_id>/dns/", self.dns_view, "dns"),
            *super().get_urls(),
        ]

    def dns_view(self, request: HttpRequest, account_id: int) -> HttpResponse:
        account = self.get_object(request, str(account_id))
        if account is None or (sender := sender_of(account)) is None:
            raise Http404
        if not self.has_view_permission(request, account):
            raise PermissionDenied
        records = check_records(sender).records
        context = {"records": [(each, RECORD_COLOURS.get(each.status, "")) for each in records]}
        return TemplateResponse(request, "admin/accounts/dns.html", context)

    def test_view(self, request: HttpRequest, account_id: int) -> HttpResponse:
        if (account := self.get_object(request, str(account_id))) is None:
            raise Http404
        with errors_as_messages(request):
            check_plain_data(given := {"address": request.POST.get("address", "").strip()})
            result = actions.try_account(account.app, account.code, parse(Trial, given))
            audit.record(account.app, "account.test", account)
            if result.captured:
                words = gettext("Captured, not delivered. It is kept under Captured messages.")
                messages.warning(request, words)
            elif result.ok:
                messages.success(request, gettext("The provider accepted the test."))
            else:
                messages.error(request, gettext("The test failed: %s") % result.error)
        return redirect(self.url_of("change", account.pk))


def shown_states(
    app: App, accounts: Sequence[Account], health: Mapping[int, Health]
) -> dict[int, str]:
    """Keys of `STATES`. To have no known fault is not yet to work."""
    fine = [a for a in accounts if health[a.pk].state == "ok"]
    real = [a for a in fine if not sender_for(a).provider.captures]
    doubts = unproven(app, real)
    for account in real:
        if (warning := health[account.pk].warning) == CHANGED:
            doubts[account.pk] = "untried"
        elif warning == NOT_ALLOWED:
            doubts[account.pk] = "not_allowed"
        elif warning:
            doubts.setdefault(account.pk, "last_failed")
    return {a.pk: doubts.get(a.pk, health[a.pk].state) for a in accounts}


def _shown(account: Account) -> str:
    known: str | None = account.__dict__.get("_shown")
    return known or shown_states(account.app, [account], {account.pk: _health(account)})[account.pk]


def _named(accounts: Iterable[Account]) -> str:
    codes = [account.code for account in accounts]
    more = f" (+{len(codes) - MAX_NAMED:,})" if len(codes) > MAX_NAMED else ""
    return ", ".join(codes[:MAX_NAMED]) + more


def _provider(request: HttpRequest, account: Account | None) -> ProviderOut | None:
    code = account.provider if account else request.GET.get("provider")
    return next((provider for provider in providers() if provider.code == code), None)


def _health(account: Account) -> Health:
    if "_health" not in account.__dict__:
        account.__dict__["_health"] = health_of(account.app, [account])[account.pk]
    health: Health = account.__dict__["_health"]
    return health
