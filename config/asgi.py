import os

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from config.cli.garbage_collection import tune_garbage_collector
from config.observability.sentry import start_sentry
from core.api.asgi import Application


def create_application() -> Application:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    start_sentry(settings.NOTIFY.sentry_dsn)
    django = get_wsgi_application()

    from config.cli.memory import QuietWatch
    from config.observability.telemetry import start_observing
    from config.web.router import Router
    from config.web.static import with_static_files
    from config.web.wsgi import WsgiBridge
    from core.api.callers import Callers
    from core.metrics import open_streams
    from core.redis.publisher import publisher
    from inbox.stream.endpoint import application as stream
    from inbox.stream.hub import hub

    open_streams.follow(lambda: {(): len(hub)})
    start_observing("web")

    # Load every view now, not during the first request.
    get_resolver().check()
    bridge = WsgiBridge(with_static_files(django), settings.NOTIFY.web_threads, Callers)
    router = Router(bridge, stream)
    publisher.start_thread()
    QuietWatch().start()
    tune_garbage_collector()
    return router


application = create_application()
