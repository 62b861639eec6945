from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from config.flower.proxy import flower
from config.web import api_docs, probes
from core.api.failures import unknown_route
from notify.assets.public import serve_asset
from notify.campaigns import urls as campaigns
from notify.monitoring.views import metrics
from notify.preferences.hosted.views import UnsubscribePage
from notify.signups import urls as signups

admin.autodiscover()  # For a worker that builds a link: it has not loaded the pages yet.

api = [
    path("", include("notify.sending.urls")),
    path("", include("notify.branding.urls")),  # Before the inbox's `messages/<id>`.
    path("", include("inbox.api.urls")),
    path("", include("inbox.cluster.urls")),
    path("", include("core.urls")),
    path("", include("channels.api.urls")),
    path("", include("channels.ledger.urls")),
    path("", include("outbox.api.urls")),
    path("", include("notify.accounts.urls")),
    path("", include("notify.recipients.urls")),
    path("", include("notify.privacy.urls")),
    path("", include("notify.explain.urls")),
    path("", include("notify.preferences.urls")),
    path("", include("notify.templates.urls")),
    path("", include("notify.assets.urls")),
    path("", include("notify.tenants.urls")),
    path("", include("notify.imports.urls")),
    path("", include("notify.broadcasts.urls")),
    path("", include("notify.workflows.urls")),
    path("", include("notify.events.urls")),
    path("", include("notify.segments.urls")),
    path("", include("notify.engagement.urls")),
    path("", include("notify.signups.urls")),
    path("", include("notify.campaigns.urls")),
    path("", include("notify.manifests.urls")),
]

urlpatterns = [
    path("api/v1/", include(api)),
    path("api/schema", api_docs.document, name="schema"),
    path("api/docs", api_docs.page, name="api-docs"),
    re_path(r"^api/", unknown_route),
    path("hooks/", include("channels.hooks.urls")),
    path("readyz", probes.readyz),
    path("metrics", metrics),
    re_path(r"^flower/", flower, name="flower"),
    path("unsubscribe/<token>", UnsubscribePage.as_view(), name="unsubscribe"),
    path("assets/<filename>", serve_asset),
    *campaigns.public,
    *signups.public,
    path("admin/signin/", include("notify.signin.urls")),
    path("admin/", admin.site.urls),
    path("", RedirectView.as_view(pattern_name="admin:index")),
]

handler403 = "notify.console.error_pages.forbidden"
handler404 = "notify.console.error_pages.not_found"
handler500 = "notify.console.error_pages.server_error"
