"""Who may log in, and their role in each app. Django's groups and permissions play no part."""

from typing import Any

from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth import admin as auth_admin
from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from unfold.admin import TabularInline
from unfold.decorators import action
from unfold.forms import AdminPasswordChangeForm, UserChangeForm, UserCreationForm

from core.admin.base import as_link
from core.admin.confirmation import confirm
from core.models import Membership
from notify.console.admin.installation import InstallationAdmin, OperatorOnly, audit_changes_to
from notify.signin import totp
from notify.signin.access import comes_from_provider, may_use_password, record, revoke_access
from notify.signin.views import invitations
from notify.signin.views.invitations import ROLES

FROM_PROVIDER = ["first_name", "last_name", "email", "is_superuser"]

admin.site.unregister([User, Group])
audit_changes_to(User)


class RoleInline(OperatorOnly, TabularInline):
    model = Membership
    fields = ["app", "role"]
    extra = 0

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        # The provider's groups would undo the change within minutes.
        return self.has_view_permission(request) and not (obj and comes_from_provider(obj))

    has_add_permission = has_delete_permission = has_change_permission

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field = super().formfield_for_dbfield(db_field, request, **kwargs)
        if field:  # A table's heading is no label to a screen reader.
            field.widget = getattr(field.widget, "widget", field.widget)
            field.widget.attrs["aria-label"] = field.label
        return field


@admin.register(User)
class UserAdmin(InstallationAdmin, auth_admin.UserAdmin):  # type: ignore[misc]
    form, add_form, change_password_form = UserChangeForm, UserCreationForm, AdminPasswordChangeForm
    inlines = [RoleInline]
    list_display = ["username", "email", "roles", "signs_in_with", "is_active", "last_login"]
    actions_list = ["invite", "mail_account"]
    actions_detail = ["send_link", "remove_authenticator", "log_out"]
    list_filter = ["is_active"]
    filter_horizontal = ()
    readonly_fields = ["signs_in_with", "last_login"]
    add_fieldsets = [(None, {"fields": ["username", "password1", "password2"]})]
    fieldsets = [
        (None, {"fields": ["username", "set_password", "first_name", "last_name", "email"]}),
        (
            _("Access"),
            {"fields": ["is_active", "is_superuser", *readonly_fields], "description": ROLES},
        ),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        users: QuerySet[User] = super().get_queryset(request)
        users = users.annotate(issuer=F("identity__issuer"), totp_id=F("authenticator"))
        return users.prefetch_related("memberships__app")

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None or not obj.issuer:
            return super().get_fieldsets(request, obj)
        note = _(
            "Your company's provider gives this user's name and roles. To keep them out, clear "
            "“Active”: a user who is deleted comes back at their next login."
        )
        fields = ["username", *FROM_PROVIDER, "is_active", *self.readonly_fields]
        return [(None, {"fields": fields, "description": note})]

    def user_change_password(self, request: HttpRequest, id: str, form_url: str = "") -> Any:
        if (user := self.get_object(request, id)) and user.issuer:
            raise PermissionDenied
        return super().user_change_password(request, id, form_url)

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        # Nobody locks themselves out, so an installation always keeps an operator.
        own = ["is_active", "is_superuser"] if obj == request.user else []
        others = FROM_PROVIDER if obj and obj.issuer else ["set_password"]
        return [*self.readonly_fields, *own, *others]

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

    @admin.display(description=_("Password"))
    def set_password(self, user: User) -> str:
        return as_link(
            reverse("admin:auth_user_password_change", args=[user.pk]), _("Set a password")
        )

    @admin.display(description=_("logs in with"))
    def signs_in_with(self, user: Any) -> str:
        if user.issuer:
            way = settings.NOTIFY.oidc_name or _("Company account")
        elif not settings.NOTIFY.allows_passwords:
            way = _("Command line only")
        else:
            way = _("Password") if user.has_usable_password() else _("No password yet")
        return _("%(way)s, and a code") % {"way": way} if user.totp_id else str(way)

    @action(description=_("Invite a user"), url_path="invite", permissions=["add"])
    def invite(self, request: HttpRequest) -> HttpResponse:
        return invitations.invite(request)

    @action(description=_("Mail to users"), url_path="mail", permissions=["add"])
    def mail_account(self, request: HttpRequest) -> HttpResponse:
        return invitations.mail_account(request)

    @action(description=_("Send a password link"), url_path="link", permissions=["link"])
    def send_link(self, request: HttpRequest, object_id: str) -> HttpResponse:
        user = self._user(request, object_id)
        return confirm(
            request,
            _("Send %(name)s a link for choosing a password?") % {"name": user},
            button=_("Send the link"),
            note=_("It replaces their last link. If no mail can leave, it is shown to you."),
            is_dangerous=False,
            back=_page_of(user),
        ) or invitations.deliver_link(request, user)

    @action(description=_("Remove the authenticator"), url_path="totp", permissions=["totp"])
    def remove_authenticator(self, request: HttpRequest, object_id: str) -> HttpResponse:
        user = self._user(request, object_id)
        if page := confirm(
            request,
            _("Remove the authenticator of %(name)s?") % {"name": user},
            touches=[_("Their codes and recovery codes stop working, and they are logged out.")],
            button=_("Remove the authenticator"),
            back=_page_of(user),
        ):
            return page
        totp.turn_off(user)
        messages.success(request, _("%(name)s has no authenticator now.") % {"name": user})
        return redirect(_page_of(user))

    @action(description=_("Log out everywhere"), url_path="log-out", permissions=["change"])
    def log_out(self, request: HttpRequest, object_id: str) -> HttpResponse:
        user = self._user(request, object_id)
        if page := confirm(
            request,
            _("Log %(name)s out everywhere?") % {"name": user},
            touches=[_("All their sessions end, and links that were sent to them stop working.")],
            button=_("Log out everywhere"),
            back=_page_of(user),
        ):
            return page
        revoke_access(user)
        record("sessions_end", user)
        messages.success(request, _("%(name)s is logged out everywhere.") % {"name": user})
        return redirect(_page_of(user))

    def has_link_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        user = self.has_change_permission(request) and self.get_object(request, str(object_id))
        return bool(user and may_use_password(user))

    def has_totp_permission(self, request: HttpRequest, object_id: Any = None) -> bool:
        # One's own is removed on the page that asks for a code.
        user = self.has_change_permission(request) and self.get_object(request, str(object_id))
        return bool(user and user.totp_id and user != request.user)

    def _user(self, request: HttpRequest, object_id: str) -> User:
        user: User | None = self.get_object(request, object_id)
        if user is None:
            raise Http404
        return user


def _page_of(user: User) -> str:
    return reverse("admin:auth_user_change", args=[user.pk])


@admin.register(Membership)
class RoleAdmin(InstallationAdmin):
    list_display = ["user", "app", "role"]
    list_filter = ["role", "app"]
    list_select_related = ["user", "app"]
    ordering = ["app", "user"]
    fieldsets = [(None, {"fields": ["user", "app", "role"], "description": ROLES})]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request) and not (obj and comes_from_provider(obj.user))

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        if db_field.name == "user":
            kwargs["queryset"] = User.objects.filter(identity=None)
        return super().formfield_for_foreignkey(db_field, request, **kwargs)
