"""Sends spans to an OpenTelemetry collector, in batches, from a thread of its own."""

import os
import socket
import time

from opentelemetry.context import Context
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ParentBasedTraceIdRatio
from opentelemetry.trace import Span, SpanKind, StatusCode
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

EXPORT_TIMEOUT_SECONDS = 3  # Also the longest that a dead collector delays a shutdown.

_propagator = TraceContextTextMapPropagator()


class Recorder:
    def __init__(self, collector_url: str, sample_rate: float, role: str) -> None:
        resource = Resource.create(
            {
                "service.name": os.environ.get("OTEL_SERVICE_NAME", "notify"),
                "host.name": socket.gethostname(),
                "notify.role": role,
            }
        )
        exporter = OTLPSpanExporter(f"{collector_url}/v1/traces", timeout=EXPORT_TIMEOUT_SECONDS)
        self._provider = TracerProvider(
            ParentBasedTraceIdRatio(sample_rate), resource, shutdown_on_exit=False
        )
        self._provider.add_span_processor(BatchSpanProcessor(exporter))
        self._tracer = self._provider.get_tracer("notify")

    def begin(
        self, name: str, kind: str, parent: str, seconds_ago: float
    ) -> tuple[Span | None, str]:
        """The span, if it is sampled, and the `traceparent` for whatever follows from it."""
        span = self._tracer.start_span(
            name,
            _propagator.extract({"traceparent": parent}) if parent else Context(),
            SpanKind[kind.upper()],
            start_time=time.time_ns() - int(seconds_ago * 1e9),
        )
        ids = span.get_span_context()
        own = f"00-{ids.trace_id:032x}-{ids.span_id:016x}-{ids.trace_flags:02x}"
        # A trace that was passed over is handed on too, or each later step would draw lots again.
        return (span if span.is_recording() else None), own

    def fail(self, span: Span, error_type: str) -> None:
        span.set_status(StatusCode.ERROR)
        span.set_attribute("error.type", error_type)

    def close(self) -> None:
        self._provider.shutdown()
