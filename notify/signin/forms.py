"""The forms of signing in. Each that takes a guess counts it first."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib.auth import forms as auth_forms
from django.contrib.auth.models import User
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from unfold.forms import AuthenticationForm
from unfold.widgets import (
    INPUT_CLASSES,
    UnfoldAdminEmailInputWidget,
    UnfoldAdminTextInputWidget,
)

from notify.signin import throttle, totp
from notify.signin.access import may_use_password

MAX_CODE_LENGTH = 40
CLASSES = {"class": " ".join(INPUT_CLASSES)}


def seconds_to_wait(form: forms.BaseForm) -> int:
    errors = form.errors.as_data().get(NON_FIELD_ERRORS, ())
    return max((each.seconds for each in errors if isinstance(each, throttle.Throttled)), default=0)


def _code_field(**options: Any) -> forms.CharField:
    attrs = {"autocomplete": "one-time-code", "autocapitalize": "none", "spellcheck": "false"}
    widget = UnfoldAdminTextInputWidget(attrs | options.pop("attrs", {}))
    return forms.CharField(
        label=_("One-time code"), max_length=MAX_CODE_LENGTH, widget=widget, **options
    )


class LoginForm(AuthenticationForm):
    def clean(self) -> Any:
        if not settings.NOTIFY.allows_passwords:
            raise ValidationError(_("Passwords are switched off here."), "no_passwords")
        username = self.cleaned_data.get("username")
        if not (username and self.cleaned_data.get("password")):
            return super().clean()
        attempt = throttle.count_attempt(self.request, throttle.PASSWORDS, username)
        cleaned = super().clean()
        throttle.forgive(attempt)
        return cleaned

    def confirm_login_allowed(self, user: User) -> None:
        if not may_use_password(user):
            raise self.get_invalid_login_error()


class CodeForm(forms.Form):
    """Uses up a code of the user's authenticator, or a recovery code."""

    code = _code_field(
        help_text=_("The six digits in your authenticator app, or a recovery code."),
        attrs={"autofocus": True},
    )

    def __init__(self, request: HttpRequest, user: User) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.request, self.user = request, user

    def clean(self) -> None:
        if code := self.cleaned_data.get("code"):
            attempt = throttle.count_attempt(self.request, throttle.CODES, str(self.user.pk))
            if totp.use_code(self.user, code):
                throttle.forgive(attempt)
            else:
                self.add_error("code", _("That code is wrong, or has been used. Try the next one."))


class SetupForm(forms.Form):
    """Shows that the app has the secret. The password keeps a borrowed browser from adding one."""

    code = _code_field(
        help_text=_("The six digits that the app now shows."), attrs={"inputmode": "numeric"}
    )
    password = forms.CharField(
        label=_("Your password"),
        strip=False,
        widget=forms.PasswordInput(CLASSES | {"autocomplete": "current-password"}),
    )

    def __init__(self, request: HttpRequest, user: User, secret: str, asks_password: bool) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.request, self.user, self.secret, self.step = request, user, secret, 0
        if not asks_password:
            del self.fields["password"]

    def clean_code(self) -> str:
        code: str = self.cleaned_data["code"]
        if (step := totp.step_of(self.secret, code)) is None:
            raise ValidationError(_("That code is wrong. Check the clock of your phone."))
        self.step = step
        return code

    def clean(self) -> None:
        if password := self.cleaned_data.get("password"):
            attempt = throttle.count_attempt(self.request, throttle.PASSWORDS, self.user.username)
            if self.user.check_password(password):
                throttle.forgive(attempt)
            else:
                self.add_error("password", _("That password is wrong."))


class ResetForm(forms.Form):
    email = forms.EmailField(
        label=_("Email address"),
        max_length=254,
        widget=UnfoldAdminEmailInputWidget({"autocomplete": "email", "autofocus": True}),
    )

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.POST if request.method == "POST" else None)
        self.request = request

    def clean(self) -> None:
        if email := self.cleaned_data.get("email"):
            throttle.count_attempt(self.request, throttle.RESETS, email.upper())


class NewPasswordForm(auth_forms.SetPasswordForm):
    def __init__(self, request: HttpRequest, user: User) -> None:
        super().__init__(user, request.POST if request.method == "POST" else None)
        for field in self.fields.values():
            field.widget.attrs |= CLASSES
