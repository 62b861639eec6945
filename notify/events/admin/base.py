"""The pages of a setting whose form is checked, and saved, by the API's own action."""

from copy import copy
from typing import Any

from django import forms
from django.db import transaction
from django.http import HttpRequest

from core.admin.access import is_installation_operator
from core.admin.base import AppScopedAdmin
from core.admin.forms import show_problems
from core.admin.wording import plain_error
from core.errors import Invalid, NotifyError
from core.models import App
from notify.events.models import CodedSetting


class ActionForm(forms.ModelForm):
    by_operator = False  # Whether the installation's operator fills it in.

    def put(self, app: App, fields: dict[str, Any]) -> CodedSetting:
        """Run the action. `fields` are those that were filled in, with `code`."""
        raise NotImplementedError

    def problem_fields(self) -> dict[str, str]:
        """The form's field for each of the API's that is not called the same."""
        return {}

    def write(self) -> CodedSetting:
        given = {
            name: value for name, value in self.cleaned_data.items() if value not in ("", None)
        }
        app = given.pop("app", None) or self.instance.app
        return self.put(copy(app), {"code": self.instance.code} | given)

    def clean(self) -> dict[str, Any]:
        if not self.errors:
            with transaction.atomic():
                try:
                    self.write()
                except Invalid as error:
                    show_problems(self, error, self.problem_fields())
                except NotifyError as error:
                    self.add_error(None, plain_error(error))
                transaction.set_rollback(True)
        return self.cleaned_data


class CodedSettingAdmin(AppScopedAdmin):
    list_select_related = ["app"]
    search_fields = ["code"]
    ordering = ["app", "code"]

    def get_form(self, request: HttpRequest, obj: Any = None, **kwargs: Any) -> Any:
        form = super().get_form(request, obj, **kwargs)
        form.by_operator = is_installation_operator(request)
        return form

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.pk = form.write().pk
        obj.refresh_from_db()
