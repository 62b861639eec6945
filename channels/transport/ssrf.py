"""The address check: outbound calls reach the public internet and the allowed networks only.

It runs on the address that a socket is about to connect to, after resolving, so no spelling of a
host and no change of its DNS record gets around it.
"""

import asyncio
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import Any, NamedTuple, Self, TypeVar

from aiohappyeyeballs import AddrInfoType, start_connection
from django.conf import settings
from yarl import URL

from channels.transport.attempt import Forbidden, NotSent

HAPPY_EYEBALLS_DELAY = 0.25  # RFC 8305's advice.
DNS_CACHE_SECONDS = 10
HOST_FIELDS = ("host", "url", "base_url")
MAX_LOOK_UPS = 256  # At once. A name whose servers hang holds a thread until the resolver gives up.

_resolvers = ThreadPoolExecutor(MAX_LOOK_UPS, "dns")
_looking_up: dict[tuple[str, int], asyncio.Future[Sequence[AddrInfoType]]] = {}

_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though some supported versions of `ipaddress` say that they are.
_SPECIAL = (IPv4Network("192.0.0.0/24"), IPv6Network("fec0::/10"), IPv6Network("2002::/16"))


ProtocolT = TypeVar("ProtocolT", bound=asyncio.Protocol)


class Origin(NamedTuple):
    host: str
    port: int
    has_tls: bool

    @classmethod
    def of(cls, url: URL) -> Self:
        if url.scheme not in ("http", "https") or not url.raw_host or not url.port:
            raise ValueError("Must be an http or https URL.")
        return cls(url.raw_host, url.port, url.scheme == "https")


def is_allowed(host: str, allowed: Iterable[IPv4Network | IPv6Network]) -> bool:
    address = _unwrap(ip_address(host))
    if any(address in network for network in allowed):
        return True
    if address.is_multicast or address.is_reserved:
        return False
    return address.is_global and not any(address in network for network in _SPECIAL)


def refused_addresses(config: Mapping[str, Any]) -> Iterator[str]:
    """Only those that an account's config spells out: a name is judged when it is resolved."""
    for value in filter(None, map(config.get, HOST_FIELDS)):
        try:
            host = (URL(value).host or "") if "://" in str(value) else str(value)
            address = str(ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            continue
        if not is_allowed(address, settings.NOTIFY.allowed_networks):
            yield address


def _unwrap(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return IPv4Address(address.packed[-4:])
        return address.ipv4_mapped or address
    return address


async def connect(host: str, port: int) -> socket.socket:
    """The only way out: every transport gets its socket here. Raises `NotSent`."""
    try:
        found = await asyncio.shield(_resolve(host, port, time.monotonic() // DNS_CACHE_SECONDS))
        networks = settings.NOTIFY.allowed_networks
        allowed = [info for info in found if is_allowed(str(info[4][0]), networks)]
        if not allowed:
            raise Forbidden(
                f"{host} is not on the public internet. To allow it, add its network to "
                "NOTIFY_ALLOWED_NETWORKS."
            )
        sock = await start_connection(allowed, happy_eyeballs_delay=HAPPY_EYEBALLS_DELAY)
    except (OSError, RuntimeError, UnicodeError) as error:
        raise NotSent(f"Cannot connect to {host}:{port}: {error}") from None
    sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return sock


async def open_connection(
    origin: Origin, make_protocol: Callable[[], ProtocolT], alpn: str = "http/1.1"
) -> ProtocolT:
    host, port, has_tls = origin
    sock = await connect(host, port)
    try:
        _, protocol = await asyncio.get_running_loop().create_connection(
            make_protocol,
            sock=sock,
            ssl=tls_context(alpn) if has_tls else None,
            server_hostname=host.rstrip(".") if has_tls else None,
        )
    except OSError as error:
        raise NotSent(f"TLS with {host}:{port} failed: {error!r}") from None
    return protocol


@lru_cache(maxsize=1024)
def _resolve(host: str, port: int, period: float) -> asyncio.Future[Sequence[AddrInfoType]]:
    """One look-up for a whole burst of connections.

    In a thread of ours, since uvloop's resolver has so few that two slow names would stall it.
    """
    key = host, port
    if key not in _looking_up:  # One thread for a name, however long it hangs.
        look_up = partial(socket.getaddrinfo, host, port, type=socket.SOCK_STREAM)
        _looking_up[key] = asyncio.get_running_loop().run_in_executor(_resolvers, look_up)
        _looking_up[key].add_done_callback(lambda _: _looking_up.pop(key))
    return _looking_up[key]


@cache
def tls_context(*protocols: str) -> ssl.SSLContext:
    """Verifies certificates against the system's authorities, or those in `SSL_CERT_FILE`."""
    context = ssl.create_default_context()
    if protocols:
        context.set_alpn_protocols(protocols)
    return context
