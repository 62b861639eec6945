"""The one HTTP client: guarded, pooled, with no redirects or cookies, bounded in time and size."""

import asyncio
import atexit
from collections.abc import Mapping
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache
from typing import Any
from urllib.parse import urlencode

import aiohttp
import orjson
from aiohttp.connector import Connection
from yarl import URL

from channels import guard, loop
from channels.attempt import Attempt, NoAnswer, NotSent, current_attempt, set_in_doubt
from channels.response import MAX_ANSWER_BYTES, Response

DEFAULT_TIMEOUT = 10.0  # For a call that is not part of a send, which has its own limit.
MAX_BODY_SECONDS = 2.0  # From the answer's headers to its end.
# Under the 5 s after which Node and Apache close an idle connection: a request that meets such a
# close cannot be told from one that arrived.
KEEPALIVE_SECONDS = 4.0

_exchange: ContextVar[Attempt] = ContextVar("exchange")


async def post(url: str, **options: Any) -> Response:
    return await request("POST", url, **options)


async def get(url: str, **options: Any) -> Response:
    return await request("GET", url, repeatable=True, **options)


async def request(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    params: Mapping[str, str] | None = None,
    json: Any = None,
    form: Mapping[str, str] | None = None,
    body: bytes | aiohttp.FormData | None = None,
    repeatable: bool = False,
) -> Response:
    """Make one request on the event loop. Raises `NotSent` or `NoAnswer`.

    A `repeatable` request, such as one for an access token, delivers nothing, so losing its
    answer leaves nothing in doubt. `params` are sent in order, encoded as a form is.
    """
    if json is not None:
        body, headers = orjson.dumps(json), {"Content-Type": "application/json", **(headers or {})}
    elif form is not None:
        body = urlencode(form).encode()
        headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}

    attempt = current_attempt.get()
    set_in_doubt(False)  # An earlier request of this attempt has had its answer.
    exchange = attempt if attempt and not repeatable else Attempt()
    _exchange.set(exchange)
    try:
        target = _with_params(_parse(url), params) if params else _parse(url)
        if attempt:
            return await _fetch(method, target, headers, body)
        async with asyncio.timeout(DEFAULT_TIMEOUT):
            return await _fetch(method, target, headers, body)
    except aiohttp.ClientConnectorCertificateError as error:
        raise guard.connection_error(error.host, error.port, error.certificate_error) from None
    except aiohttp.ClientConnectorError as error:
        raise guard.connection_error(error.host, error.port, error.os_error) from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        kind = NoAnswer if exchange.in_doubt and not repeatable else NotSent
        raise kind(_describe(error)) from None


async def _fetch(
    method: str, url: URL, headers: Mapping[str, str] | None, body: bytes | aiohttp.FormData | None
) -> Response:
    sending = _session().request(method, url, headers=headers, data=body, allow_redirects=False)
    async with sending as answer:
        stream = answer.content
        content = stream.read_nowait() if stream.is_eof() else await _read_some(stream)
        return Response(answer.status, answer.headers, content[:MAX_ANSWER_BYTES])


async def _read_some(stream: aiohttp.StreamReader) -> bytes:
    """As much of a body as comes within the limits. The status stands, whatever follows it."""
    content = b""
    with suppress(TimeoutError, aiohttp.ClientError):
        async with asyncio.timeout(MAX_BODY_SECONDS):
            while len(content) < MAX_ANSWER_BYTES and (chunk := await stream.readany()):
                content += chunk
    return content


def _describe(error: Exception) -> str:
    """Says what happened without the URL, which may hold a token."""
    if isinstance(error, TimeoutError):
        return "The request timed out."
    if isinstance(error, aiohttp.ClientResponseError):
        return "The answer is not HTTP."
    if isinstance(error, aiohttp.InvalidURL | aiohttp.NonHttpUrlClientError):
        return "The URL is not a valid http or https URL."
    if isinstance(error, aiohttp.ServerDisconnectedError):
        return "The server closed the connection without an answer."
    return f"{type(error).__name__}: {error}"


_parse = lru_cache(maxsize=1024)(URL)


def _with_params(url: URL, params: Mapping[str, str]) -> URL:
    # yarl would decode some escapes again, which breaks signatures over the query.
    separator = "&" if url.raw_query_string else "?"
    return URL(f"{url.with_fragment(None)}{separator}{urlencode(params)}", encoded=True)


class _Request(aiohttp.ClientRequest):
    async def send(self, conn: Connection) -> aiohttp.ClientResponse:
        _exchange.get().in_doubt = True
        return await super().send(conn)


@cache
def _session() -> aiohttp.ClientSession:
    # No limit on connections: the outbox bounds the sends in flight, account by account.
    connector = aiohttp.TCPConnector(
        limit=0,
        keepalive_timeout=KEEPALIVE_SECONDS,
        socket_factory=guard.guarded_socket,
        ssl=guard.tls_context("http/1.1"),
    )
    return aiohttp.ClientSession(
        connector=connector,
        cookie_jar=aiohttp.DummyCookieJar(),
        request_class=_Request,
        timeout=aiohttp.ClientTimeout(),
        headers={"User-Agent": "Notify"},
        skip_auto_headers=["Accept-Encoding"],
        auto_decompress=False,
    )


@atexit.register
def close() -> None:
    """Drop the pooled connections. The next request opens a new pool."""
    if _session.cache_info().currsize:
        session = _session()
        _session.cache_clear()
        loop.submit(session.close()).result(DEFAULT_TIMEOUT)
