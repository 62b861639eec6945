"""The `link` filter, which keeps a value from becoming a link to a script or a forbidden host."""

import re
from typing import Any
from urllib.parse import urlsplit

from minijinja import pass_state

from .limits import Fault

_NOT_IN_A_URL = re.compile(r"[\s\\<>\"\x00-\x1f\x7f]")


@pass_state
def link(state: Any, value: Any) -> str:
    """Gives the address as it is, or "" for none."""
    url = "" if value is None else str(value)
    if not url:
        return ""
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.scheme in ("http", "https") else None
    except ValueError:
        raise Fault("a link is not a web address") from None
    if _NOT_IN_A_URL.search(url) or not (host or parts.scheme in ("mailto", "tel")):
        raise Fault("a link is not a web address")
    rules = state.lookup("_link_rules")
    if not (host and rules) or url in map(state.lookup, ("unsubscribe_url", "view_url")):
        return url
    if re.fullmatch(rules["assets"], url) or any(_is_on(host, each) for each in rules["hosts"]):
        return url
    raise Fault(f"the host {host} is not in this app's link_hosts")


def _is_on(host: str, allowed: str) -> bool:
    return host.endswith(allowed[1:]) if allowed.startswith("*.") else host == allowed
