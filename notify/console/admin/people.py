"""A person's page: their messages, topics and consents above their form, and their export."""

from collections.abc import Iterator
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST, require_safe

from channels.suppressions.suppression_list import digest, in_force, of_addresses
from core import audit
from core.admin.access import require_role
from core.admin.base import as_link
from core.admin.widgets import PickerField
from core.api.paths import row_id
from core.models import Recipient
from notify.console.admin.person_messages import latest_messages
from notify.console.admin.subscribers import take_off
from notify.preferences.consents import selectors as consents
from notify.preferences.consents.history import history_of
from notify.preferences.consents.verdict import ALL, BROADCASTS, by_key
from notify.preferences.models import Topic
from notify.preferences.topics import add_for_operator
from notify.privacy.admin import ErasableRecipientAdmin
from notify.privacy.export import export
from notify.recipients.addresses import all_addresses
from outbox.operations.suppressed import describe_listing

MAX_TOPICS_SHOWN = 50
MAX_CONSENTS_SHOWN = 6
MAX_SUPPRESSIONS_SHOWN = 10
REFUSALS = {
    ALL: _("They have turned off all types, so only what is mandatory reaches them."),
    BROADCASTS: _("They opted out of all broadcasts."),
}


class AddToTopicForm(forms.Form):
    topic = PickerField("topics", label=_("Add to a topic"))

    def __init__(self, person: Recipient, data: Any = None) -> None:
        self.app_id = person.app_id
        super().__init__(data)


@admin.register(Recipient)
class PersonAdmin(ErasableRecipientAdmin):
    change_form_template = "console/person.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("<int:pk>/topics/", require_POST(self.topics_view), "topics"),
            self.route("<int:pk>/export/", require_safe(self.export_view), "export"),
            *super().get_urls(),
        ]

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> Any:
        if (shown := context.get("original")) and shown.pk:
            person = Recipient.objects.get(pk=shown.pk)  # `shown` may hold a refused edit.
            members = person.topic_memberships.select_related("topic")
            history = history_of(person.app, person).order_by("-decided_at", "-pk")
            context |= {
                "person": person,
                "notices": list(_notices(person)),
                "latest_messages": latest_messages(person),
                "members": members.order_by("topic__kind", "topic__code")[:MAX_TOPICS_SHOWN],
                "member_count": members.count(),
                "topics_left": sorted(
                    consents.topics_left(person.app, [person.pk]).get(person.pk, ())
                ),
                "consents": history[:MAX_CONSENTS_SHOWN],
                "topic_form": AddToTopicForm(person),
                "may_operate": self.has_operate_permission(request, person),
            }
        return super().render_change_form(request, context, *args, **kwargs)

    def topics_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        person = self._person(request, pk)
        verb = next((verb for verb in ("remove", "unsubscribe") if verb in request.POST), None)
        if verb is None:
            _add_to_topic(request, person)
        elif not (
            members := person.topic_memberships.filter(topic=row_id(request.POST[verb]))
        ).exists():
            messages.warning(request, _("They are no longer in this topic."))
        elif page := take_off(request, members, at_their_request=verb == "unsubscribe"):
            return page
        return redirect(self.url_of("change", pk))

    def export_view(self, request: HttpRequest, pk: int) -> StreamingHttpResponse:
        person = self._person(request, pk)
        audit.record(person.app, "recipient.export", f"recipient #{pk}")
        headers = {"Content-Disposition": f'attachment; filename="recipient-{pk}.json"'}
        return StreamingHttpResponse(
            export(person.app, person), "application/json", headers=headers
        )

    def _person(self, request: HttpRequest, pk: int) -> Recipient:
        person: Recipient | None = self.get_object(request, str(pk))
        if person is None:
            raise Http404
        require_role(request, person.app_id, self.write_role)
        return person


def _add_to_topic(request: HttpRequest, person: Recipient) -> None:
    form = AddToTopicForm(person, request.POST)
    code = form.cleaned_data["topic"] if form.is_valid() else ""
    if (topic := Topic.objects.filter(app=person.app_id, code=code).first()) is None:
        messages.error(request, _("Choose a topic from the list."))
        return
    added = add_for_operator(topic, person)
    names = {"name": person.name or person.external_id, "topic": topic.name or topic.code}
    if added.kept_out:
        words = _("Not added: %(name)s left %(topic)s. Only their own new yes brings them back.")
        messages.warning(request, words % names)
    elif added.new:
        audit.record(person.app, "topic.subscribe", topic, after={"count": added.new})
        messages.success(request, _("%(name)s is now in %(topic)s.") % names)
    else:
        messages.info(request, _("%(name)s was in %(topic)s already.") % names)


def _notices(person: Recipient) -> Iterator[Any]:
    """What keeps messages from them, whichever topics they are in."""
    if not person.active:
        yield _("The recipient is inactive.")
    chosen = by_key(consents.in_force([person.pk]).get(person.pk, ()))
    yield from (text for key, text in REFUSALS.items() if key in chosen and not chosen[key].granted)
    digests = [digest(person.app, *each) for each in all_addresses(person)]
    for row in in_force().filter(of_addresses(digests)).order_by("pk")[:MAX_SUPPRESSIONS_SHOWN]:
        words = _("%(address)s is on the suppression list:")
        if row.tenant:
            words = _("%(address)s is on the suppression list of the tenant %(tenant)s:")
        names = {"address": row.address[:80] or row.get_channel_display(), "tenant": row.tenant}
        url = reverse("admin:channels_suppression_change", args=[row.pk])
        yield format_html("{} {}", words % names, as_link(url, describe_listing(row)))
