"""Has a long-running process publish its metrics and traces. Call once Django is set up."""

from django.conf import settings

from core import tracing
from notify.monitoring.publishing import publisher


def start_observing(role: str) -> None:
    tracing.start(settings.NOTIFY.otlp_url, settings.NOTIFY.trace_sample_rate, role)
    publisher.start()
