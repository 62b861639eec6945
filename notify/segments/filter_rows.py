"""The server's side of the console's filter rows: their words, their check and their count."""

import json
from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, JsonResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from core.admin.widgets.views import asked_app
from core.admin.wording import plain_problem, problems_of
from core.errors import Invalid
from core.schemas import parse
from notify.segments.filters import ATTRIBUTES, MAX_DAYS, Filter
from notify.segments.models import Segment
from notify.segments.selectors import count_members
from notify.segments.wording import COMPARISONS, FIELDS

COUNTING_SECONDS = 5


def check_rows(filter: dict[str, Any]) -> None:
    """Names a faulty row by its number on the page."""
    for number, row in enumerate(_rows(filter), 1):
        if problem := _unfinished(row) or _refusal(row):
            words = _("Condition %(number)s: %(problem)s")
            raise ValidationError(words % {"number": number, "problem": problem})
    if problem := _refusal(filter):
        raise ValidationError(problem)


def _rows(filter: dict[str, Any]) -> Iterator[dict[str, Any]]:
    waiting = [filter]
    while waiting:
        node = waiting.pop()
        parts = node.get("and") or node.get("or") or [node.get("not")]
        if isinstance(parts, list) and all(isinstance(part, dict) for part in parts):
            waiting += reversed(parts)
        else:
            yield node


def _unfinished(row: dict[str, Any]) -> str:
    if not row.get("field"):
        return _("Choose a field.")
    if row["field"] == ATTRIBUTES:
        return _("Choose an attribute.")
    if row.get("op") != "exists" and row.get("value") in (None, []):
        return _("Give a value.")
    if row.get("op") == "within_days" and _refusal(row):
        return _("Enter a whole number of days, from 1 to %(most)s.") % {"most": MAX_DAYS}
    return ""


def _refusal(filter: dict[str, Any]) -> str:
    try:
        parse(Filter, filter)
    except Invalid as error:
        return plain_problem(next(iter(problems_of(error).values())))
    return ""


def words_view(request: HttpRequest) -> JsonResponse:
    fields = [{"name": name, **field._asdict()} for name, field in FIELDS.items()]
    zone = timezone.get_current_timezone_name()
    return JsonResponse({"fields": fields, "comparisons": COMPARISONS, "zone": zone})


def count_view(request: HttpRequest) -> JsonResponse:
    """Counts the active people who match the posted filter."""
    app_id = asked_app(request)
    try:
        filter = json.loads(request.body)
    except (ValueError, RecursionError):
        filter = None
    if not isinstance(filter, dict) or b"\\u0000" in request.body:
        problem = _("This could not be read. Reload the page, and enter it again.")
        return JsonResponse({"error": problem}, status=400)
    try:
        check_rows(filter)
    except ValidationError as error:
        # Rows are unfinished for most of the time that she works on them, which is no failure.
        return JsonResponse({"count": None, "text": error.messages[0]})
    count = count_members(Segment(app_id=app_id, filter=filter), COUNTING_SECONDS)
    return JsonResponse({"count": count, "text": count_in_words(count)})


def count_in_words(count: int | None) -> str:
    if count is None:
        return _("Counting took too long.")
    words = ngettext("%(count)s person matches now.", "%(count)s people match now.", count)
    return words % {"count": f"{count:,}"}
