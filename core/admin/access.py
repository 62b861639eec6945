"""Which apps an operator may see and change."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest

from core.models import App, Membership
from core.vocabulary import Role


def is_installation_operator(request: HttpRequest) -> bool:
    return bool(getattr(request.user, "is_superuser", False))


def app_ids_for(request: HttpRequest, role: Role = Role.VIEWER) -> list[int]:
    """The apps in which the operator has this role or a higher one."""
    if "_roles" not in request.__dict__:
        request.__dict__["_roles"] = _roles(request)
    enough = Role.values[Role.values.index(role) :]
    return [app_id for app_id, held in request.__dict__["_roles"].items() if held in enough]


def _roles(request: HttpRequest) -> dict[int, Any]:
    if is_installation_operator(request):
        return dict.fromkeys(App.objects.values_list("pk", flat=True), Role.MANAGER)
    if not request.user.is_authenticated:
        return {}
    return dict(Membership.objects.filter(user=request.user.pk).values_list("app", "role"))


def apps_for(request: HttpRequest, role: Role = Role.VIEWER) -> QuerySet[App]:
    return App.objects.filter(pk__in=app_ids_for(request, role)).order_by("code")


def require_role(request: HttpRequest, app_id: int, role: Role) -> None:
    """For custom admin views, before they touch an app's data."""
    if app_id not in app_ids_for(request, role):
        raise PermissionDenied
