"""Serves static files from the packages that hold them, so there is no collectstatic step."""

from typing import cast
from wsgiref.headers import Headers
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from whitenoise import WhiteNoise  # type: ignore[import-untyped]

from config.web import content_policy

# Names carry no hash, so an upgrade must reach browsers soon. An unchanged file costs a 304.
MAX_AGE_SECONDS = 300


def with_static_files(application: WSGIApplication) -> WSGIApplication:
    served = WhiteNoise(
        application,
        max_age=MAX_AGE_SECONDS,
        autorefresh=settings.DEBUG,
        add_headers_function=_guard_pages,
    )
    # The folder added last wins, and Django's rule is that the first app does.
    for storage in reversed(AppDirectoriesFinder().storages.values()):
        served.add_files(storage.location, settings.STATIC_URL)
    return cast(WSGIApplication, served)


def _guard_pages(headers: Headers, path: str, url: str) -> None:
    if path.endswith(".html"):
        headers[content_policy.HEADER] = content_policy.WITH_PICTURES
