"""The first step of signing in: a password, or the provider."""

from django.conf import settings
from django.contrib import admin
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_GET

from notify.signin import identities, oidc
from notify.signin.forms import LoginForm
from notify.signin.sessions import PENDING_FOR, Method, Pending
from notify.signin.views.pages import after_first_step, next_url, notice, page

NEXT = "signin_next"


@never_cache
@sensitive_post_parameters()
def login(request: HttpRequest) -> HttpResponse:
    if request.method == "GET" and admin.site.has_permission(request):
        return redirect("admin:index")
    form = LoginForm(request, request.POST if request.method == "POST" else None)
    if form.is_valid():
        pending = Pending(form.get_user(), Method.PASSWORD, next_url(request))
        return after_first_step(request, pending)
    config = settings.NOTIFY
    return page(
        request,
        "login",
        _("Log in"),
        form=form,
        next=next_url(request),
        has_provider=bool(config.oidc_issuer),
        provider_name=config.oidc_name,
        allows_passwords=config.allows_passwords,
    )


@never_cache
@require_GET  # A link and not a form, since the content policy lets no form lead to another site.
def provider(request: HttpRequest) -> HttpResponse:
    if not settings.NOTIFY.oidc_issuer:
        raise Http404
    try:
        response = oidc.redirect_to_provider(request)
    except (oidc.Refused, oidc.Unreachable) as error:
        return _unreachable(request, error)
    request.session[NEXT] = next_url(request)
    if not request.user.is_authenticated:
        request.session.set_expiry(PENDING_FOR)
    return response


@never_cache
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    if not settings.NOTIFY.oidc_issuer:
        raise Http404
    try:
        answer = oidc.read_callback(request)
    except oidc.Unreachable as error:
        return _unreachable(request, error)
    except oidc.Refused as error:
        return notice(request, _("You are not logged in"), _refusal(request, str(error)), 403)
    if (user := identities.admit(answer)) is None:
        text = _(
            "Your company knows you, but you have no access to Notify: none of your groups has "
            "a role here, or your user is switched off. Ask the operator of this installation."
        )
        return notice(request, _("You are not logged in"), text, 403)
    user.refresh_from_db()
    return after_first_step(request, Pending(user, Method.PROVIDER, request.session.get(NEXT, "/")))


def _refusal(request: HttpRequest, cause: str) -> str:
    if cause == "mismatching_state":
        words = _("This login took too long, or began at another address. Start again at %(url)s.")
        return words % {"url": settings.NOTIFY.public_url}
    if "error" in request.GET:  # Anyone can write this part of a link, so it is not shown.
        return _("The login was cancelled, or your company's provider refused it.")
    return _("The provider's answer was not accepted (%(cause)s).") % {"cause": cause}


def _unreachable(request: HttpRequest, error: Exception) -> HttpResponse:
    text = _("Your company's provider gave no usable answer (%(cause)s). Try again later.")
    cause = "error" if "error" in request.GET else error
    return notice(request, _("You are not logged in"), text % {"cause": cause}, 502)
