from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client import generate_latest

from core.api.failures import error_response
from core.errors import Unauthenticated
from notify.monitoring.exposition import Installation
from notify.monitoring.scrapers import may_scrape

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"


@require_safe
@never_cache
def metrics(request: HttpRequest) -> HttpResponse:
    if may_scrape(request):
        return HttpResponse(generate_latest(Installation()), CONTENT_TYPE)
    return error_response(
        Unauthenticated(
            "Send NOTIFY_METRICS_TOKEN as a bearer token, or connect directly from one of "
            "NOTIFY_METRICS_NETWORKS."
        )
    )
