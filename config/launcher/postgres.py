"""A private PostgreSQL in the home, on loopback, with a password."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from config.launcher.binaries import postgres_folder
from config.launcher.errors import LaunchError
from config.launcher.logs import MIB
from config.launcher.machine import memory_bytes
from config.launcher.ports import LOOPBACK
from config.launcher.processes import Process, unprivileged_user

USER = DATABASE = "notify"
# With a plain "C", text indexes see no Chinese.
CTYPE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
SETTINGS = {
    "listen_addresses": LOOPBACK,
    # A socket's path may not pass 107 bytes, which a home's easily does.
    "unix_socket_directories": "",
    "max_connections": "200",
    "work_mem": "16MB",
    "max_wal_size": "4GB",
    # The default assumes spinning disks, and makes the inbox's joins scan.
    "random_page_cost": "1.1",
    # Compiling a plan takes longer than running any of our statements.
    "jit": "off",
    "timezone": "UTC",
    "log_checkpoints": "off",
    # A failed statement and its details may hold addresses or content.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
}
# The system's own cache holds the rest, and gives way when a program needs the memory.
CACHE_SHARE = 1 / 16
MIN_CACHE_MIB = 32
MAX_CACHE_MIB = 256


def cache_settings(memory: int) -> dict[str, str]:
    """PostgreSQL's cache, for a machine with this many bytes."""
    size = min(max(int(memory * CACHE_SHARE) // MIB, MIN_CACHE_MIB), MAX_CACHE_MIB)
    return {"shared_buffers": f"{size}MB"}


class Postgres:
    def __init__(
        self, home: Path, port: int, password: str, settings: Mapping[str, str] | None = None
    ) -> None:
        self.home = home
        self.port = port
        self.password = password
        cache = cache_settings(memory_bytes())
        self.settings = {**SETTINGS, **cache, "port": str(port), **(settings or {})}
        self.folder = home / "postgres"
        self.data = self.folder / "data"

    @property
    def url(self) -> str:
        return f"postgresql://{USER}:{self.password}@{LOOPBACK}:{self.port}/{DATABASE}"

    @property
    def programs(self) -> Path:
        """The folder of the programs that fit the data, whose format is tied to a version."""
        version = self.data / "PG_VERSION"
        return postgres_folder(int(version.read_text()) if version.exists() else None)

    def start(self) -> Process:
        programs = self.programs
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder, options = self._hand_over_folder()
        if not self.data.exists():
            self._create(programs, folder, options)
        # No server of this home runs now, but a dead one's id may be in use again.
        (self.data / "postmaster.pid").unlink(missing_ok=True)
        flags = [f"--{name}={value}" for name, value in self.settings.items()]
        process = Process(
            "postgres",
            [programs / "postgres", "-D", folder / "data", *flags],
            self.home,
            _environment(),
            # SIGTERM would wait for every client to leave.
            stop_signal=signal.SIGINT,
            options=options,
        )
        process.start()
        try:
            process.wait_until(self._is_ready)
        except BaseException:
            process.stop()
            raise
        return process

    def _hand_over_folder(self) -> tuple[Path, dict[str, Any]]:
        """The folder's path as the server sees it, and how to run the server's programs."""
        user = unprivileged_user()
        if user is None:
            return self.folder, {}
        if self.folder.stat().st_uid != user.pw_uid:
            for path in (self.folder, *self.folder.rglob("*")):
                os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
        options = {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "cwd": "/"}
        if sys.platform != "linux":
            return self.folder, options
        # PostgreSQL refuses root, and the home may lie under /root, which no other user can
        # enter. An inherited descriptor gives the server its own folder and nothing above it.
        descriptor = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
        return Path(f"/proc/self/fd/{descriptor}"), {**options, "pass_fds": [descriptor]}

    def _create(self, programs: Path, folder: Path, options: dict[str, Any]) -> None:
        """Build the cluster under another name, so an interrupted start leaves no half of one."""

        def run(program: str, *arguments: object, script: str = "") -> None:
            result = subprocess.run(
                [programs / program, *map(str, arguments)],
                input=script,
                capture_output=True,
                text=True,
                env=_environment(),
                **options,
            )
            if result.returncode:
                reason = " ".join(result.stderr.split())
                raise LaunchError(f"Cannot create a database in {self.folder}: {reason}")

        shutil.rmtree(self.folder / "new", ignore_errors=True)
        password_file = self.folder / "password"
        password_file.write_text(self.password)
        password_file.chmod(0o644)  # The folder itself is closed to others.
        durable = self.settings.get("fsync") != "off"
        try:
            run(
                "initdb",
                *("-D", folder / "new", "-U", USER, "--pwfile", folder / "password"),
                *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", f"--lc-ctype={CTYPE}"),
                *([] if durable else ["--no-sync"]),
            )
        finally:
            password_file.unlink()
        run(
            "postgres",
            *("--single", "-D", folder / "new", *([] if durable else ["-F"])),
            *("-c", "exit_on_error=on", "postgres"),
            script=f"CREATE DATABASE {DATABASE}\n",
        )
        (self.folder / "new").rename(self.data)

    def _is_ready(self) -> bool:
        try:
            lines = (self.data / "postmaster.pid").read_text().splitlines()
        except FileNotFoundError:
            return False
        return bool(lines) and lines[-1].strip() == "ready"


def _environment() -> dict[str, str]:
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}
