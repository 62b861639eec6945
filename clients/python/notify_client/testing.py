"""Clients that talk to memory, for the tests of a program that uses Notify."""

from typing import Any

import httpx

from notify_client.client import AsyncNotify, Notify
from notify_client.errors import NotifyError
from notify_client.memory import Memory
from notify_client.retries import Retries


class _Fake:
    def __init__(self) -> None:
        self._memory = Memory()
        super().__init__(  # type: ignore[call-arg]
            "http://notify.invalid",
            "fake",
            retries=Retries(count=0),
            transport=httpx.MockTransport(self._memory.answer),
            trust_env=False,
        )

    @property
    def sent(self) -> list[dict[str, Any]]:
        """Each accepted send, oldest first, as JSON. Its `to` is always a list."""
        return self._memory.sent

    @property
    def broadcasts(self) -> list[dict[str, Any]]:
        return self._memory.broadcasts

    @property
    def events(self) -> list[dict[str, Any]]:
        return self._memory.events

    def sent_to(self, who: object) -> list[dict[str, Any]]:
        """The sends that name this recipient id, email address, phone number, account or topic.

        Those that reached the recipient as a watcher count too.
        """
        return [
            send
            for send, watchers in zip(self.sent, self._memory.watchers_reached, strict=True)
            if str(who) in (*map(str, _names(send["to"])), *watchers)
        ]

    def fail_next(self, error: NotifyError) -> None:
        """Make the next call raise `error`, and do nothing else."""
        self._memory.failures.append(error)


def _names(targets: list[Any]) -> list[Any]:
    return [
        name
        for target in targets
        for name in (
            [target[key] for key in ("id", "email", "phone", "account", "topic") if key in target]
            if isinstance(target, dict)
            else [target]
        )
    ]


class FakeNotify(_Fake, Notify):
    """A `Notify` that keeps people, their choices, topics, tenants, sends and runs in memory."""


class FakeAsyncNotify(_Fake, AsyncNotify):
    """The same for `AsyncNotify`."""
