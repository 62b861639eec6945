"""Middleware that checks the Host header, and finds the client's address behind proxies."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from ipaddress import IPv4Network, IPv6Network, ip_address
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.request import split_domain_port, validate_host

from core.api.failures import error_response
from core.errors import Invalid

# A load balancer probes under whatever name it likes, and this tells it nothing private.
PROBE = "/readyz"
PLAIN_TEXT = "text/plain; charset=utf-8"


class OriginMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        environment, meta = settings.NOTIFY, request.META
        host = meta.get("HTTP_HOST") or meta["SERVER_NAME"]
        is_ours = is_our_host(host, environment.public_url, *environment.allowed_hosts)
        if not is_ours and request.path_info != PROBE:
            return _refuse(request, host)
        if environment.trusted_proxies and (hops := meta.get("HTTP_X_FORWARDED_FOR")):
            chain = [*hops.split(","), meta["REMOTE_ADDR"]]
            meta["REMOTE_ADDR"] = client_address(chain, environment.trusted_proxies)
        if settings.SECURE_SSL_REDIRECT:
            # A proxy that does not say would otherwise be redirected to itself for ever.
            meta.setdefault("HTTP_X_FORWARDED_PROTO", "https")
        return self.get_response(request)


@lru_cache(maxsize=256)
def is_our_host(host: str, public_url: str, *allowed: str) -> bool:
    """An address, or a name without a dot, passes too: no public web page can have one.

    That keeps DNS rebinding out, while a LAN address or a container's name needs no setting.
    Django's ALLOWED_HOSTS cannot say this, which is why the check is here.
    """
    name, _port = split_domain_port(host)
    if not name:
        return False
    if name.startswith("[") or name.replace(".", "").isdecimal():
        return True
    if "." not in name and not host.partition(":")[0].endswith("."):
        return True
    public = (urlsplit(public_url).hostname or "").encode("idna").decode()
    return validate_host(name, [public, ".localhost", *allowed])


def client_address(chain: Sequence[str], proxies: Sequence[IPv4Network | IPv6Network]) -> str:
    """The nearest hop that is no proxy of ours. Whatever stands before it, the client made up."""
    client = chain[-1]
    for hop in reversed(chain):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        address = getattr(address, "ipv4_mapped", None) or address
        client = str(address)
        if not any(address in network for network in proxies):
            break
    return client


def _refuse(request: HttpRequest, host: str) -> HttpResponse:
    problem = (
        f"Notify does not answer to the name {host[:255]!r}. "
        "Set NOTIFY_PUBLIC_URL to it, or add it to NOTIFY_ALLOWED_HOSTS."
    )
    if request.path_info.startswith("/api/v1/"):
        return error_response(Invalid.field("Host", problem))
    headers = {"X-Content-Type-Options": "nosniff"}
    return HttpResponse(problem, PLAIN_TEXT, status=400, headers=headers)
