"""Sorts frames into tiers."""

from typing import Any

from channels.inbound import Frame, Tier
from channels.ledger.vocabulary import Category

MAY_NEED_AN_ANSWER = {Category.FRIEND_REQUEST, Category.GROUP_REQUEST, Category.BUTTON}


def frame(platform_type: str, category: Category | None = None, **fields: Any) -> Frame:
    """A frame in the tier that its category implies. Without a category it is routine."""
    fields.setdefault("actor_role", "member" if fields.get("actor_id") else "unknown")
    return Frame(
        platform_type=platform_type, tier=tier_of(category), category=category or "", **fields
    )


def tier_of(category: Category | None) -> Tier:
    if category is None:
        return "t1"
    return "t3" if category in MAY_NEED_AN_ANSWER else "t2"


def gets_a_row(frame: Frame) -> bool:
    return frame.tier != "t1" or frame.category in (Category.UNKNOWN, Category.LINK)
