"""Keyset pagination, newest first, with signed page tokens."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar, cast

from django.core import signing
from django.db.models import Field as Column
from django.db.models import Func, Model, Q, QuerySet, Value
from django.db.models.lookups import LessThan
from pydantic import Field

from core.errors import PageTokenInvalid
from core.schemas import Input, Output

MAX_PAGE_SIZE = 200

_USUAL_LOOKUPS = {"created_after": "created_at__gte", "created_before": "created_at__lte"}

Row = TypeVar("Row", bound=Model)
Item = TypeVar("Item")


class PageQuery(Input):
    """Subclass it to add a list's filters. A token works only with the filters that made it."""

    page_size: int = Field(20, ge=1, le=MAX_PAGE_SIZE)
    page_token: str = Field("", max_length=1024)
    include_total: bool = False

    def as_filter(self, **lookups: str | None) -> Q:
        """The filters that were given, each on the column of its name.

        `lookups` names another lookup for a field, or None to leave the field to the caller.
        """
        lookups = _USUAL_LOOKUPS | lookups
        given = self.model_dump(exclude=set(PageQuery.model_fields), exclude_none=True)
        pairs = ((lookups.get(name, name), value) for name, value in given.items())
        return Q(*((lookup, value) for lookup, value in pairs if lookup))


class Page(Output, Generic[Item]):
    items: list[Item]
    next_page_token: str | None
    total: int | None = Field(None, exclude_if=lambda total: total is None)


def paginate(
    rows: QuerySet[Row],
    query: PageQuery,
    present: type[Output] | Callable[[list[Row]], Sequence[Any]],
    *,
    keys: Sequence[str] = ("id",),
    owner: object = "",
    take: Callable[[QuerySet[Row], int], list[Row]] = lambda rows, limit: list(rows[:limit]),
    count: Callable[[], int] | None = None,
) -> Page[Any]:
    """One page of `rows`, in descending order of `keys`, which together must be unique.

    `present` is the items' schema, or a function from the page's rows to its items. `owner` is
    whatever else chose the rows, such as the recipient or the topic in the path. A table that
    knows a quicker way to its first rows, or to their number, passes `take` or `count`.
    """
    total = (count or rows.count)() if query.include_total else None
    if query.page_token:
        signer = _signer(rows.model, query, owner)
        rows = rows.filter(LessThan(_row(*keys), _row(*_position(signer, query.page_token))))
    found = take(rows.order_by(*(f"-{key}" for key in keys)), query.page_size + 1)
    page = found[: query.page_size]
    token = None
    if len(found) > len(page):
        token = page_token(rows.model, query, owner, [getattr(page[-1], key) for key in keys])
    schema = cast(type[Output], present)
    items = map(schema.model_validate, page) if isinstance(present, type) else present(page)
    return Page(items=list(items), next_page_token=token, total=total)


def page_token(model: type[Model], query: PageQuery, owner: object, last: Sequence[object]) -> str:
    """The token of the page after the row whose keys are `last`."""
    return _signer(model, query, owner).sign_object([str(key) for key in last])


def _signer(model: type[Model], query: PageQuery, owner: object) -> signing.Signer:
    filters = query.model_dump_json(exclude=set(PageQuery.model_fields))
    return signing.Signer(salt=f"page:{model._meta.label}:{owner}:{filters}")


def _position(signer: signing.Signer, token: str) -> list[Value]:
    try:
        return [Value(text) for text in signer.unsign_object(token)]
    except signing.BadSignature:
        raise PageTokenInvalid from None


def _row(*columns: str | Value) -> Func:
    # A row comparison starts the index scan at the position, however many rows share a key.
    return Func(*columns, function="ROW", output_field=Column())
