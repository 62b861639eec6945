"""The long-running parts of Notify, as child processes of `notify up`."""

import os
import site
import socket
import sys
from collections.abc import Mapping
from pathlib import Path

from config.launcher.processes import Process

PACKAGES = ("config", "notify", "inbox", "outbox", "channels", "core")
PACKAGES_ROOT = Path(__file__).resolve().parents[2]


def notify_command(*arguments: str) -> list[str]:
    return [sys.executable, "-m", "config", *arguments]


def child_environment(base: Mapping[str, str]) -> dict[str, str]:
    """Our package names are common ones: the working folder must not shadow them."""
    environment = {**base, "PYTHONSAFEPATH": "1", "PYTHONUNBUFFERED": "1"}
    if str(PACKAGES_ROOT) not in map(os.path.realpath, site.getsitepackages()):
        paths = [str(PACKAGES_ROOT), base.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    # glibc gives each thread an arena of its own, which is memory that is never handed back.
    environment.setdefault("MALLOC_ARENA_MAX", "2")
    return environment


def role(name: str, *arguments: str, home: Path, environment: Mapping[str, str]) -> Process:
    return Process(
        name,
        notify_command(*arguments),
        home,
        child_environment({**environment, "NOTIFY_HOME": str(home)}),
        # So that `.env` and relative paths in settings mean what they meant to the operator.
        options={"cwd": Path.cwd()},
    )


def on_demand(process: Process, listener: socket.socket) -> Process:
    """Leave a role unstarted until the first connection. It then takes the listener over."""
    process.listener = listener
    process.command = [*process.command, "--listener", str(listener.fileno())]
    process.options = {**process.options, "pass_fds": [listener.fileno()]}
    return process
