"""The list of topics' subscribers, which can be searched by person."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import Case, Count, Exists, OuterRef, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from core import audit
from core.admin.access import app_ids_for
from core.admin.base import ReadOnlyAdmin, as_link
from core.admin.confirmation import confirm, is_confirmed
from core.api.paths import row_id
from core.models import Recipient
from notify.preferences.models import Topic, TopicMember
from notify.preferences.topics import MAX_SUBSCRIBERS_A_CALL, remove_for_operator
from notify.recipients.list_search import HELP, keys_found

MAX_NAMED = 10
# Up to this many, a search reads each subscriber's row. More are found sooner among all people.
FEW_MEMBERS = 20_000


class TopicFilter(admin.SimpleListFilter):
    """Set by the link on a topic's page: an app may have millions of topics."""

    title = _("topic")
    parameter_name = "topic"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        chosen = self.value() or ""
        topic = Topic.objects.filter(app__in=app_ids_for(request), pk=row_id(chosen)).first()
        return [(chosen, (topic.name or topic.code) if topic else chosen)] if chosen else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(topic=row_id(self.value() or ""))


@admin.register(TopicMember)
class SubscriberAdmin(ReadOnlyAdmin):
    app_path = "topic__app"
    list_display = ["person", "email", "external_id", "topic", "origin", "created_at"]
    list_display_links = None
    list_filter = [TopicFilter, "origin"]
    list_select_related = ["recipient", "topic"]
    sortable_by = ()
    search_fields = ["recipient__name"]  # Shows the box.
    search_help_text = HELP
    actions = ["remove", "unsubscribe"]

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[TopicMember], search_term: str
    ) -> tuple[QuerySet[TopicMember], bool]:
        if not search_term.strip():
            return queryset, False
        people, members = (
            Recipient.objects.filter(app__in=app_ids_for(request)),
            queryset.order_by(),
        )
        keys = list(members.values_list("recipient", flat=True)[: FEW_MEMBERS + 1])
        if len(keys) <= FEW_MEMBERS:
            people = people.filter(pk__in=keys)
        else:
            # In a CASE, it is asked only of those who match, and is not planned as a join.
            is_member = Exists(members.filter(recipient=OuterRef("pk")))
            people = people.filter(Case(When(is_member, then=True), default=False))
        return queryset.filter(recipient__in=keys_found(request, people, search_term)), False

    @admin.display(description=_("name"))
    def person(self, member: TopicMember) -> str:
        url = reverse("admin:core_recipient_change", args=[member.recipient_id])
        return as_link(url, _name(member.recipient))

    @admin.display(description=_("email"))
    def email(self, member: TopicMember) -> str:
        return member.recipient.email

    @admin.display(description=_("id"))
    def external_id(self, member: TopicMember) -> str:
        return member.recipient.external_id

    @admin.action(description=_("Remove from the topic"), permissions=["operate"])
    def remove(self, request: HttpRequest, members: QuerySet[TopicMember]) -> Any:
        return take_off(request, members, at_their_request=False)

    @admin.action(description=_("Unsubscribe, at their request"), permissions=["operate"])
    def unsubscribe(self, request: HttpRequest, members: QuerySet[TopicMember]) -> Any:
        return take_off(request, members, at_their_request=True)


def take_off(
    request: HttpRequest, members: QuerySet[TopicMember], at_their_request: bool
) -> HttpResponse | None:
    """Returns the page that asks, unless this request answers it."""
    if not is_confirmed(request):
        return _ask(request, members, at_their_request)
    total = 0
    for topic in Topic.objects.filter(pk__in=members.values("topic")).select_related("app"):
        people, count = members.filter(topic=topic).values_list("recipient", flat=True), 0
        while keys := list(people[:MAX_SUBSCRIBERS_A_CALL]):
            count += remove_for_operator(topic, keys, at_their_request=at_their_request)
        action = "topic.unsubscribe" if at_their_request else "topic.remove_subscribers"
        audit.record(topic.app, action, topic, after={"count": count})
        total += count
    report = _("Unsubscribed: %s.") if at_their_request else _("Removed from the topic: %s.")
    messages.success(request, report % f"{total:,}")
    return None


def _ask(
    request: HttpRequest, members: QuerySet[TopicMember], at_their_request: bool
) -> HttpResponse | None:
    counts = dict(members.order_by().values_list("topic").annotate(Count("pk")))
    lines = []
    for topic in Topic.objects.filter(pk__in=list(counts)[:MAX_NAMED]).order_by("code"):
        first = members.order_by().filter(topic=topic).select_related("recipient")[:MAX_NAMED]
        names = [_name(member.recipient) for member in first]
        names += ["…"] * (counts[topic.pk] > MAX_NAMED)
        lines.append(f"{topic.name or topic.code} ({counts[topic.pk]:,}): {', '.join(names)}")
    if len(counts) > MAX_NAMED:
        words = _("In all: %(count)s subscriptions to %(topics)s topics.")
        lines.append(words % {"count": f"{sum(counts.values()):,}", "topics": f"{len(counts):,}"})
    if at_their_request:
        question, button = _("Unsubscribe them, at their request?"), _("Unsubscribe")
        note = _("It is recorded as their refusal. Only their own new yes brings them back.")
    else:
        question, button = _("Remove them from the topic?"), _("Remove")
        note = _("It is no refusal: you, the app or an import can add them again.")
    return confirm(request, question, button=button, touches=lines, note=note)


def _name(person: Recipient) -> str:
    return person.name or person.external_id
