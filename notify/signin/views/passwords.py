"""Asking for a password reset, and opening a link. Only a POST uses one up, as scanners GET."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters

from core.audit import acting_as
from notify.signin import links, mail, sessions
from notify.signin.forms import NewPasswordForm, ResetForm
from notify.signin.models import Link
from notify.signin.tasks import request_reset
from notify.signin.views.pages import notice, page


@never_cache
def reset(request: HttpRequest) -> HttpResponse:
    title = _("Reset your password")
    if not settings.NOTIFY.allows_passwords:
        return notice(request, title, _("Passwords are switched off here."))
    form = ResetForm(request)
    address = request.POST.get("email", "").strip()
    # Under capture, whether mail can leave may depend on the address.
    if (address or not settings.NOTIFY.deliver_only_to) and mail.obstacle(mail.chosen(), address):
        text = _("This installation cannot send you mail. Ask its operator for a password link.")
        return notice(request, title, text)
    if form.is_valid():
        request_reset(form.cleaned_data["email"])
        text = _(
            "If a user with a password has this address, a link is on its way. It works for an "
            "hour. If none comes, ask the operator of this installation."
        )
        return notice(request, _("Check your mail"), text)
    return page(request, "outside", title, form=form, button=_("Mail me a link"))


@never_cache
@sensitive_post_parameters()
def open_link(request: HttpRequest, token: str) -> HttpResponse:
    if (link := links.find(token)) is None:
        return _dead_link(request)
    with acting_as(f"user:{link.user.get_username()}"):
        view = _sign_in if link.purpose == Link.Purpose.SIGN_IN else _choose_password
        return view(request, link)


def _choose_password(request: HttpRequest, link: Link) -> HttpResponse:
    form = NewPasswordForm(request, link.user)
    if not form.is_valid():
        text = _("Your username is %(name)s.") % {"name": link.user.get_username()}
        button = _("Save password")
        return page(request, "outside", _("Choose a password"), text=text, form=form, button=button)
    if not links.set_password(link, form.cleaned_data["new_password1"]):
        return _dead_link(request)
    # No session begins here, so a mailbox alone never gets past the second step.
    words = _("Your password is saved. Log in as %(name)s.")
    messages.success(request, words % {"name": link.user.get_username()})
    return redirect("admin:login")


def _sign_in(request: HttpRequest, link: Link) -> HttpResponse:
    if request.method != "POST":
        text = _("This link logs you in as %(name)s, for one hour.") % {"name": link.user}
        return page(request, "outside", _("Log in"), text=text, button=_("Log in"))
    if not links.use_up(link):
        return _dead_link(request)
    sessions.begin(request, link.user, sessions.Method.COMMAND_LINE)
    return redirect("admin:index")


def _dead_link(request: HttpRequest) -> HttpResponse:
    text = _("It has been used, has expired, or was replaced by a newer one. Ask for another.")
    return notice(request, _("This link no longer works"), text, 410)
