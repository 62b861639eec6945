"""A private Redis on loopback, with a password. It holds no facts, so it saves nothing."""

from pathlib import Path

from config.launcher.binaries import redis_program
from config.launcher.home import Home
from config.launcher.ports import LOOPBACK
from config.launcher.processes import Process

MAX_MEMORY = "512mb"  # Beyond it, the keys that would expire soonest go early.
TIMER_HZ = 2  # Its housekeeping. The default of 10 is most of what it costs at rest.


class Redis:
    def __init__(self, home: Path, port: int, password: str) -> None:
        self.home = home
        self.port = port
        self.password = password

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{LOOPBACK}:{self.port}/0"

    def start(self) -> Process:
        # In a file, since a command line is visible to every user of the machine.
        settings = self.home / "redis.conf"
        Home(self.home).write(
            settings.name,
            f'bind {LOOPBACK}\nport {self.port}\nrequirepass "{self.password}"\nsave ""\n'
            f"maxmemory {MAX_MEMORY}\nmaxmemory-policy volatile-ttl\nhz {TIMER_HZ}\n",
        )
        process = Process("redis", [redis_program(), settings], self.home)
        process.start()
        try:
            process.wait_until(lambda: process.listens_on(self.port))
        except BaseException:
            process.stop()
            raise
        return process
