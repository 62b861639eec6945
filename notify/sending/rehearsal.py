"""Renders a batch's small sends of one template together, which halves the cost of the batch."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from typing import Any

from core.models import Snapshot
from core.rendering import find_failures
from core.rendering.values import RESERVED
from notify.sending.drafts import Draft
from notify.sending.requests import SendRequest

# Each target carries its send's data to the helper, which a larger send does better to share.
MAX_TARGETS = 5


def can_share(request: SendRequest) -> bool:
    return bool(request.template) and not request.overrides and len(request.to) <= MAX_TARGETS


def find_doubtful(drafts: Iterable[Draft]) -> list[Draft]:
    """Those that did not render. One send's crash may take others along, so check each again."""
    blanks: dict[tuple[str | None, str], Snapshot] = {}
    uses: dict[tuple[Any, str], list[tuple[Draft, dict[str, Any]]]] = defaultdict(list)
    for send in drafts:
        data = {name: v for name, v in (send.request.data or {}).items() if name not in RESERVED}
        for snapshot, values, channels in send.uses():
            key = send.request.template, snapshot.locale
            if key not in blanks:
                blanks[key] = copy(snapshot)
                blanks[key].data = {}
            for channel in channels:
                uses[key, channel].append((send, {**data, **(values or {})}))
    doubtful: dict[int, Draft] = {}
    for (key, channel), each in uses.items():
        failures = find_failures(blanks[key], channel, [values for _, values in each])
        doubtful |= {id(s): s for (s, _), failure in zip(each, failures, strict=True) if failure}
    return list(doubtful.values())
