"""All the processes of `notify up`, started and stopped in order."""

import contextlib
import json
import os
import signal
import socket
from collections.abc import Iterator
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from typing import Any, NoReturn, Self

from config.environment import load_environment
from config.launcher.home import Home, chosen
from config.launcher.logs import UPGRADING, say, showing_lines
from config.launcher.ports import LOOPBACK, require_free
from config.launcher.processes import Process, stop_together
from config.launcher.roles import on_demand, role
from config.launcher.servers import running_servers
from config.launcher.supervisor import Supervisor
from config.queues import BULK_QUEUE, CONTROL_QUEUE, DELIVERY_QUEUES

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# On top of the grace, for a worker to record what it finished and leave.
EXIT_SECONDS = 5
OPTIONAL_ROLES = {"consume": "NOTIFY_KAFKA_BROKERS", "grpc": "NOTIFY_GRPC_PORT"}
REACHED_AT = {"0.0.0.0": LOOPBACK, "::": "::1"}


@contextlib.contextmanager
def stopping_on_signals() -> Iterator[None]:
    """The first signal unwinds the block. Later ones must not cut the clean-up short."""

    def stop(*_: Any) -> NoReturn:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        say("\nStopping...", err=True)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        # `nohup` asks that a hang-up be ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    with contextlib.suppress(KeyboardInterrupt):
        yield


@dataclass
class Installation:
    home: Home
    host: str
    port: int
    processes: list[Process]

    @classmethod
    @contextlib.contextmanager
    def start(cls, host: str, port: int) -> Iterator[Self]:
        grace = load_environment().shutdown_grace_seconds
        home = Home.find()
        with contextlib.ExitStack() as stack:
            # Other commands wait until the database is there and migrated.
            with home.starting():
                servers = stack.enter_context(
                    running_servers(home, once_cleared=lambda: require_free(host, port))
                )
                say(f"Starting Notify in {home.path}", err=True)
                self = cls(home, REACHED_AT.get(host, host), port, servers)
                flower_port = home.reserve_port("flower")
                home.remember(
                    NOTIFY_PUBLIC_URL=chosen("NOTIFY_PUBLIC_URL") or self.url,
                    NOTIFY_FLOWER_URL=f"http://{LOOPBACK}:{flower_port}",
                )
                migrate = self.role("migrate", "migrate", "--for-launcher")
                with showing_lines(migrate.log, UPGRADING):
                    migrate.run()
            roles = self._roles(host)
            listener = stack.enter_context(socket.create_server((LOOPBACK, flower_port)))
            flower = on_demand(self.role("flower", "flower"), listener)
            stack.callback(stop_together, [*roles.values(), flower], grace + EXIT_SECONDS)
            for process in roles.values():
                process.start()
            self.processes = [*servers, *roles.values(), flower]
            self._wait_until_ready(roles)
            yield self

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"http://{host}:{self.port}"

    def role(self, name: str, *arguments: str) -> Process:
        return role(name, *arguments, home=self.home.path, environment=os.environ)

    def supervise(self) -> NoReturn:
        Supervisor(self.processes).run()

    def _roles(self, host: str) -> dict[str, Process]:
        commands = {
            "web": ["web", "--host", host, "--port", str(self.port)],
            "worker-channels": ["worker", "--queues", ",".join(DELIVERY_QUEUES)],
            "worker-control": ["worker", "--queues", f"{CONTROL_QUEUE},{BULK_QUEUE}", "--beat"],
            **{name: [name] for name, setting in OPTIONAL_ROLES.items() if chosen(setting)},
        }
        if "grpc" in commands:
            commands["grpc"] += ["--host", host]
        roles = {name: self.role(name, *arguments) for name, arguments in commands.items()}
        roles["worker-control"].is_background = True  # Broadcasts, imports and retention.
        return roles

    def _wait_until_ready(self, roles: dict[str, Process]) -> None:
        ports = {}
        if grpc_port := load_environment().grpc_port:
            ports["grpc"] = grpc_port

        def is_ready() -> bool:
            for process in roles.values():
                process.require_running()
            checks = self._checks()
            heard = all(checks.get(name, {}).get("status") == "ok" for name in ("workers", "beat"))
            return heard and all(roles[name].listens_on(port) for name, port in ports.items())

        roles["web"].wait_until(is_ready, every=0.2)

    def _checks(self) -> dict[str, Any]:
        try:
            with contextlib.closing(HTTPConnection(self.host, self.port, timeout=5)) as connection:
                connection.request("GET", "/readyz")
                return dict(json.load(connection.getresponse())["checks"])
        except (OSError, HTTPException, ValueError):
            return {}
