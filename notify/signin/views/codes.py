"""The second step of signing in, and the page where a user looks after their authenticator."""

from typing import Any, cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from core.audit import acting_as
from core.encryption import UnreadableSecret, seal, unseal
from notify.signin import sessions, totp
from notify.signin.forms import CodeForm, SetupForm
from notify.signin.views.pages import notice, page

NEW_SECRET = "signin_new_secret"
FEW_RECOVERY_CODES = 3


@never_cache
@sensitive_post_parameters()
def second_step(request: HttpRequest) -> HttpResponse:
    if (pending := sessions.pending_of(request)) is None:
        messages.info(request, _("Your session has ended. Log in again."))
        return redirect("admin:login")
    with acting_as(f"user:{pending.user.get_username()}"):
        if not totp.has_authenticator(pending.user):
            return _first_setup(request, pending)
        try:
            return _ask_for_code(request, pending)
        except UnreadableSecret as error:
            return notice(request, _("You are not logged in"), error.message, 503)


def _ask_for_code(request: HttpRequest, pending: sessions.Pending) -> HttpResponse:
    form = CodeForm(request, pending.user)
    if not form.is_valid():
        return page(request, "outside", _("Enter your code"), form=form, button=_("Log in"))
    sessions.begin(request, pending.user, pending.method, has_code=True)
    if (left := totp.recovery_codes_left(pending.user)) <= FEW_RECOVERY_CODES:
        words = _("Recovery codes left: %(count)d. Make new ones under Two-step login.")
        messages.warning(request, words % {"count": left})
    return redirect(pending.next_url)


def _first_setup(request: HttpRequest, pending: sessions.Pending) -> HttpResponse:
    form = SetupForm(request, pending.user, _new_secret(request), asks_password=False)
    if form.is_valid() and (codes := totp.turn_on(pending.user, form.secret, form.step)):
        sessions.begin(request, pending.user, pending.method, has_code=True)
        return _show_codes(request, codes, pending.next_url)
    return page(
        request,
        "outside",
        _("Set up two-step login"),
        text=_("This installation asks for a code at every login."),
        **_setup_context(form),
    )


@sensitive_post_parameters()
def authenticator(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    return _manage(request, user) if totp.has_authenticator(user) else _set_up(request, user)


def _set_up(request: HttpRequest, user: User) -> HttpResponse:
    asks_password = sessions.method_of(request) == sessions.Method.PASSWORD
    form = SetupForm(request, user, _new_secret(request), asks_password)
    if form.is_valid() and (codes := totp.turn_on(user, form.secret, form.step)):
        del request.session[NEW_SECRET]
        sessions.keep(request, user, has_code=True)
        return _show_codes(request, codes, reverse("signin:authenticator"))
    text = _("Two-step login is off. With it, logging in also takes a code from your phone.")
    return page(request, "inside", _("Two-step login"), text=text, **_setup_context(form))


def _manage(request: HttpRequest, user: User) -> HttpResponse:
    form = CodeForm(request, user)
    is_required = sessions.is_code_required(sessions.method_of(request))
    if not form.is_valid():
        left = totp.recovery_codes_left(user)
        context = {"form": form, "left": left, "is_required": is_required}
        return page(request, "authenticator", _("Two-step login"), 200, **context)
    if "turn_off" not in request.POST:
        return _show_codes(request, totp.renew_recovery_codes(user), request.path)
    totp.turn_off(user)
    if is_required and sessions.method_of(request) != sessions.Method.COMMAND_LINE:
        sessions.hold(request, sessions.Pending(user, sessions.method_of(request), request.path))
        return redirect("signin:code")
    sessions.keep(request, user, has_code=False)
    messages.success(request, _("Two-step login is now off."))
    return redirect("signin:authenticator")


def _new_secret(request: HttpRequest) -> str:
    """The same one until it is confirmed, so that a mistyped code needs no second scan."""
    if NEW_SECRET not in request.session:
        request.session[NEW_SECRET] = seal(totp.new_secret())
    return str(unseal(request.session[NEW_SECRET]))


def _setup_context(form: SetupForm) -> dict[str, Any]:
    return {
        "form": form,
        "button": _("Turn on"),
        "qr_code": totp.qr_code(form.user, form.secret),
        "key": " ".join(form.secret[at : at + 4] for at in range(0, len(form.secret), 4)),
    }


def _show_codes(request: HttpRequest, codes: list[str], next_url: str) -> HttpResponse:
    return page(request, "recovery_codes", _("Your recovery codes"), codes=codes, next=next_url)
