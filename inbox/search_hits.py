"""Confirms a search's candidates against the text that their reader is shown.

A template is rendered when it is read, so the indexes hold all that it could show: every branch,
and whole values of which it may print a part. Believing them would let a reader spell out the rest
by prefix. So a templated candidate counts only when its rendering holds the words too, and that
goes for page tokens and totals as well. Literal text is indexed as it is shown.
"""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery

from core.db.search_terms import SEARCHED_FIELDS, holds_words
from core.errors import Unavailable
from core.models import Snapshot
from core.rendering import RenderFailure, render
from core.vocabulary import Channel
from inbox.models import InboxMessage

MAX_BATCH = 1000

Candidates = QuerySet[InboxMessage]

# A subquery, since with a join PostgreSQL may test the whole inbox before it takes a page.
_IS_TEMPLATED = Subquery(Snapshot.objects.filter(pk=OuterRef("snapshot")).values("is_template"))


class Hits:
    """The `take` and `count` of `paginate`, for one search."""

    def __init__(self, text: str, seconds: float) -> None:
        self._text = text
        self._deadline = time.monotonic() + seconds

    def take(self, candidates: Candidates, limit: int) -> list[InboxMessage]:
        return list(islice(self._confirmed(candidates, limit), limit))

    def count(self, candidates: Candidates) -> int:
        marked = candidates.alias(is_templated=_IS_TEMPLATED)
        kinds = dict(candidates.order_by().values_list(_IS_TEMPLATED).annotate(Count("pk")))
        templated = marked.filter(is_templated=True) if kinds.get(True) else marked.none()
        return int(kinds.get(False, 0)) + sum(1 for _ in self._confirmed(templated, MAX_BATCH))

    def ids(self, candidates: Candidates) -> list[int]:
        return [row.pk for row in self._confirmed(candidates, MAX_BATCH)]

    def _confirmed(self, candidates: Candidates, size: int) -> Iterator[InboxMessage]:
        """Newest first. The first batch is of `size`, since nearly every candidate is a hit."""
        marked = candidates.annotate(needs_rendering=_IS_TEMPLATED)
        rest = ordered = marked.order_by("-visible_at", "-id")
        while True:
            batch = list(rest[:size])
            misses = set(self._misses([row for row in batch if row.needs_rendering]))
            yield from (row for row in batch if row.pk not in misses)
            if len(batch) < size:
                return
            at, size = batch[-1].visible_at, min(size * 2, MAX_BATCH)
            rest = ordered.filter(Q(visible_at__lt=at) | Q(pk__lt=batch[-1].pk), visible_at__lte=at)

    def _misses(self, rows: Sequence[InboxMessage]) -> Iterator[int]:
        by_snapshot = defaultdict(list)
        for row in rows:
            by_snapshot[row.snapshot_id].append(row)
        # An edit is literal, and is shown in place of the template.
        templates = Snapshot.objects.filter(pk__in=by_snapshot, notification__edited_snapshot=None)
        for snapshot in templates.defer("search"):
            if time.monotonic() > self._deadline:
                raise Unavailable("The search reached its time limit. Narrow the filters.")
            sharing = by_snapshot[snapshot.pk]
            rendered = render(snapshot, Channel.IN_APP, [row.values for row in sharing])
            for row, content in zip(sharing, rendered, strict=True):
                if isinstance(content, RenderFailure) or not holds_words(
                    self._text, *(getattr(content, field) for field in SEARCHED_FIELDS)
                ):
                    yield row.pk
