"""Who may log in, and their role in each app. Django's groups and permissions play no part."""

from typing import Any

from django.contrib import admin
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from core.models import Membership
from notify.console.admin.installation import InstallationAdmin, OperatorOnly, audit_changes_to

ROLES = _(
    "A viewer looks. An editor also sends, edits, repairs and pauses. "
    "A manager also changes accounts, keys and the app's settings."
)

admin.site.unregister([User, Group])
audit_changes_to(User)


class RoleInline(OperatorOnly, TabularInline):
    model = Membership
    fields = ["app", "role"]
    extra = 0


@admin.register(User)
class UserAdmin(InstallationAdmin, auth_admin.UserAdmin):  # type: ignore[misc]
    form, add_form, change_password_form = UserChangeForm, UserCreationForm, AdminPasswordChangeForm
    inlines = [RoleInline]
    list_display = ["username", "email", "roles", "is_active", "last_login"]
    list_filter = ["is_active"]
    filter_horizontal = ()
    readonly_fields = ["last_login"]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2"]})]
    fieldsets = [
        (None, {"fields": ["username", "password", "first_name", "last_name", "email"]}),
        (
            _("Access"),
            {"fields": ["is_active", "is_superuser", "last_login"], "description": ROLES},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        users: QuerySet[User] = super().get_queryset(request)
        return users.prefetch_related("memberships__app")

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Nobody locks themselves out, so an installation always keeps an operator.
        own = ["is_active", "is_superuser"] if obj == request.user else []
        return [*self.readonly_fields, *own]

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return obj != request.user and super().has_delete_permission(request, obj)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "is_superuser":
            kwargs["label"] = _("Operator of the installation")
            kwargs["help_text"] = _("Manages every app, and users, beat and Flower.")
        return super().formfield_for_dbfield(db_field, request, **kwargs)

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.is_staff = True  # The admin is all that a user is for.
        obj.save()

    @admin.display(description=_("roles"))
    def roles(self, user: User) -> str:
        if user.is_superuser:
            return str(_("Operator of the installation"))
        held = user.memberships.all()
        return ", ".join(f"{each.app}: {each.get_role_display()}" for each in held) or "-"


@admin.register(Membership)
class RoleAdmin(InstallationAdmin):
    list_display = ["user", "app", "role"]
    list_filter = ["role", "app"]
    list_select_related = ["user", "app"]
    ordering = ["app", "user"]
    fieldsets = [(None, {"fields": ["user", "app", "role"], "description": ROLES})]
