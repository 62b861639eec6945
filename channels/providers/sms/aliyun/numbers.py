"""Between E.164 and Aliyun's numbers, which have a country code only outside the mainland."""

import re

MAINLAND_MOBILE = re.compile(r"1[3-9]\d{9}")


def to_aliyun(phone: str) -> str:
    if phone.startswith("+86"):
        return phone.removeprefix("+86")
    digits = phone.removeprefix("+")
    # +1 415 555 0123 would otherwise reach a stranger in China.
    return f"00{digits}" if phone.startswith("+") and MAINLAND_MOBILE.fullmatch(digits) else digits


def from_aliyun(number: str) -> str:
    if MAINLAND_MOBILE.fullmatch(number):
        return f"+86{number}"
    return number and "+" + number.removeprefix("+").removeprefix("00")
