"""Finding and checking TCP ports."""

import random
import socket

from config.launcher.errors import LaunchError

LOOPBACK = "127.0.0.1"
# Below the range that outgoing connections draw from, so none takes a port before we bind it.
PRIVATE_PORTS = range(15000, 32000)


def free_port(preferred: int | None = None) -> int:
    """A free port on loopback: the preferred one if it can be had."""
    others = random.SystemRandom().sample(PRIVATE_PORTS, 100)
    for port in [preferred, *others] if preferred else others:
        try:
            require_free(LOOPBACK, port)
        except LaunchError:
            continue
        return port
    raise LaunchError(f"Found no free port on {LOOPBACK}.")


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
