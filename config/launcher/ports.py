"""Finding and checking TCP ports."""

import random
import socket
import sys

from config.launcher.errors import LaunchError

LOOPBACK = "127.0.0.1"
# Below the range that the system hands out by itself.
PRIVATE_PORTS = range(15000, 32000)

_reservations: list[socket.socket] = []


def free_port(preferred: int | None = None) -> int:
    """A free port on loopback, the preferred one if it can be had, kept for our own use."""
    others = random.SystemRandom().sample(PRIVATE_PORTS, 100)
    for port in [preferred, *others] if preferred else others:
        reservation = socket.socket()
        # Our last server's closed connections may still linger on the preferred port.
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, port == preferred)
        try:
            reservation.bind((LOOPBACK, port))
        except OSError:
            reservation.close()
            continue
        _keep(reservation)
        return port
    raise LaunchError(f"Found no free port on {LOOPBACK}.")


def _keep(reservation: socket.socket) -> None:
    """On Linux a server may then listen on the port, while other searches pass it by."""
    if sys.platform == "linux":
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        _reservations.append(reservation)
    else:
        reservation.close()


def require_free(host: str, port: int) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise LaunchError(
            f"Cannot listen on {host}:{port}: {reason}. Choose another with --host or --port."
        ) from error


def is_listening(host: str, port: int) -> bool:
    try:
        socket.create_connection((host, port), timeout=1).close()
    except OSError:
        return False
    return True
