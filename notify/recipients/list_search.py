"""The search box of the console's lists of people."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from core.models import Recipient
from notify.recipients.selectors import search

MAX_FOUND = 500
HELP = _("Any part of a name, email, id or phone number")


def keys_found(request: HttpRequest, people: QuerySet[Recipient], text: str) -> list[int]:
    """Keys, so that counting the list and showing it do not each search again."""
    found = search(people.select_related(None).only("name", "external_id"), text, MAX_FOUND + 1)
    if len(found) > MAX_FOUND and request.method == "GET":
        words = gettext("More than %d people match, and only that many are listed. Type more.")
        messages.warning(request, words % MAX_FOUND)
    return [person.pk for person in found[:MAX_FOUND]]
