"""The helper's loop: one JSON line in for a batch, one JSON line out for each of its items."""

import resource
import signal
import sys
from contextlib import suppress
from typing import Any

import orjson

from .environment import MAX_MESSAGE_CHARACTERS
from .jobs import JOBS, Job
from .limits import MAX_CPU_SECONDS, MAX_MEMORY_BYTES, Fault


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS does not let a process limit its address space.
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    # The parent may still be finishing its work. The helper ends when its input does.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    # Left to the kernel, the timer ends the process even in the middle of native code.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)


def answer(job: Job, item: Any) -> bytes:
    signal.setitimer(signal.ITIMER_PROF, MAX_CPU_SECONDS)
    try:
        return orjson.dumps({"result": job(item)})
    except Fault as fault:
        return orjson.dumps({"fault": [fault.message, fault.field, fault.line]})
    except MemoryError:
        raise
    except Exception as error:  # A template's doing too: a method or filter called wrongly.
        message = f"invalid operation: {error}"[:MAX_MESSAGE_CHARACTERS]
        return orjson.dumps({"fault": [message, None, None]})
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def send(line: bytes) -> None:
    # Flushed at once, so that after a crash the parent knows which item caused it.
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


def serve() -> None:
    confine()
    send(b"ready")
    for line in sys.stdin.buffer:
        request = orjson.loads(line)
        job = JOBS[request["job"]](request)
        for item in request["items"]:
            send(answer(job, item))


if __name__ == "__main__":
    serve()
