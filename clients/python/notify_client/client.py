"""The sync and the async client."""

import asyncio
import itertools
import math
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import httpx

from notify_client import calls
from notify_client.calls import Call
from notify_client.deadline import request_within
from notify_client.errors import ConnectionFailed, NotifyError, error_from
from notify_client.retries import Retries
from notify_client.settings import default_deadline, setting

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

DEFAULT_URL = "http://127.0.0.1:8000"
DEFAULT_TIMEOUT = 30.0
DEFAULT_RETRIES = Retries()


def _blocking(
    describe: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate["Notify", Arguments], Result]:
    def method(self: "Notify", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        return self._make(describe(*args, **kwargs))

    return _named_as(describe, method)


def _blocking_list(
    describe: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate["Notify", Arguments], Iterator[Result]]:
    def method(self: "Notify", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        return self._items(describe(*args, **kwargs))

    return _named_as(describe, method)


def _awaited(
    describe: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate["AsyncNotify", Arguments], Coroutine[Any, Any, Result]]:
    async def method(
        self: "AsyncNotify", /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Any:
        return await self._make(describe(*args, **kwargs))

    return _named_as(describe, method)


def _awaited_list(
    describe: Callable[Arguments, Call[Result]],
) -> Callable[Concatenate["AsyncNotify", Arguments], AsyncIterator[Result]]:
    def method(self: "AsyncNotify", /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Any:
        return self._items(describe(*args, **kwargs))

    return _named_as(describe, method)


def _named_as(describe: Callable[..., Any], method: Result) -> Result:
    # Not `functools.wraps`, which would make `inspect` and `mock` see a method with no `self`.
    method.__name__, method.__doc__ = describe.__name__, describe.__doc__  # type: ignore[attr-defined]
    return method


class Notify:
    """Safe to share between threads. `options` go to `httpx.Client`.

    `url`, `api_key` and `deadline` default to `NOTIFY_URL`, `NOTIFY_API_KEY` and `NOTIFY_DEADLINE`,
    from Django's settings or the environment. `deadline` bounds a call with all its tries.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        deadline: float | None = None,
        retries: Retries = DEFAULT_RETRIES,
        **options: Any,
    ) -> None:
        self._http = httpx.Client(**_connection(url, api_key, options), timeout=timeout)
        self._retries = retries
        self._deadline = _deadline(deadline, timeout, retries)

    send = _blocking(calls.send)
    send_batch = _blocking(calls.send_batch)
    get_notification = _blocking(calls.get_notification)
    list_notifications = _blocking_list(calls.list_notifications)
    recall = _blocking(calls.recall)
    broadcast = _blocking(calls.broadcast)
    publish_event = _blocking(calls.publish_event)
    put_recipient = _blocking(calls.put_recipient)
    get_recipient = _blocking(calls.get_recipient)
    list_recipients = _blocking_list(calls.list_recipients)
    erase_recipient = _blocking(calls.erase_recipient)
    list_messages = _blocking_list(calls.list_messages)
    mark_read = _blocking(calls.mark_read)
    create_token = _blocking(calls.create_token)
    count_unread = _blocking(calls.count_unread)
    put_tenant = _blocking(calls.put_tenant)
    get_tenant = _blocking(calls.get_tenant)
    list_tenants = _blocking_list(calls.list_tenants)
    erase_tenant = _blocking(calls.erase_tenant)
    add_watchers = _blocking(calls.add_watchers)
    remove_watchers = _blocking(calls.remove_watchers)
    list_watchers = _blocking_list(calls.list_watchers)
    create_topic = _blocking(calls.create_topic)
    get_topic = _blocking(calls.get_topic)
    list_topics = _blocking_list(calls.list_topics)
    update_topic = _blocking(calls.update_topic)
    delete_topic = _blocking(calls.delete_topic)
    add_subscribers = _blocking(calls.add_subscribers)
    remove_subscribers = _blocking(calls.remove_subscribers)
    list_subscribers = _blocking_list(calls.list_subscribers)
    get_preferences = _blocking(calls.get_preferences)
    update_preferences = _blocking(calls.update_preferences)
    list_runs = _blocking_list(calls.list_runs)
    get_run = _blocking(calls.get_run)
    retry_run = _blocking(calls.retry_run)
    cancel_runs = _blocking(calls.cancel_runs)
    replay_entry = _blocking(calls.replay_entry)
    request = _blocking(calls.request)
    paginate = _blocking_list(calls.paginate)

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _make(self, call: Call[Any]) -> Any:
        tries = _Tries(call, self._retries, self._deadline)
        while True:
            try:
                if (seconds := tries.seconds_left()) is None:
                    response = self._http.request(**tries.request)
                else:
                    response = request_within(seconds, self._http, tries.request)
            except TimeoutError:
                raise tries.too_late(self._http.base_url) from None
            except httpx.RequestError as error:
                time.sleep(tries.pause_after(error))
                continue
            if response.is_success:
                return _result(response)
            time.sleep(tries.pause_after(response))

    def _items(self, call: Call[Any]) -> Iterator[Any]:
        while True:
            page = self._make(call)
            yield from page["items"]
            if not (token := page.get("next_page_token")):
                return
            call = call.at_page(token)


class AsyncNotify:
    """`Notify` for asyncio: await each call, and read each list with `async for`."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        deadline: float | None = None,
        retries: Retries = DEFAULT_RETRIES,
        **options: Any,
    ) -> None:
        self._http = httpx.AsyncClient(**_connection(url, api_key, options), timeout=timeout)
        self._retries = retries
        self._deadline = _deadline(deadline, timeout, retries)

    send = _awaited(calls.send)
    send_batch = _awaited(calls.send_batch)
    get_notification = _awaited(calls.get_notification)
    list_notifications = _awaited_list(calls.list_notifications)
    recall = _awaited(calls.recall)
    broadcast = _awaited(calls.broadcast)
    publish_event = _awaited(calls.publish_event)
    put_recipient = _awaited(calls.put_recipient)
    get_recipient = _awaited(calls.get_recipient)
    list_recipients = _awaited_list(calls.list_recipients)
    erase_recipient = _awaited(calls.erase_recipient)
    list_messages = _awaited_list(calls.list_messages)
    mark_read = _awaited(calls.mark_read)
    create_token = _awaited(calls.create_token)
    count_unread = _awaited(calls.count_unread)
    put_tenant = _awaited(calls.put_tenant)
    get_tenant = _awaited(calls.get_tenant)
    list_tenants = _awaited_list(calls.list_tenants)
    erase_tenant = _awaited(calls.erase_tenant)
    add_watchers = _awaited(calls.add_watchers)
    remove_watchers = _awaited(calls.remove_watchers)
    list_watchers = _awaited_list(calls.list_watchers)
    create_topic = _awaited(calls.create_topic)
    get_topic = _awaited(calls.get_topic)
    list_topics = _awaited_list(calls.list_topics)
    update_topic = _awaited(calls.update_topic)
    delete_topic = _awaited(calls.delete_topic)
    add_subscribers = _awaited(calls.add_subscribers)
    remove_subscribers = _awaited(calls.remove_subscribers)
    list_subscribers = _awaited_list(calls.list_subscribers)
    get_preferences = _awaited(calls.get_preferences)
    update_preferences = _awaited(calls.update_preferences)
    list_runs = _awaited_list(calls.list_runs)
    get_run = _awaited(calls.get_run)
    retry_run = _awaited(calls.retry_run)
    cancel_runs = _awaited(calls.cancel_runs)
    replay_entry = _awaited(calls.replay_entry)
    request = _awaited(calls.request)
    paginate = _awaited_list(calls.paginate)

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _make(self, call: Call[Any]) -> Any:
        tries = _Tries(call, self._retries, self._deadline)
        while True:
            try:
                async with asyncio.timeout(tries.seconds_left()):
                    response = await self._http.request(**tries.request)
            except TimeoutError:
                raise tries.too_late(self._http.base_url) from None
            except httpx.RequestError as error:
                await asyncio.sleep(tries.pause_after(error))
                continue
            if response.is_success:
                return _result(response)
            await asyncio.sleep(tries.pause_after(response))

    async def _items(self, call: Call[Any]) -> AsyncIterator[Any]:
        while True:
            page = await self._make(call)
            for item in page["items"]:
                yield item
            if not (token := page.get("next_page_token")):
                return
            call = call.at_page(token)


class _Tries:
    """The tries of one call, which all send the same bytes."""

    def __init__(self, call: Call[Any], retries: Retries, deadline: float) -> None:
        self.call = call.with_key()
        self.request = self.call.as_request()
        self.retries = retries
        self.numbers = itertools.count(1)
        self.deadline = deadline
        self.end = time.monotonic() + deadline

    def seconds_left(self) -> float | None:
        return None if self.end == math.inf else self.end - time.monotonic()

    def too_late(self, url: httpx.URL) -> NotifyError:
        error = ConnectionFailed(
            f"No answer from {url} within the deadline of {self.deadline:g} s."
        )
        error.idempotency_key = self.call.idempotency_key
        return error

    def pause_after(self, failure: httpx.Response | httpx.RequestError) -> float:
        """Seconds until the next try. Raises the call's error when there is to be none."""
        pause = self.retries.pause_after(next(self.numbers), failure, self.call.is_repeatable)
        if pause is not None and time.monotonic() + pause < self.end:
            return pause
        error: NotifyError
        if isinstance(failure, httpx.Response):
            error = error_from(failure)
        else:
            error = ConnectionFailed(f"No answer from {failure.request.url}: {failure!r}")
        error.idempotency_key = self.call.idempotency_key
        raise error


def _deadline(given: float | None, timeout: float | None, retries: Retries) -> float:
    # A caller who chose a timeout or retries has said how long a call may take.
    if given is None and (timeout, retries) == (DEFAULT_TIMEOUT, DEFAULT_RETRIES):
        given = default_deadline()
    if given is not None and not given > 0:
        raise ValueError(f"The deadline must be more than 0 seconds, not {given!r}.")
    return given or math.inf


def _connection(url: str | None, api_key: str | None, options: dict[str, Any]) -> dict[str, Any]:
    url = url or setting("NOTIFY_URL") or DEFAULT_URL
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"Notify's URL must start with http:// or https://, not {url!r}.")
    if not (api_key := (api_key or setting("NOTIFY_API_KEY") or "").strip()):
        raise ValueError("Give an api_key, or set NOTIFY_API_KEY.")
    return options | {
        "base_url": url.rstrip("/").removesuffix("/api/v1") + "/api/v1",
        "headers": {**options.get("headers", {}), "Authorization": f"Bearer {api_key}"},
    }


def _result(response: httpx.Response) -> Any:
    if response.status_code == 204:
        return None
    if response.headers.get("Content-Type", "").startswith("text/csv"):
        return response.content.decode("utf-8-sig")
    try:
        return response.json()
    except ValueError:
        raise error_from(response) from None
