from functools import partial
from typing import Any

from django.contrib import admin
from django.contrib.postgres.fields import ArrayField
from django.db.models import BigIntegerField, Func, IntegerField, QuerySet, Value
from django.db.models.functions import Cast
from django.http import HttpRequest
from django.urls import URLPattern
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline

from core import audit
from core.admin.base import AppScopedAdmin, as_link, as_values
from core.admin.preferences import describe_preferences
from core.models import Address, Recipient
from core.vocabulary import Origin
from notify.preferences.consents.actions import Decision, copy_to_addresses, record
from notify.preferences.consents.vocabulary import ConsentSource
from notify.recipients.actions import save_recipients
from notify.recipients.addresses import add_addresses
from notify.recipients.forms import AddressForm, RecipientForm
from notify.recipients.list_search import HELP, keys_found
from notify.recipients.schemas import MAX_ADDRESSES
from notify.recipients.selectors import preferences_of
from notify.recipients.webhook_page import webhook_page
from notify.recipients.webhooks import webhooks_of


class AddressInline(TabularInline):
    model = Address
    form = AddressForm
    fields = ["channel", "address", "provider", "account"]
    extra = 0
    max_num = MAX_ADDRESSES

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True  # Whoever sees the recipient's page; its own rules decide who may save it.

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission


class RecipientAdmin(AppScopedAdmin):
    """`notify.privacy` adds erasure. `notify.console` adds their history, and registers it."""

    form = RecipientForm
    readonly_once_saved = ["external_id"]
    readonly_fields = ["webhooks"]
    inlines = [AddressInline]
    list_display = ["external_id", "name", "email", "phone", "app", "active", "created_at"]
    list_filter = ["active"]
    list_select_related = ["app"]
    ordering = ["-id"]
    sortable_by = ()
    search_fields = ["external_id"]
    search_help_text = HELP

    def get_queryset(self, request: HttpRequest) -> QuerySet[Recipient]:
        return super().get_queryset(request).filter(erased_at=None)

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[Recipient], search_term: str
    ) -> tuple[QuerySet[Recipient], bool]:
        if not search_term.strip():
            return queryset, False
        keys = keys_found(request, queryset, search_term)
        place = Func(
            Cast(Value(keys), ArrayField(BigIntegerField())),
            "pk",
            function="array_position",
            output_field=IntegerField(),
        )
        return queryset.filter(pk__in=keys).order_by(place if keys else "pk"), False

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        settings = ["attributes", "preferences"]
        if obj and not self.has_change_permission(request, obj):
            settings = ["shown_attributes", "shown_preferences"]
        contact = ["app", "external_id", "name", ("email", "phone"), "active"]
        return [
            (None, {"fields": [*contact, *(["webhooks"] if obj and webhooks_of(obj) else [])]}),
            (
                _("Profile"),
                {"fields": ["avatar_url", ("locale", "timezone"), ("country", "region")]},
            ),
            (_("Attributes and preferences"), {"fields": settings}),
        ]

    @admin.display(description=_("attributes"))
    def shown_attributes(self, recipient: Recipient) -> str:
        return as_values(recipient.attributes)

    @admin.display(description=_("preferences"))
    def shown_preferences(self, recipient: Recipient) -> str:
        return describe_preferences(preferences_of([recipient])[recipient.pk])

    @admin.display(description=_("webhooks"))
    def webhooks(self, recipient: Recipient) -> str:
        is_off = webhooks_of(recipient).exclude(disabled_at=None).exists()
        text = _("A URL is switched off") if is_off else _("Their secrets and state")
        return as_link(self.url_of("webhooks", recipient.pk), text)

    def get_urls(self) -> list[URLPattern]:
        page = self.route("<int:pk>/webhooks/", partial(webhook_page, self), "webhooks")
        return [page, *super().get_urls()]

    def save_model(self, request: HttpRequest, obj: Recipient, form: Any, change: bool) -> None:
        form.change.id = obj.external_id
        saved = save_recipients(obj.app, [form.change], origin=Origin.OPERATOR)
        obj.pk = saved.by_id[obj.external_id].id
        obj.refresh_from_db()
        obj._state.adding = False
        decisions = (Decision(obj.pk, *answer) for answer in form.answers.items())
        record(obj.app, decisions, ConsentSource.OPERATOR, Origin.OPERATOR)
        action = "recipient.update" if change else "recipient.create"
        audit.record(obj.app, action, f"recipient #{obj.pk}", after={"fields": form.changed_data})

    def save_formset(self, request: HttpRequest, form: Any, formset: Any, change: bool) -> None:
        formset.save(commit=False)
        if formset.has_changed():
            person = form.instance
            edited = [each for each in formset if each.has_changed()]
            # A row that keeps its address stays, and with it a webhook's secret.
            gone = [e for e in edited if {"channel", "address", "DELETE"} & set(e.changed_data)]
            person.addresses.filter(pk__in=[each.instance.pk for each in gone]).delete()
            kept = [each.checked for each in edited if each not in formset.deleted_forms]
            add_addresses(person.app, {person.pk: kept}, Origin.OPERATOR)
            copy_to_addresses(person.app, [person.pk])
            audit.record(
                person.app,
                "recipient.update",
                f"recipient #{person.pk}",
                after={"fields": ["addresses"]},
            )
