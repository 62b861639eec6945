"""Wraps a provider with a time limit, turns its exceptions into outcomes, redacts errors."""

import asyncio
import logging
from collections.abc import Awaitable
from dataclasses import replace
from traceback import format_tb
from typing import TypeVar

from channels.inbound import HookRequest, Inbound, Receipt
from channels.message import Message, Part, SentMessage
from channels.outcomes import (
    Accepted,
    Concern,
    Failure,
    Halt,
    Outcome,
    Rejected,
    RetryLater,
    Skipped,
    Unknown,
)
from channels.provider import Provider
from channels.response import fault
from channels.transport.attempt import Attempt, Forbidden, NoAnswer, NotSent, current_attempt
from channels.transport.deadlines import Deadline
from channels.transport.pool import ConnectionSlots
from channels.transport.redaction import identifier

logger = logging.getLogger(__name__)

T = TypeVar("T")

# For a send outside the outbox, such as an account's test, where a person waits for the answer.
DEFAULT_MAX_WAIT = 45.0


class Sender:
    """Safe to share between threads. Its coroutines run on `channels.transport.event_loop`."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        # Taken around `send`, so that waiting for a connection uses none of the send's time.
        self.pool = ConnectionSlots(lambda: provider.pool_size or 1) if provider.pool_size else None

    def split(self, message: Message) -> list[Part] | Failure | Skipped:
        """The message's parts, at least one, or the outcome that stops it from being sent."""
        try:
            parts = self._with_copies(message) if message.copies else self.provider.split(message)
            return parts or Rejected("The message has nothing to show.")
        except Halt as halt:
            return self._clean(halt.outcome)
        except Exception as error:
            return self._clean(Rejected(self._report(error)))

    def _with_copies(self, message: Message) -> list[Part]:
        """Done here, so that no provider can hand the addressee's link to a `cc` or `bcc`."""
        mails = message.separated(by_envelope=self.provider.has_envelope)
        split = {number: self.provider.split(mail) for number, mail in mails.items()}
        step = max(map(len, split.values()))
        own = split.pop(0)
        return own and own + [
            replace(part, sequence=number * step + part.sequence, type="copy")
            for number, parts in split.items()
            for part in parts
        ]

    async def send(self, part: Part, timeout: float, max_wait: float = DEFAULT_MAX_WAIT) -> Outcome:
        """`max_wait` caps the steps for which a protocol allows longer than `timeout`."""
        call, concerns = self.provider.send(part), self.provider.concerns(part.message)
        return self._clean(await self._attempt(call, timeout, concerns, max_wait))

    async def recall(self, sent: SentMessage, timeout: float) -> Outcome:
        return self._clean(await self._attempt(self.provider.recall(sent), timeout))

    async def look_up(self, sent: SentMessage, timeout: float) -> Receipt | None:
        found = await self._attempt(self.provider.look_up(sent), timeout)
        return self._clean_receipt(found) if isinstance(found, Receipt) else None

    def receive(self, request: HookRequest) -> Inbound:
        """Raises `Unverified` or `Undecodable`."""
        inbound = self.provider.receive(request)
        return replace(inbound, receipts=[self._clean_receipt(r) for r in inbound.receipts])

    async def _attempt(
        self,
        call: Awaitable[T],
        timeout: float,
        concerns: Concern = Concern.ACCOUNT,
        max_wait: float = DEFAULT_MAX_WAIT,
    ) -> T | Failure | Skipped:
        attempt = Attempt(timeout=timeout, max_wait=max_wait, allowed=timeout)
        token = current_attempt.set(attempt)
        try:
            async with asyncio.timeout(None) as limit:
                attempt.deadline = deadline = Deadline(limit)
                deadline.restart(timeout)
                try:
                    return await call
                finally:
                    attempt.deadline = None  # A task that the provider started may outlive this.
                    deadline.clear()
        except Halt as halt:
            return halt.outcome
        except Forbidden as error:
            # The operator can allow an account's host. A recipient's is simply out of bounds.
            if concerns is Concern.ADDRESS:
                return Rejected(str(error))
            return fault(str(error), concerns)
        except NotSent as error:
            return RetryLater(str(error), concerns=concerns, host_is_silent=True)
        except NoAnswer as error:
            return Unknown(str(error), concerns, host_is_silent=True)
        except TimeoutError:
            problem, silent = f"No answer within {attempt.allowed:g} s.", True
        except Exception as error:
            # Most likely something about this one message, so it must not stop the account.
            problem, concerns, silent = self._report(error), Concern.ADDRESS, False
        finally:
            current_attempt.reset(token)
        if attempt.in_doubt:
            return Unknown(problem, concerns, host_is_silent=silent)
        return RetryLater(problem, concerns=concerns, host_is_silent=silent)

    def _report(self, error: Exception) -> str:
        """Log where a provider broke, without the exception's text, which may hold anything."""
        logger.error(
            "%s raised %s:\n%s",
            type(self.provider).__name__,
            type(error).__name__,
            "".join(format_tb(error.__traceback__)),
        )
        return f"{type(error).__name__}: {error}"

    def _clean(self, outcome: T) -> T:
        match outcome:
            case Accepted(message_id="", request_id=""):
                return outcome
            case Accepted(message_id, request_id):
                ids = identifier(message_id), identifier(request_id)
                if ids == (message_id, request_id):
                    return outcome
                return replace(outcome, message_id=ids[0], request_id=ids[1])
            case Unknown(error, _, request_id):
                error = self.provider.redactor(error)
                return replace(outcome, error=error, request_id=identifier(request_id))
        if isinstance(outcome, Failure):
            return replace(outcome, error=self.provider.redactor(outcome.error))
        return outcome

    def _clean_receipt(self, receipt: Receipt) -> Receipt:
        return replace(
            receipt,
            key=identifier(receipt.key),
            message_id=identifier(receipt.message_id),
            address=identifier(receipt.address),
            error=self.provider.redactor(receipt.error) if receipt.error else "",
        )
