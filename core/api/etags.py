"""Conditional GET: an answer's `ETag` is a hash of its body, so it can never be stale."""

from hashlib import blake2b

from django.http import HttpResponse, HttpResponseNotModified
from django.utils.http import parse_etags

# A browser may keep the answer, but must ask before each use. A shared cache may not keep it.
_CACHING = {"Cache-Control": "private, no-cache", "Vary": "Authorization, X-Recipient, X-Tenant"}


def tagged_json(body: bytes, if_none_match: str | None) -> HttpResponse:
    tag = f'"{blake2b(body, digest_size=16).hexdigest()}"'
    headers = {"ETag": tag, **_CACHING}
    # A proxy that compresses makes the tag weak.
    if if_none_match and {tag, f"W/{tag}", "*"}.intersection(parse_etags(if_none_match)):
        return HttpResponseNotModified(headers=headers)
    return HttpResponse(body, "application/json", headers=headers)
