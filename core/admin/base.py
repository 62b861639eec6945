"""The base of every admin page: an operator sees only their apps, and big tables stay quick."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, reduce
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.views.main import ERROR_FLAG, IGNORED_PARAMS, PAGE_VAR
from django.contrib.admin.widgets import RelatedFieldWidgetWrapper
from django.contrib.postgres.fields import ArrayField
from django.core.paginator import Paginator
from django.db.models import JSONField, Model, QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext_lazy as _
from unfold.admin import ModelAdmin
from unfold.widgets import UnfoldAdminTextInputWidget

from core.admin import deletion
from core.admin.access import app_ids_for, apps_for, is_installation_operator
from core.admin.confirmation import previous_page
from core.admin.widgets import MEDIA, CodeField, ValuesField
from core.admin.wording import plain_error
from core.errors import NotifyError
from core.models import App, Notification, Recipient
from core.vocabulary import Role

MAX_COUNTED_ROWS = 10_000
MAX_FILTER_LABEL_LENGTH = 80


class CappedPaginator(Paginator):
    """Counting millions of rows takes seconds. Past the cap, narrow the filters."""

    @cached_property
    def count(self) -> int:
        rows: Any = self.object_list
        return int(rows.order_by().values("pk")[:MAX_COUNTED_ROWS].count())

    @property
    def is_capped(self) -> bool:
        return self.count == MAX_COUNTED_ROWS


class AppFilter(admin.SimpleListFilter):
    title = _("app")
    parameter_name = "app"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.app_path = model_admin.app_path
        return [(str(app.pk), app.code) for app in apps_for(request)]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen = self.value() or ""
        return queryset.filter(**{self.app_path: chosen}) if chosen.isdecimal() else queryset


class ConsoleAdmin(ModelAdmin):
    """The look and the limits that all pages share."""

    paginator = CappedPaginator
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    list_max_show_all = 0
    list_before_template = "admin/applied_filters.html"
    delete_confirmation_template = delete_selected_confirmation_template = deletion.TEMPLATE
    # Django lets a URL filter by any column, and `?token__startswith=` would spell one out.
    secret_fields: Sequence[str] = ()

    @property
    def media(self) -> forms.Media:
        inherited: forms.Media = super().media
        return inherited + MEDIA

    def deletion_warnings(self, request: HttpRequest, rows: Sequence[Any]) -> list[str]:
        """What deleting these would change beside them, a sentence for each thing."""
        return []

    def lookup_allowed(self, lookup: str, value: Any, request: Any = None) -> bool:
        is_secret = lookup.partition("__")[0] in self.secret_fields
        return not is_secret and bool(super().lookup_allowed(lookup, value, request))

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        response = super().changelist_view(request, extra_context)
        context = getattr(response, "context_data", None) or {}
        if page := context.get("cl"):
            context["applied_filters"] = list(applied_filters(page))
        elif "deletable_objects" in context:
            context |= self._before_deleting(request, list(context["queryset"]), context)
        return response

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> Any:
        context |= self._before_deleting(request, [context["object"]], context)
        return super().render_delete_form(request, context)

    def _before_deleting(
        self, request: HttpRequest, rows: list[Any], context: dict[str, Any]
    ) -> dict[str, Any]:
        warnings = self.deletion_warnings(request, rows)
        more = {"warnings": warnings, "back": previous_page(request)}
        return deletion.summary(self.opts, rows, context) | more

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if isinstance(db_field, JSONField) and db_field.default is dict:
            kwargs.setdefault("form_class", ValuesField)
        elif db_field.name == "code" and not db_field.choices:
            kwargs.setdefault("form_class", CodeField)
        elif isinstance(db_field, ArrayField):
            kwargs.setdefault("widget", UnfoldAdminTextInputWidget)
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field and isinstance(field.widget, RelatedFieldWidgetWrapper):
            field.widget = field.widget.widget  # Less its buttons that edit the related row.
        return field

    def log_change(self, *args: Any) -> None:
        """The audit log stands in for Django's own, which would keep the ids of erased people."""

    log_addition = log_deletions = log_change


class AppScopedAdmin(ConsoleAdmin):
    """Give an action that changes rows `permissions=["operate"]`, and have it audited."""

    app_path = "app"  # The lookup from this model to its app.
    write_role = Role.EDITOR
    readonly_once_saved: Sequence[str] = ()  # Beside `app`.

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows: QuerySet[Any] = super().get_queryset(request)
        if is_installation_operator(request):
            return rows
        # An action on a list reaches only rows that the operator may change.
        role = self.write_role if request.method == "POST" else Role.VIEWER
        return rows.filter(**{f"{self.app_path}__in": app_ids_for(request, role)})

    def url_of(self, view: str, *args: Any) -> str:
        return reverse(f"admin:{self.opts.app_label}_{self.opts.model_name}_{view}", args=args)

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        full_name = f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        guarded: Callable[..., HttpResponseBase] = self.admin_site.admin_view(view)
        return path(pattern, guarded, name=full_name)

    def app_id_of(self, row: Model) -> int:
        *steps, last = self.app_path.split("__")
        return int(reduce(getattr, steps, row).serializable_value(last))

    def has_role(self, request: HttpRequest, role: Role, row: Any = None) -> bool:
        if is_installation_operator(request):
            return True
        allowed = app_ids_for(request, role)
        if row is not None and not isinstance(row, Model):  # Unfold's buttons pass an id.
            row = self.get_object(request, str(row))
            return row is not None and self.app_id_of(row) in allowed
        return self.app_id_of(row) in allowed if row is not None else bool(allowed)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_role(request, Role.VIEWER, obj)

    def has_operate_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_role(request, self.write_role, obj)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_operate_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_operate_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_operate_permission(request, obj)

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [AppFilter, *super().get_list_filter(request)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        fields = list(super().get_readonly_fields(request, obj))
        fixed = [*(["app"] if self.app_path == "app" else []), *self.readonly_once_saved]
        return fields if obj is None else list(dict.fromkeys([*fields, *fixed]))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        related = db_field.related_model
        if related is App:
            kwargs["queryset"] = apps = apps_for(request, self.write_role)
            if len(apps) == 1:
                kwargs["initial"] = apps[0]
        elif hasattr(related, "app"):
            allowed = app_ids_for(request, self.write_role)
            kwargs["queryset"] = related._default_manager.filter(app__in=allowed)
        if related in (Recipient, Notification):  # Too many to list.
            kwargs["widget"] = UnfoldAdminTextInputWidget
        return super().formfield_for_foreignkey(db_field, request, **kwargs)

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> None:
        # One by one, so that each is audited and its app's cache is renewed.
        for row in queryset:
            self.delete_model(request, row)


class ReadOnlyAdmin(AppScopedAdmin):
    """Rows that only actions may change."""

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


@contextmanager
def errors_as_messages(request: HttpRequest) -> Iterator[None]:
    """Show an action's refusal on the next page."""
    try:
        yield
    except NotifyError as error:
        messages.error(request, plain_error(error))


def as_link(url: str, text: Any) -> SafeString:
    return format_html('<a class="text-link" href="{}">{}</a>', url, text)


def as_values(value: Any) -> SafeString:
    """A JSON value as names and values, for those who do not read JSON."""
    if value in (None, "", [], {}):
        return SafeString("-")
    if isinstance(value, dict):
        rows = ((name, as_values(each)) for name, each in value.items())
        pairs = format_html_join("", "<dt>{}</dt><dd>{}</dd>", rows)
        return format_html('<dl class="w-shown">{}</dl>', pairs)
    if isinstance(value, list | tuple):
        items = format_html_join("", "<li>{}</li>", ([as_values(each)] for each in value))
        return format_html('<ul class="w-shown">{}</ul>', items)
    return format_html("{}", (_("Yes") if value else _("No")) if isinstance(value, bool) else value)


def applied_filters(page: Any) -> Iterator[tuple[str, str]]:
    """Each filter, with the list's URL without it. A link may set some that the panel lacks."""
    named = {*IGNORED_PARAMS, PAGE_VAR, ERROR_FLAG}
    for spec in page.filter_specs:
        names = [name for name in spec.expected_parameters() if name in page.params]
        chosen = [choice["display"] for choice in spec.choices(page) if choice.get("selected")]
        if names and chosen:
            named.update(names)
            yield f"{capfirst(spec.title)}: {chosen[0]}", _without(page, names)
    for name, value in page.params.items():
        if name not in named:
            label = Truncator(f"{name}: {value}").chars(MAX_FILTER_LABEL_LENGTH)
            yield label, _without(page, [name])


def _without(page: Any, names: list[str]) -> str:
    return str(page.get_query_string(dict.fromkeys(names)))
