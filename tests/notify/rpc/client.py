"""A grpcio client that speaks in dicts: `rpc.GetTemplate(code="welcome")`."""

import functools
from typing import NamedTuple

import grpc
import pytest
from google.protobuf import json_format
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2
from grpc_status import rpc_status

from notify.rpc.services import RPCS

METHODS = {method.name: method for method in RPCS}


def request_for(name, fields):
    return json_format.ParseDict(fields, GetMessageClass(METHODS[name].input_type)())


class Refusal(NamedTuple):
    status: str
    code: str
    message: str
    fields: dict
    retry_seconds: int


class Client:
    def __init__(self, channel, credential, **metadata):
        self.channel = channel
        self.metadata = {name.replace("_", "-"): value for name, value in metadata.items()}
        if credential:
            self.metadata["authorization"] = f"Bearer {credential}"

    def using(self, **metadata):
        return Client(self.channel, None, **self.metadata | metadata)

    def __getattr__(self, name):
        if name not in METHODS:
            raise AttributeError(name)
        return functools.partial(self.call, name)

    def call(self, name, /, **fields):
        reply, _ = self.call_raw(name, request_for(name, fields).SerializeToString())
        return json_format.MessageToDict(reply, preserving_proto_field_name=True)

    def call_raw(self, name, raw):
        method = METHODS[name]
        stub = self.channel.unary_unary(
            f"/{method.containing_service.full_name}/{name}",
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        return stub.with_call(raw, metadata=tuple(self.metadata.items()), timeout=60)

    def refused(self, name, raw=None, /, **fields):
        """The error of a call that must fail, as the standard library for statuses reads it."""
        with pytest.raises(grpc.RpcError) as caught:
            self.call_raw(name, raw or request_for(name, fields).SerializeToString())
        info, bad, retry = found = (
            error_details_pb2.ErrorInfo(),
            error_details_pb2.BadRequest(),
            error_details_pb2.RetryInfo(),
        )
        for detail in rpc_status.from_call(caught.value).details:
            assert any(detail.Unpack(kind) for kind in found)
        assert dict(caught.value.trailing_metadata())["x-error-code"] == info.reason
        return Refusal(
            caught.value.code().name,
            info.reason,
            caught.value.details(),
            {each.field: each.description for each in bad.field_violations},
            retry.retry_delay.seconds,
        )
