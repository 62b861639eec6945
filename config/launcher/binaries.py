"""Finds PostgreSQL and Redis on the machine, or fetches them once from conda-forge."""

import asyncio
import fcntl
import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import click

from config.launcher.errors import LaunchError

OLDEST_POSTGRES = 15
FETCHED_POSTGRES = 18
OLDEST_REDIS = 7
# Debian, Red Hat and Homebrew keep the server's programs off the PATH.
POSTGRES_FOLDERS = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql@*/bin",
    "/usr/local/opt/postgresql@*/bin",
)


def postgres_folder(major: int | None = None) -> Path:
    """The folder of PostgreSQL's programs: of that major version, or else the newest."""
    installed = {_major_version(program): program.parent for program in _installed_postgres()}
    if major is None:
        newest = max(installed, default=0)
        major = newest if newest >= OLDEST_POSTGRES else FETCHED_POSTGRES
    return installed.get(major) or fetch(f"postgresql-{major}", f"postgresql {major}.*")


def redis_program() -> Path:
    for name in ("redis-server", "valkey-server"):
        if (found := shutil.which(name)) and _major_version(Path(found)) >= OLDEST_REDIS:
            return Path(found)
    return fetch("redis", f"redis-server >={OLDEST_REDIS}") / "redis-server"


def fetch(name: str, requirement: str) -> Path:
    """Install a conda-forge package into the cache, unless it is there; return its `bin`."""
    prefix = cache_folder() / name
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    # PostgreSQL may run as another user, who must be able to read its programs.
    umask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (prefix.parent / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not complete.exists():
                click.echo(f"Fetching {name} from conda-forge into {prefix} (once)", err=True)
                asyncio.run(_install(requirement, prefix))
                complete.touch()
    except Exception as error:  # rattler's errors share no base class.
        reason = " ".join(str(error).split())
        raise LaunchError(
            f"Cannot fetch {name} from conda-forge: {reason}. Install it, or set "
            "NOTIFY_DATABASE_URL and NOTIFY_REDIS_URL to servers of your own."
        ) from error
    finally:
        os.umask(umask)
    return prefix / "bin"


def cache_folder() -> Path:
    if os.geteuid() == 0:
        # Root's own cache is closed to the user that PostgreSQL runs as.
        return Path("/var/cache/notify")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "notify"


async def _install(requirement: str, prefix: Path) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        [requirement],
        gateway=rattler.Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=True)


def _installed_postgres() -> Iterator[Path]:
    folders = [Path(folder) for pattern in POSTGRES_FOLDERS for folder in glob.glob(pattern)]
    if on_path := shutil.which("postgres"):
        folders.append(Path(on_path).resolve().parent)
    for folder in folders:
        if (folder / "initdb").exists() and _open_to_server(folder):
            yield folder / "postgres"


def _open_to_server(folder: Path) -> bool:
    """Under root, the server runs as another user, who must be able to reach its programs."""
    return os.geteuid() != 0 or all(p.stat().st_mode & 0o001 for p in (folder, *folder.parents))


def _major_version(program: Path) -> int:
    try:
        answer = subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    except OSError:
        return 0
    found = re.search(r"(?:\) |v=)(\d+)", answer)
    return int(found[1]) if found else 0
