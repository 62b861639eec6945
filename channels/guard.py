"""The address check: outbound calls reach the public internet and the allowed networks only.

It runs on the address that a socket is about to connect to, after resolving, so no spelling of a
host and no change of its DNS record gets around it.
"""

import asyncio
import socket
import ssl
from collections.abc import Iterable
from functools import cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from aiohappyeyeballs import AddrInfoType, start_connection
from django.conf import settings

from channels.attempt import Forbidden, NotSent

HAPPY_EYEBALLS_DELAY = 0.25  # RFC 8305's advice.

_NAT64 = IPv6Network("64:ff9b::/96")
# Not public, though some supported versions of `ipaddress` say that they are.
_SPECIAL = (IPv4Network("192.0.0.0/24"), IPv6Network("fec0::/10"), IPv6Network("2002::/16"))


class RefusedAddress(PermissionError):
    """An `OSError`, so that a host's other addresses are still tried."""


def is_allowed(host: str, allowed: Iterable[IPv4Network | IPv6Network]) -> bool:
    address = _unwrap(ip_address(host))
    if any(address in network for network in allowed):
        return True
    if address.is_multicast or address.is_reserved:
        return False
    return address.is_global and not any(address in network for network in _SPECIAL)


def _unwrap(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return IPv4Address(address.packed[-4:])
        return address.ipv4_mapped or address
    return address


def check(host: str) -> None:
    if not is_allowed(host, settings.NOTIFY.allowed_networks):
        # One text for all of a host's addresses: only then does this class survive being merged.
        raise RefusedAddress(
            "The host is not on the public internet. To allow it, add its network to "
            "NOTIFY_ALLOWED_NETWORKS."
        )


def guarded_socket(address_info: AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = address_info
    check(str(address[0]))
    return socket.socket(family, kind, protocol)


async def connect(host: str, port: int) -> socket.socket:
    """A connected socket, for transports other than `channels.client`."""
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        return await start_connection(
            found, happy_eyeballs_delay=HAPPY_EYEBALLS_DELAY, socket_factory=guarded_socket
        )
    except (OSError, UnicodeError) as error:
        raise connection_error(host, port, error) from None


def connection_error(host: str, port: int | None, error: Exception) -> NotSent:
    kind = Forbidden if isinstance(error, RefusedAddress) else NotSent
    return kind(f"Cannot connect to {host}:{port}: {error}")


@cache
def tls_context(*protocols: str) -> ssl.SSLContext:
    """Verifies certificates against the system's authorities, or those in `SSL_CERT_FILE`."""
    context = ssl.create_default_context()
    if protocols:
        context.set_alpn_protocols(protocols)
    return context
