"""The surroundings in which one benchmark runs. Each has a process of its own."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import django

from config.launcher.processes import Process
from config.launcher.roles import PACKAGES_ROOT
from config.launcher.servers import running_servers
from tests.scratch import scratch_home
from tests.stack import Stack

Setting = TypeVar("Setting")


@dataclass
class Bench:
    scale: float = 1
    headline: bool = False  # Only the comparisons with other products are wanted.
    server_processes: dict[str, Process] = field(default_factory=dict)

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def say(self, text: str) -> None:
        print(f"  {text}", file=sys.stderr, flush=True)

    def at_its_best(
        self, name: str, rate: Callable[[Setting], float], settings: Iterable[Setting]
    ) -> Callable[[], float]:
        """Tries each of a baseline's settings once, and returns a measure with the fastest."""
        rates = []
        for setting in settings:
            rates.append((rate(setting), setting))
            self.say(f"{name}, {setting}: {rates[-1][0]:,.0f}/s")
        _, best = max(rates, key=lambda tried: tried[0])
        return lambda: rate(best)

    @contextlib.contextmanager
    def stack(self, **settings: str) -> Iterator[Stack]:
        """A real `notify up` in a new home: default settings, but for loopback being allowed."""
        with scratch_home() as home, Stack(home, **settings) as stack:
            yield stack.up()

    @contextlib.contextmanager
    def servers(self, **settings: str) -> Iterator[Stack]:
        """A migrated home with only PostgreSQL and Redis running, for roles started singly."""
        with scratch_home() as home:
            stack = Stack(home, **settings)
            with running_servers(stack.home) as processes, stack:
                self.server_processes = {process.name: process for process in processes}
                stack.command("migrate")
                yield stack

    def set_up_django(self, stack: Stack) -> None:
        """Point this process's ORM at the stack. Django allows it once; import models after it."""
        os.environ.update(stack.environment, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()

    def peer_python(self, name: str, *requirements: str) -> Path:
        """The interpreter of an environment that holds a peer, and nothing of Notify's."""
        folder = PACKAGES_ROOT / ".venv-peers" / name
        python, stamp = folder / "bin" / "python", folder / "requirements.txt"
        wanted = "\n".join(requirements)
        if not stamp.exists() or stamp.read_text() != wanted:
            self.say(f"Installing {', '.join(requirements)} (once)")
            subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
            stamp.write_text(wanted)
        return python
