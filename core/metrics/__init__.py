"""What processes count. It is all declared here, since any web server must be able to serve it.

A label's values must come from a fixed list or from configuration, never from a request.
"""

from core.metrics.instruments import Counter, Gauge, Histogram

CALL_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
WAIT_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, 21_600)

http_requests = Counter(
    "notify_http_requests_total", "HTTP requests answered.", ("method", "route", "status")
)
http_seconds = Histogram(
    "notify_http_request_seconds", "Time to answer over HTTP.", ("method", "route"), CALL_SECONDS
)
grpc_requests = Counter("notify_grpc_requests_total", "gRPC calls answered.", ("method", "code"))
grpc_seconds = Histogram(
    "notify_grpc_request_seconds", "Time to answer over gRPC.", ("method",), CALL_SECONDS
)

sends = Counter(
    "notify_sends_total",
    "Messages that a provider accepted, or that were put in an inbox.",
    ("app", "type", "channel"),
)
send_failures = Counter(
    "notify_send_failures_total", "Attempts that failed.", ("app", "type", "channel", "outcome")
)
reads = Counter("notify_reads_total", "Messages read or opened.", ("app", "type", "channel"))
delivery_seconds = Histogram(
    "notify_delivery_seconds",
    "Time from first due to accepted by the provider.",
    ("channel", "source"),
    WAIT_SECONDS,
)
provider_seconds = Histogram(
    "notify_provider_call_seconds",
    "Time that one attempt spent at the provider.",
    ("channel", "provider"),
    CALL_SECONDS,
)
duplicates = Counter("notify_duplicates_total", "Repeats that were stopped.", ("app", "kind"))

events = Counter("notify_events_total", "Incoming events, by what came of them.", ("app", "status"))
consumer_lag = Gauge("notify_consumer_lag", "Kafka records not yet processed.", ("topic",))
open_streams = Gauge("notify_open_streams", "Live inbox streams that are open.")
