"""The hosted pages for signing up and confirming. A GET changes nothing: scanners follow links."""

import logging
from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from core.db.lookups import find
from core.errors import Invalid, NotFound, NotifyError, RateLimitExceeded
from core.languages.pages import browser_languages, page_strings, render_page
from core.models import App
from core.rendering.mail.palette import palette_of
from core.schemas import normalize_locale, parse
from notify.branding.brands import brand_of
from notify.preferences.models import Topic
from notify.signups import actions, puzzles
from notify.signups.confirmation_mail import mail_language
from notify.signups.limits import PuzzleSpent
from notify.signups.models import Signup
from notify.signups.schemas import SignupIn

TEMPLATE = "signups/page.html"
HONEYPOT = "website"

logger = logging.getLogger(__name__)


def _show(
    request: HttpRequest, app: App, topic: Topic, step: str, status: int = 200, **more: Any
) -> HttpResponse:
    brand = brand_of(app)
    context = {
        "step": step,
        "brand": brand,
        "sender": brand["name"] or "",
        "palette": palette_of(brand["color"]),
        "topic": topic.name or topic.code,
    }
    return render_page(TEMPLATE, page_strings(request, app), context | more, status)


def _mail_locale(request: HttpRequest, app: App) -> str | None:
    with suppress(ValueError):  # A header's tag may be of a form that no locale has.
        return normalize_locale(mail_language(app, browser_languages(request)))
    return None


# Forms on other sites post here, and no cookie gives a request any rights.
@method_decorator([csrf_exempt, never_cache], name="dispatch")
class PublicPage(View):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(request, *args, **kwargs)
        except NotFound:
            return render_page(TEMPLATE, page_strings(request), status=404)


class SignupPage(PublicPage):
    def open_topic(self, app: str, code: str) -> Topic:
        if "\0" in app + code:
            raise NotFound
        offered = Topic.objects.filter(signup=True).select_related("app")
        return find(offered, app__code=app, code=code)

    def form(self, topic: Topic, status: int = 200, **more: Any) -> HttpResponse:
        posted = self.request.POST
        fields = {
            "email": posted.get("email", ""),
            "name": posted.get("name", ""),
            "page": self.page(topic),
            "puzzle": puzzles.new_puzzle(topic),
            "bits": puzzles.ZERO_BITS,
        }
        return _show(self.request, topic.app, topic, "form", status, **fields, **more)

    def page(self, topic: Topic) -> str:
        """Where the visitor filled in the form. Without its query, which may hold anything."""
        said = ""
        if self.request.method == "POST":
            headers = self.request.headers
            said = (
                self.request.POST.get("page") or headers.get("Referer") or headers.get("Origin", "")
            )
        with suppress(Invalid):
            url = said.partition("?")[0].partition("#")[0]
            return str(parse(SignupIn, {"email": "a@example.com", "page": url}).page)
        return str(topic.signup_url)

    def get(self, request: HttpRequest, app: str, code: str) -> HttpResponse:
        return self.form(self.open_topic(app, code))

    def post(self, request: HttpRequest, app: str, code: str) -> HttpResponse:
        topic, posted = self.open_topic(app, code), request.POST
        if posted.get(HONEYPOT):
            return _show(request, topic.app, topic, "sent")
        fields = {
            "email": posted.get("email", ""),
            "name": posted.get("name", "").strip(),
            "ip": request.META.get("REMOTE_ADDR", "").partition("%")[0] or None,
            "page": self.page(topic),
            "locale": _mail_locale(request, topic.app),
        }
        try:
            given = parse(SignupIn, fields)
        except Invalid as error:
            if "name" in error.details:
                return self.form(topic, 400, problem="bad_name")
            return self.form(topic, 400, problem="bad_email")
        if "puzzle" not in posted:  # A pasted form: this page does the work, and posts again.
            return self.form(topic, goes_on=True)
        if seed := puzzles.solved_seed(topic, posted["puzzle"], posted.get("answer", "")):
            with suppress(PuzzleSpent):
                return self.submit(topic, given, seed)
        return self.form(topic, 400, problem="form_expired")

    def submit(self, topic: Topic, given: SignupIn, seed: str) -> HttpResponse:
        try:
            actions.request_signup(topic.app, topic, given, seed)
        except PuzzleSpent:
            raise
        except RateLimitExceeded as error:
            response = self.form(topic, 429, problem="too_many_signups")
            response["Retry-After"] = error.details["retry_after"]
            return response
        except NotifyError as error:
            logger.error(
                "A sign-up to %s failed: %s", topic, error.message, extra={"app": topic.app.code}
            )
            return self.form(topic, 503, problem="signup_failed")
        return _show(self.request, topic.app, topic, "sent")


class ConfirmPage(PublicPage):
    def show(self, signup: Signup, step: str) -> HttpResponse:
        return _show(self.request, signup.app, signup.topic, step, email=signup.email)

    def get(self, request: HttpRequest, token: str) -> HttpResponse:
        signup = actions.find_signup(token)
        return self.show(signup, "used" if signup.is_confirmed else "confirm")

    def post(self, request: HttpRequest, token: str) -> HttpResponse:
        if actions.find_signup(token).is_confirmed:
            return self.get(request, token)
        return self.show(actions.confirm(token, request.META.get("REMOTE_ADDR", "")), "confirmed")
