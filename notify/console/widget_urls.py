"""The routes under `/admin/widgets/`, which the elements in `core/static/core/` call."""

from django.contrib.admin import AdminSite
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from core.admin.widgets import views
from notify.console import pickers  # noqa: F401  (registers what can be picked)
from notify.segments import filter_rows


def widget_urls(site: AdminSite) -> list[URLPattern]:
    routes = {
        "texts": ("texts/", views.Texts.as_view()),
        "options": ("options/<slug:kind>/", views.options),
        "filter_words": ("filter/", filter_rows.words_view),
        "filter_count": ("filter/count/", require_POST(filter_rows.count_view)),
    }
    return [
        path(f"widgets/{route}", site.admin_view(view), name=name)
        for name, (route, view) in routes.items()
    ]
