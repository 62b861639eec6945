"""The hosted page behind an unsubscribe link. A GET changes nothing: scanners follow links."""

from dataclasses import replace
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.utils.decorators import method_decorator
from django.views import View
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt

from core.errors import NotFound
from core.languages.catalogue import Strings
from core.languages.pages import page_strings, render_page
from core.rendering.mail.palette import palette_of
from core.vocabulary import Channel
from notify.branding.brands import brand_of
from notify.preferences.choices import decide
from notify.preferences.consents.people import Person
from notify.preferences.consents.verdict import ALL, Key, Message
from notify.preferences.consents.vocabulary import ConsentSource, Subject
from notify.preferences.hosted.form import PreferencesForm, name_of
from notify.preferences.models import Topic
from notify.preferences.unsubscribe import (
    OWN_SUPPRESSIONS,
    Link,
    end_own_suppressions,
    suppressed_emails,
    unsubscribe,
)
from outbox.receipts.unsubscribes import note_unsubscribe

TEMPLATE = "preferences/page.html"


# The signed link is the credential, and a mailbox's one-click POST has no cookie to check.
@method_decorator([csrf_exempt, never_cache], name="dispatch")
class UnsubscribePage(View):
    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().dispatch(request, *args, **kwargs)
        except NotFound:
            return render_page(TEMPLATE, page_strings(request), status=404)

    def get(self, request: HttpRequest, token: str, done: str = "") -> HttpResponse:
        link = Link.read(token)
        person = link.person()
        strings = _strings(request, link)
        form, suppressed = PreferencesForm(person, strings), suppressed_emails(person)
        brand = brand_of(link.app, link.tenant_row)
        stop, is_stopped_for_address = person.opt_outs.get(ALL), person.has_stopped_for_address(ALL)
        context = {
            "tenant": _tenant_name(link, strings),
            "brand": brand,
            "palette": palette_of(brand["color"]),
            "link": link,
            "done": done,
            "form": form,
            "subject": _subject(link, person, strings),
            "is_subscribed": _is_subscribed(link, person, suppressed),
            "is_stopped": stop is not None,
            "is_stopped_in_tenant_only": bool(stop and stop.tenant),
            "is_on_elsewhere": bool(stop and person.has_said_yes_elsewhere(since=stop.decided_at)),
            "is_on_in_a_tenant": person.has_said_yes_elsewhere(),
            "is_stopped_for_address": is_stopped_for_address,
            "has_more_to_stop": bool(form.ticked) or not (stop and is_stopped_for_address),
            "stopped_emails": [to for to, why in suppressed.items() if why & OWN_SUPPRESSIONS],
            "blocked_emails": [to for to, why in suppressed.items() if why - OWN_SUPPRESSIONS],
        }
        return render_page(TEMPLATE, strings, context)

    def post(self, request: HttpRequest, token: str) -> HttpResponse:
        """RFC 8058 forbids a redirect in answer to the one-click POST."""
        action, page = request.POST.get("action", ""), ConsentSource.PAGE
        posted = {f"{name}={value}" for name, values in request.POST.lists() for value in values}
        with transaction.atomic():
            link = Link.read(token, lock=True)
            person = link.person()
            if action == "stop_all" and link.recipient:
                decide(replace(person, tenant=""), {ALL: False}, {}, page)
            elif action == "stop_tenant" and link.tenant:
                decide(person, {ALL: False}, {}, page)
            elif action == "resume":
                _resume(person)
            elif action == "resume_email":
                end_own_suppressions(person, page)
            elif action == "save":
                form = PreferencesForm(person, _strings(request, link))
                form.save(set(request.POST.get("was", "").split()), posted)
            else:
                unsubscribe(link, page if action else ConsentSource.ONE_CLICK)
                action = "unsubscribe"
            has_left = action in ("unsubscribe", "stop_all", "stop_tenant")
            if has_left and link.notification_id and link.recipient:
                note_unsubscribe(link.notification_id, link.recipient.pk)
        return self.get(request, token, done=action)


def _resume(person: Person) -> None:
    """End the stop that the page showed: the tenant's, or else the one for the whole app too."""
    stop = person.opt_outs.get(ALL)
    tenants = {person.tenant, ""} if stop and not stop.tenant else {person.tenant}
    for tenant in sorted(tenants):
        decide(replace(person, tenant=tenant), {ALL: None}, {}, ConsentSource.PAGE)


def _strings(request: HttpRequest, link: Link) -> Strings:
    return page_strings(request, link.app, link.recipient.locale if link.recipient else "")


def _tenant_name(link: Link, strings: Strings) -> str:
    if not link.tenant:
        return ""
    row = link.tenant_row
    return (row and (row.name or row.brand.get("name"))) or strings.say("unnamed_tenant")


def _subject(link: Link, person: Person, strings: Strings) -> str:
    """What the mail was about, as the person knows it."""
    if codes := link.own_topics(person):
        topics = Topic.objects.filter(app=link.app, code__in=codes).exclude(name="")
        names = dict(topics.values_list("code", "name"))
        return ", ".join(names.get(code, code) for code in codes)
    return ", ".join(name_of(person.kind(code), strings) for code in link.types)


def _is_subscribed(link: Link, person: Person, suppressed: dict[str, set[str]]) -> bool:
    """Whether the Unsubscribe button still has something to stop."""
    if link.recipient is None:
        is_suppressed = any(why & OWN_SUPPRESSIONS for why in suppressed.values())
        return not is_suppressed and ALL not in person.opt_outs
    if link.topics:
        keys = [Key(Subject.TOPIC, code) for code in link.own_topics(person)]
        return not all(k in person.opt_outs and person.has_stopped_for_address(k) for k in keys)
    nos = [next(person.refusals(Message(code), Channel.EMAIL), None) for code in link.types]
    # A choice without an id is the app's default, which no address holds.
    return not all(no and (not no.id or person.has_stopped_for_address(no.key)) for no in nos)
