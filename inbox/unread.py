"""Unread counts: one query for many inboxes, then summed for each reader's tenant."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from core.db.sql import Queries
from inbox.api.schemas import MAX_COUNTED_TENANTS
from inbox.models import LONGEST_COMMIT, NEVER, is_seen_in

queries = Queries(__file__)


class Group(NamedTuple):
    """A recipient's unread messages in one tenant and section."""

    tenant: str
    section: str
    size: int
    unseen: int
    next_expiry: datetime


def unread_groups(recipient_ids: Collection[int]) -> defaultdict[int, list[Group]]:
    groups = defaultdict(list)
    asked = {"recipient_ids": list(recipient_ids), "longest_commit": LONGEST_COMMIT}
    for recipient_id, *group in queries.rows("count_unread", **asked):
        groups[recipient_id].append(Group(*group))
    return groups


@dataclass(frozen=True, slots=True)
class Unread:
    sections: Counter[str]
    tenants: dict[str, int]
    unseen: int
    next_expiry: datetime = field(compare=False)

    @classmethod
    def seen_in(cls, tenant: str, groups: Iterable[Group]) -> Self:
        sections, tenants, unseen, next_expiry = Counter[str](), Counter[str](), 0, NEVER
        for group in groups:
            if is_seen_in(tenant, group.tenant):
                sections[group.section] += group.size
                tenants[group.tenant] += group.size
                unseen += group.unseen
                next_expiry = min(next_expiry, group.next_expiry)
        del tenants[""]
        largest = sorted(tenants.items(), key=lambda item: (-item[1], item[0]))
        return cls(sections, dict(largest[:MAX_COUNTED_TENANTS]), unseen, next_expiry)

    @property
    def count(self) -> int:
        return self.sections.total()
