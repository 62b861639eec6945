"""Which column of a file holds what."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from notify.imports.options import Kind, ReadOptions
from notify.imports.problems import UnreadableFile, quoted

MAX_COLUMNS = 200
ATTRIBUTE_PREFIX = "attributes."
IGNORE = "ignore"

# The usual spellings of each field, as `spelling` reduces them. Where a file has columns from
# two groups of one field, the earlier group wins and the other column becomes an attribute.
_SPELLINGS: dict[str, tuple[str, ...]] = {
    "id": (
        "recipientid subscriberid externalid externaluserid",
        "id userid uid 用户id 用户编号 编号",
        "contactid customerid memberid 会员id 客户id",
    ),
    "email": (
        "email emailaddress emailaddr emailid primaryemail 邮箱 电子邮箱 电子邮件 邮箱地址 "
        "邮件地址 郵箱 電子郵件 emailadresse adresseemail courriel correoelectrónico",
        "mail email1 email1value useremail contactemail workemail 邮件 correo",
    ),
    "phone": (
        "mobile mobilephone mobilenumber mobileno mobilephonenumber cell cellphone "
        "cellphonenumber smsphonenumber 手机 手机号 手机号码 手機 手機號碼",
        "phone phonenumber phoneno telephone telephonenumber tel phone1value 电话 电话号码 "
        "联系电话 電話 telefon téléphone teléfono",
    ),
    "name": ("name fullname displayname 姓名 名字 名称", "contactname customername 昵称"),
    "first_name": ("firstname givenname forename fname 名 vorname prénom",),
    "last_name": ("lastname surname familyname lname 姓 nachname",),
    "avatar_url": ("avatar avatarurl 头像",),
    "locale": ("locale", "language lang preferredlanguage 语言"),
    "timezone": ("timezone tz 时区",),
    "country": ("country 国家", "countrycode"),
    "region": ("region 地区",),
    "active": ("active isactive",),
    "status": ("status subscriptionstatus emailmarketingstatus emailstatus 状态",),
    # Mailchimp writes one file for each status, and only these columns tell them apart.
    "unsubscribed_at": ("unsubtime",),
    "bounced_at": ("cleantime",),
}
_SUPPRESSION_SPELLINGS: dict[str, tuple[str, ...]] = {
    **{name: _SPELLINGS[name] for name in ("email", "phone", "country", "bounced_at")},
    "address": ("address 地址",),
    "channel": ("channel 渠道",),
    "reason": ("reason 原因", *_SPELLINGS["status"]),
}


def _ranked(spellings: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, int]]:
    return {
        word: (field, rank)
        for field, groups in spellings.items()
        for rank, group in enumerate(groups)
        for word in group.split()
    }


FIELDS = {Kind.RECIPIENTS: set(_SPELLINGS), Kind.SUPPRESSIONS: set(_SUPPRESSION_SPELLINGS)}
_KNOWN = {Kind.RECIPIENTS: _ranked(_SPELLINGS), Kind.SUPPRESSIONS: _ranked(_SUPPRESSION_SPELLINGS)}
# A row means nothing without one of these.
KEY_FIELDS = {Kind.RECIPIENTS: ("id", "email"), Kind.SUPPRESSIONS: ("email", "phone", "address")}

_REMARK = re.compile(r"\(.*?\)|\[.*?\]")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_LOWER_CAMEL_CASE = re.compile(r"[a-z]\w*")


@dataclass(frozen=True)
class Layout:
    """The meaning of each cell of a row, by position."""

    headers: tuple[str, ...]
    fields: dict[str, int]
    attributes: tuple[tuple[int, str], ...]

    def header_of(self, field: str) -> str | None:
        return self.headers[self.fields[field]] if field in self.fields else None


def spelling(header: str) -> str:
    """`E-mail Address *` and `email_address (required)` are both `emailaddress`."""
    plain = unicodedata.normalize("NFKC", header).casefold()
    return _NOT_A_LETTER.sub("", _REMARK.sub("", plain))


def attribute_name(header: str) -> str:
    """A name that a template can write: `Signup Date` is `signup_date`."""
    name = unicodedata.normalize("NFKC", header).strip()
    if name.lower().startswith(ATTRIBUTE_PREFIX):
        name = name[len(ATTRIBUTE_PREFIX) :]
    if _LOWER_CAMEL_CASE.fullmatch(name):
        return name
    return _NOT_A_LETTER.sub("_", name.lower()).strip("_")


def header_score(cells: Sequence[str], options: ReadOptions) -> int:
    """How many fields this row would name as a header; 0 if it cannot be the header."""
    mapped = {_loosely(header): target for header, target in options.columns.items()}
    known = _KNOWN[options.kind]
    named = {
        mapped.get(_loosely(cell)) or known.get(spelling(cell), ("",))[0]
        for cell in cells[:MAX_COLUMNS]
        if "@" not in cell
    } & FIELDS[options.kind]
    return len(named) if named.intersection(KEY_FIELDS[options.kind]) else 0


def understand(cells: Sequence[str], options: ReadOptions, *, keys: bool = False) -> Layout:
    """Give each header its meaning.

    `keys` says that the headers are one JSON object's keys: a program wrote them, so attributes
    keep their exact names, and an object may lack a key that `columns` maps.
    """
    headers = [cell.strip() for cell in cells]
    while headers and not headers[-1]:
        headers.pop()
    if len(headers) > MAX_COLUMNS:
        raise UnreadableFile(f"There are {len(headers)} columns; the limit is {MAX_COLUMNS}.")

    targets = _mapped_targets(headers, options, required=not keys)
    fields = _choose_fields(headers, targets, options.kind)
    attributes: dict[str, int] = {}
    for index, header in enumerate(headers if options.kind is Kind.RECIPIENTS else ()):
        target = targets.get(index, "")
        if target == IGNORE or index in fields.values():
            continue
        name = target.removeprefix(ATTRIBUTE_PREFIX) or (header if keys else attribute_name(header))
        if name in attributes:
            raise _ambiguous(headers, [attributes[name], index], f"the attribute {quoted(name)}")
        if name:
            attributes[name] = index
    return Layout(tuple(headers), fields, tuple((i, name) for name, i in attributes.items()))


def _loosely(header: str) -> str:
    return " ".join(header.casefold().split())


def _mapped_targets(headers: list[str], options: ReadOptions, *, required: bool) -> dict[int, str]:
    targets = {}
    for wanted, target in options.columns.items():
        found = [i for i, header in enumerate(headers) if _loosely(header) == _loosely(wanted)]
        if required and not found:
            raise UnreadableFile(
                f"`columns` names {quoted(wanted)}, but the file's columns are "
                f"{', '.join(map(quoted, headers))}."
            )
        targets.update(dict.fromkeys(found, target or IGNORE))
    return targets


def _choose_fields(headers: list[str], targets: dict[int, str], kind: Kind) -> dict[str, int]:
    candidates: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, header in enumerate(headers):
        if index in targets:
            if targets[index] in FIELDS[kind]:
                candidates[targets[index]][-1].append(index)
        elif known := _KNOWN[kind].get(spelling(header)):
            field, rank = known
            # `_id` is a database's own key, which counts only where there is no other.
            candidates[field][rank + 10 * header.startswith("_")].append(index)
        elif header == "CC" and "MEMBER_RATING" in headers:  # Mailchimp's name for the country.
            candidates["country"][10].append(index)

    fields = {}
    for field, by_rank in candidates.items():
        best = by_rank[min(by_rank)]
        if len(best) > 1:
            raise _ambiguous(headers, best, f"the {field}")
        fields[field] = best[0]
    return fields


def _ambiguous(headers: list[str], indexes: list[int], meaning: str) -> UnreadableFile:
    names = " and ".join(f"{quoted(headers[index])} (column {index + 1})" for index in indexes)
    return UnreadableFile(
        f"{names} could each be {meaning}. Rename one, or say what each is with `columns`."
    )
