"""The launcher's output, and its children's logs. A full disk fails neither."""

import contextlib
import os
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path

import click

MIB = 1024 * 1024
MAX_LOG_BYTES = 20 * MIB
# With less than this free, the database needs the room more than the logs do.
LOW_DISK_BYTES = 512 * MIB
MAX_LOG_BYTES_ON_LOW_DISK = MIB // 2
UPGRADING = "Upgrading the database: "
FOLLOW_SECONDS = 0.2


def say(text: str = "", *, err: bool = False) -> None:
    """The terminal may be gone, or the output may be a file on a full disk."""
    with contextlib.suppress(OSError):
        click.echo(text, err=err)


@contextlib.contextmanager
def showing_lines(log: Path, prefix: str) -> Iterator[None]:
    """Prints the lines with this prefix that a child adds to its log during the block."""
    is_over = threading.Event()

    def follow(position: int) -> None:
        is_last = False
        while not is_last:
            is_last = is_over.wait(FOLLOW_SECONDS)
            with contextlib.suppress(OSError), log.open("rb") as file:
                file.seek(position)
                while (line := file.readline()).endswith(b"\n"):
                    position += len(line)
                    if line.startswith(prefix.encode()):
                        say(line.decode(errors="replace").rstrip(), err=True)

    follower = threading.Thread(target=follow, args=[log.stat().st_size if log.exists() else 0])
    follower.start()
    try:
        yield
    finally:
        is_over.set()
        follower.join()


def trim_logs(home: Path) -> None:
    for log in home.glob("logs/*.log"):
        trim_log(log)


def trim_log(log: Path) -> None:
    """Move the end of a large log to its one older copy, through memory, so it takes no room."""
    older = log.with_suffix(".log.1")
    with contextlib.suppress(OSError):
        is_low = shutil.disk_usage(log.parent).free < LOW_DISK_BYTES
        limit = MAX_LOG_BYTES_ON_LOW_DISK if is_low else MAX_LOG_BYTES
        if older.exists() and older.stat().st_size > limit:
            older.write_bytes(read_end(older, limit))
        if log.stat().st_size > limit:
            end = read_end(log, limit)
            os.truncate(log, 0)  # In place, as the child holds it open.
            older.write_bytes(end)


def read_end(log: Path, size: int) -> bytes:
    try:
        with log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read(size)
    except OSError:
        return b""
