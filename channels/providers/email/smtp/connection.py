"""One SMTP connection after its handshake: pipelined transactions, and the point of no return.

aiosmtplib greets, upgrades to TLS and logs in. It cannot pipeline, and does not tell a loss before
the message's end from one after it, so the transport is then handed to this protocol.
"""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

from aiosmtplib import SMTP

from channels.providers.email.smtp.replies import Stage
from channels.transport.attempt import NoAnswer, NotSent, set_in_doubt, start_step

MAX_REPLY_BYTES = 64 * 1024
BLOCK_BYTES = 256 * 1024
# Both from RFC 5321 4.5.3.2. A server often scans and delivers a mail before it confirms it, so
# a client that gives up early sends copies.
BLOCK_SECONDS = 180.0
FINAL_REPLY_SECONDS = 600.0

_LAST_LINE = re.compile(rb"^(\d{3})(?: [^\n]*|\r)?\n", re.MULTILINE)


class Reply(NamedTuple):
    code: int
    raw: bytes

    @property
    def text(self) -> str:
        return self.raw.decode(errors="replace").strip()


@dataclass(frozen=True, slots=True)
class Transaction:
    """The reply that decided a transaction, and the command that it answered."""

    stage: Stage
    reply: Reply
    refused_copies: int = 0


class Connection(asyncio.Protocol):
    def __init__(self, smtp: SMTP) -> None:
        assert smtp.protocol is not None
        self.extensions = frozenset(smtp.esmtp_extensions)
        self.is_open = True
        self._transport = cast(asyncio.Transport, smtp.protocol.transport)
        self._transport.set_protocol(self)
        self._buffer = b""
        self._may_write = True
        self._waiter: asyncio.Future[None] | None = None

    @property
    def is_ready(self) -> bool:
        """An idle server speaks only to say that it is leaving."""
        return self.is_open and not self._buffer

    async def transact(
        self, sender: str, recipients: Sequence[str], mail: bytes, *, utf8: bool, to_any: bool
    ) -> Transaction:
        """Send one mail, unless its first recipient is refused, or with `to_any` all of them.

        Raises `NotSent` or `NoAnswer`.
        """
        options = f" SIZE={len(mail)}" if "size" in self.extensions else ""
        options += " SMTPUTF8" if utf8 else ""
        commands = [f"MAIL FROM:<{sender}>{options}", *(f"RCPT TO:<{to}>" for to in recipients)]
        from_reply, *to_replies, data_reply = await self._ask([*commands, "DATA"])
        to_reply = min(to_replies) if to_any else to_replies[0]

        if from_reply.code != 250:
            return await self._give_up(Transaction("sender", from_reply), data_reply)
        if to_reply.code not in (250, 251):
            return await self._give_up(Transaction("recipient", to_reply), data_reply)
        if data_reply.code != 354:
            if data_reply.code < 400:
                raise NotSent(f"The server answered DATA with: {data_reply.text}")
            return await self._give_up(Transaction("message", data_reply), data_reply)

        reply = await self._upload(mail.replace(b"\r\n.", b"\r\n..") + b".\r\n")
        return Transaction("message", reply, sum(each.code >= 300 for each in to_replies))

    async def _upload(self, data: bytes) -> Reply:
        """Send the message block by block. Nothing is in doubt until the last, with its dot."""
        for start in range(0, len(data), BLOCK_BYTES):
            if not self._may_write:
                start_step(BLOCK_SECONDS)
            while self.is_ready and not self._may_write:
                await self._next_event()
            if not self.is_ready or self._transport.is_closing():
                return await self._interruption()
            set_in_doubt(start + BLOCK_BYTES >= len(data))
            self._transport.write(data[start : start + BLOCK_BYTES])
        reply = await self._reply(FINAL_REPLY_SECONDS)
        if reply is None:
            raise NoAnswer("The server took the whole message, and gave no answer.")
        return reply

    async def _interruption(self) -> Reply:
        """The refusal with which a server broke off an upload, as one too large for it."""
        reply = await self._reply()
        self.abort()
        if reply is None or reply.code < 400:
            raise NotSent("The server closed the connection before the message's end.")
        return reply

    async def _ask(self, commands: Sequence[str]) -> list[Reply]:
        pipelined = "pipelining" in self.extensions
        if pipelined:
            self._write("\r\n".join(commands))
        replies: list[Reply] = []
        for command in commands:
            if not pipelined:
                self._write(command)
            reply = await self._reply()
            if reply is None and not any(earlier.code >= 400 for earlier in replies):
                raise NotSent("The server closed the connection, or does not speak SMTP.")
            # A server may refuse and hang up; its refusal then stands for the rest.
            replies.append(reply or max(replies))
        return replies

    async def _give_up(self, refusal: Transaction, data_reply: Reply) -> Transaction:
        if data_reply.code == 354:
            self.abort()  # Once DATA is granted, only hanging up ends the transaction unsent.
        else:
            self._write("RSET")
            reset = await self._reply()
            if reset is None or reset.code != 250:
                self.abort()
        return refusal

    async def _reply(self, at_least: float = 0.0) -> Reply | None:
        """The next reply, timed by itself; None when the connection is lost."""
        if not (last_line := _LAST_LINE.search(self._buffer)):
            start_step(at_least)
        while not last_line:
            if not self.is_open:
                return None
            await self._next_event()
            last_line = _LAST_LINE.search(self._buffer)
        raw, self._buffer = self._buffer[: last_line.end()], self._buffer[last_line.end() :]
        return Reply(int(last_line[1]), raw)

    def _next_event(self) -> asyncio.Future[None]:
        self._waiter = asyncio.get_running_loop().create_future()
        return self._waiter

    def _write(self, line: str) -> None:
        if self.is_open and not self._transport.is_closing():
            self._transport.write(line.encode() + b"\r\n")

    def close(self) -> None:
        self._write("QUIT")
        self.is_open = False
        self._transport.close()

    def abort(self) -> None:
        self.is_open = False
        self._transport.abort()

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if len(self._buffer) > MAX_REPLY_BYTES:
            self._buffer = b""
            self.abort()
        self._wake()

    def connection_lost(self, exc: Exception | None) -> None:
        self.is_open = False
        self._wake()

    def pause_writing(self) -> None:
        self._may_write = False

    def resume_writing(self) -> None:
        self._may_write = True
        self._wake()

    def _wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
