"""The admin's list of entries. Its URL takes the API's filters, and it is served the same way."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.contrib.admin.options import IncorrectLookupParameters
from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpRequest, QueryDict
from django.utils.translation import gettext_lazy as _
from unfold.views import ChangeList

from channels.models import Account
from core.admin.access import apps_for
from core.admin.base import MAX_COUNTED_ROWS, errors_as_messages
from core.admin.wording import plain_error
from core.api.paths import row_id
from core.errors import Invalid
from core.models import App, Recipient
from core.schemas import parse
from core.validation.plain_data import check_plain_data
from core.vocabulary import OUTSIDE_CHANNELS, Role
from outbox.models import Entry
from outbox.operations import selectors
from outbox.operations.addresses import as_stored, entries_to, holders_of
from outbox.operations.filters import EntryFilter, Matching, reading
from outbox.operations.holds import Holds
from outbox.operations.presenters import present
from outbox.operations.suppressed import listings_of
from outbox.queue.states import Reason, Status
from outbox.vocabulary import Kind


class Choice(admin.SimpleListFilter):
    """Only shows its choices: `EntryList` applies all the filters together."""

    options: Any = ()

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return self.options

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset


class StatusChoice(Choice):
    title, parameter_name, options = _("status"), "status", Status.choices


class ChannelChoice(Choice):
    title, parameter_name = _("channel"), "channel"
    options = [(channel.value, channel.label) for channel in OUTSIDE_CHANNELS]


class AccountChoice(Choice):
    title, parameter_name = _("account"), "account"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        # Of the tenants' accounts, which may be thousands, only those that the filters name.
        given = filters_in(request.GET)
        named = Q(tenant__in=["", given.get("tenant", "")]) | Q(code=given.get("account", ""))
        accounts = Account.objects.filter(named, app__in=chosen_apps(request)).order_by("code")
        return [(code, code) for code in accounts.values_list("code", flat=True).distinct()]


class ReasonChoice(Choice):
    title, parameter_name, options = _("reason"), "reason", Reason.choices


class KindChoice(Choice):
    title, parameter_name = _("kind"), "kind"
    options = [(Kind.EVENT.value, _("Outgoing events instead"))]


CHOICES = [StatusChoice, ChannelChoice, AccountChoice, ReasonChoice, KindChoice]


def chosen_apps(request: HttpRequest) -> list[App]:
    apps = apps_for(request, Role.EDITOR if request.method == "POST" else Role.VIEWER)
    chosen = request.GET.get("app")
    return list(apps.filter(pk=row_id(chosen)) if chosen else apps)


def filters_in(params: QueryDict) -> dict[str, Any]:
    given = {name: params[name] for name in EntryFilter.model_fields if name in params}
    check_plain_data(given)
    return {name: value for name, value in given.items() if value or name == "error_class"}


class EntryList(ChangeList):
    def get_filters_params(self, params: Any = None) -> dict[str, Any]:
        shown = {choice.parameter_name for choice in CHOICES}
        ours = set(EntryFilter.model_fields) - shown
        return {k: v for k, v in super().get_filters_params(params).items() if k not in ours}

    def get_queryset(self, request: HttpRequest, exclude_parameters: Any = None) -> QuerySet[Entry]:
        try:
            check_plain_data(self.query)
            wanted = parse(EntryFilter, filters_in(request.GET))
        except Invalid as error:
            messages.error(request, plain_error(error))
            raise IncorrectLookupParameters from None
        self.matching = matching = Matching(chosen_apps(request), wanted)
        rows: QuerySet[Entry] = super().get_queryset(request, exclude_parameters)
        if term := self.query.strip():
            found = Q(pk__in=[])
            with errors_as_messages(request), reading():
                found = _found_by(term, matching)
            matching.narrow(found)
        order = (f"-{key}" for key in selectors.order_of(matching))
        return rows.filter(matching.condition).order_by(*order)

    def get_results(self, request: HttpRequest) -> None:
        self.result_count, self.result_list = 0, []
        with errors_as_messages(request), reading():
            self.result_count, self.result_list = self._count(), self._page()
        if self.page_num > 1 and not self.result_list:
            raise IncorrectLookupParameters
        self.paginator = Paginator(
            range(min(self.result_count, MAX_COUNTED_ROWS)), self.list_per_page
        )
        self.is_capped = not self.matching.is_tallied and self.result_count == MAX_COUNTED_ROWS
        self.multi_page = self.result_count > self.list_per_page
        self.show_admin_actions, self.full_result_count = True, None
        self.can_show_all = self.show_full_result_count = False

    def _count(self) -> int:
        if self.matching.is_tallied:
            return selectors.count(self.matching)
        return int(self.queryset.order_by().values("pk")[:MAX_COUNTED_ROWS].count())

    def _page(self) -> list[Entry]:
        end = self.page_num * self.list_per_page
        if not 0 < end <= MAX_COUNTED_ROWS:
            raise IncorrectLookupParameters
        page = selectors.newest(self.matching, self.queryset, end, skip=end - self.list_per_page)
        for app in self.matching.apps:
            if own := [entry for entry in page if entry.app_id == app.pk]:
                holds, listings = Holds(app), listings_of(app, own)
                for entry, shown in zip(own, present(app, own), strict=True):
                    entry.app = app
                    vars(entry).update(
                        shown=shown, hold=holds.of(entry), listings=listings.get(entry.pk, [])
                    )
        return page


def _found_by(term: str, matching: Matching) -> Q:
    named, address = _named_by(term, matching), as_stored(term)
    app_ids = [app.pk for app in matching.apps]
    sent = entries_to(app_ids, address, holders_of(app_ids, address)).filter(matching.condition)
    if not (ids := list(sent.values_list("pk", flat=True)[:MAX_COUNTED_ROWS])):
        return named
    # Keys alone: beside an OR, the planner would look for them from the table's end.
    others = Entry.objects.filter(named, matching.condition).order_by("-created_at")
    return Q(pk__in=[*ids, *others.values_list("pk", flat=True)[:MAX_COUNTED_ROWS]])


def _named_by(term: str, matching: Matching) -> Q:
    """Each of these has an index."""
    people = Recipient.objects.filter(app__in=matching.apps, external_id=term)
    found = (
        Q(pk=row_id(term))
        | Q(notification=row_id(term))
        | Q(recipient__in=list(people.values_list("pk", flat=True)))
        | Q(channel_msg_id=term)
        | Q(app__in=matching.apps, tenant=term)
    )
    with suppress(ValueError):
        found |= Q(idempotency_key=UUID(term))
    return found
