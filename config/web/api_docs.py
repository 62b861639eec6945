"""The OpenAPI document and its page. Their libraries load at the first visit, to save memory."""

from django.http import HttpRequest, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt


@csrf_exempt  # As every DRF view is.
def document(request: HttpRequest) -> HttpResponseBase:
    from core.api.document import DocumentView

    return DocumentView.as_view()(request)


@csrf_exempt
def page(request: HttpRequest) -> HttpResponseBase:
    from drf_spectacular.views import SpectacularSwaggerSplitView

    return SpectacularSwaggerSplitView.as_view(url_name="schema")(request)
