"""Serves the OpenAPI document. It takes seconds to make, so a process makes it once."""

from functools import cache
from typing import Any

from django.http import HttpResponse
from drf_spectacular import renderers
from drf_spectacular.generators import SchemaGenerator
from rest_framework.request import Request
from rest_framework.views import APIView


class DocumentView(APIView):
    schema = None
    authentication_classes = []
    permission_classes = []
    renderer_classes = [
        renderers.OpenApiJsonRenderer2,
        renderers.OpenApiJsonRenderer,
        renderers.OpenApiYamlRenderer2,
        renderers.OpenApiYamlRenderer,
    ]

    def get(self, request: Request) -> HttpResponse:
        renderer = request.accepted_renderer
        return HttpResponse(_rendered(renderer.format), content_type=renderer.media_type)


@cache
def _rendered(format_name: str) -> Any:
    renderer: Any = next(r for r in DocumentView.renderer_classes if r.format == format_name)
    return renderer().render(SchemaGenerator().get_schema(public=True), renderer_context={})
