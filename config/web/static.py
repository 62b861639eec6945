"""Serves static files from the packages that hold them, so there is no collectstatic step."""

from typing import cast
from wsgiref.types import WSGIApplication

from django.conf import settings
from django.contrib.staticfiles.finders import AppDirectoriesFinder
from whitenoise import WhiteNoise  # type: ignore[import-untyped]

# Names carry no hash, so an upgrade must reach browsers soon. An unchanged file costs a 304.
MAX_AGE_SECONDS = 300


def with_static_files(application: WSGIApplication) -> WSGIApplication:
    served = WhiteNoise(application, max_age=MAX_AGE_SECONDS, autorefresh=settings.DEBUG)
    # The folder added last wins, and Django's rule is that the first app does.
    for storage in reversed(AppDirectoriesFinder().storages.values()):
        served.add_files(storage.location, settings.STATIC_URL)
    return cast(WSGIApplication, served)
