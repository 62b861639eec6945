"""A `Receiver` that speaks only HTTP/2."""

import asyncio
from contextlib import suppress

from h2 import events
from h2.config import H2Configuration
from h2.connection import H2Connection
from h2.exceptions import H2Error
from h2.settings import SettingCodes, Settings
from hyperframe.frame import GoAwayFrame

from tests.fixtures.receivers import Received, Receiver


class Http2Receiver(Receiver):
    def __init__(self, tls):
        tls.set_alpn_protocols(["h2"])
        super().__init__(tls)
        self.max_streams = 100
        self.turn_away = 0  # So many requests get a GOAWAY which says that they were not read.
        self.leaves = False  # Each answer follows a GOAWAY which says that it is still to come.
        self.connections = []

    async def _listen(self, listener):
        return await self._loop.create_server(lambda: _Peer(self), sock=listener, ssl=self._tls)

    def _transports(self):
        return self.connections


class _Peer(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.h2 = H2Connection(H2Configuration(client_side=False, header_encoding="utf-8"))
        limit = {SettingCodes.MAX_CONCURRENT_STREAMS: server.max_streams}
        self.h2.local_settings = Settings(client=False, initial_values=limit)
        self.requests = {}
        self.tasks = []

    def connection_made(self, transport):
        self.transport = transport
        self.server.connections.append(transport)
        self.h2.initiate_connection()
        self.flush()

    def data_received(self, data):
        with suppress(H2Error):
            for event in self.h2.receive_data(data):
                self.handle(event)
        self.flush()

    def handle(self, event):
        if isinstance(event, events.RequestReceived):
            headers = dict(event.headers)
            request = Received(headers[":method"], headers[":path"], {}, headers, b"")
            self.requests[event.stream_id] = request
        elif isinstance(event, events.DataReceived):
            self.requests[event.stream_id].body += event.data
            self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif isinstance(event, events.StreamEnded) and self.server.turn_away:
            self.server.turn_away -= 1
            self.h2.close_connection(last_stream_id=max(event.stream_id - 2, 0))
        elif isinstance(event, events.StreamEnded):
            self.tasks.append(asyncio.ensure_future(self.reply(event.stream_id)))

    async def reply(self, stream_id):
        answer = await self.server.answer(self.requests.pop(stream_id))
        if answer.hang_up:
            self.transport.abort()
            return
        if self.server.leaves:
            self.transport.write(GoAwayFrame(last_stream_id=stream_id).serialize())
        body, headers = answer.encode()
        with suppress(H2Error):
            self.h2.send_headers(stream_id, [(":status", str(answer.status)), *headers.items()])
            self.h2.send_data(stream_id, body, end_stream=True)
        self.flush()

    def flush(self):
        if not self.transport.is_closing():
            self.transport.write(self.h2.data_to_send())
