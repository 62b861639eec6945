"""Unread counts: one query for many inboxes, then summed for each reader's tenant."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Self

from core.db.sql import Queries
from inbox.api.schemas import MAX_COUNTED_TENANTS
from inbox.models import LONGEST_COMMIT, NEVER, is_seen_in

FEW_UNREAD = 500

queries = Queries(__file__)
queries.compose(
    "count_few_unread",
    few=str(FEW_UNREAD),
    count_unread=queries["count_unread"]
    .replace("ANY(%(recipient_ids)s::bigint[])", "(SELECT id FROM owner WHERE has_many IS NULL)")
    .removesuffix(";"),
)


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


def unread_groups_of(app_id: int, external_id: str) -> list[Group]:
    """One statement, or two for a person with many unread messages."""
    person = {"app_id": app_id, "external_id": external_id}
    groups = []
    for owner, has_many, *group in queries.rows(
        "count_few_unread", **person, longest_commit=LONGEST_COMMIT
    ):
        if has_many:
            return unread_groups([owner])[owner]
        if group[0] is not None:
            groups.append(Group(*group))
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
