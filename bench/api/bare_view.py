"""The baselines: DRF views that insert, read and count rows, with no middleware or key.

They are served as Notify is, by one granian process through the same bridge and threads.
"""

# Django must be set up before a model or a view can be imported.
# ruff: noqa: E402

import os

import django
from django.conf import settings
from psycopg.conninfo import conninfo_to_dict

from config.environment import Environment

database = conninfo_to_dict(os.environ["BARE_DATABASE_URL"])
settings.configure(
    SECRET_KEY="baseline",
    ALLOWED_HOSTS=["*"],
    ROOT_URLCONF=__name__,
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "NAME": database.pop("dbname"),
            "CONN_MAX_AGE": None,
            "OPTIONS": database,
        }
    },
    REST_FRAMEWORK={
        "DEFAULT_AUTHENTICATION_CLASSES": [],
        "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
        "UNAUTHENTICATED_USER": None,
    },
)
django.setup()

from django.core.handlers.wsgi import WSGIHandler
from django.db import models
from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from config.web.wsgi import WsgiBridge


class Row(models.Model):
    payload = models.JSONField()

    class Meta:
        app_label = "bare"


class Message(models.Model):
    recipient = models.TextField()
    title = models.TextField()
    body = models.TextField()
    sent_at = models.DateTimeField()
    read_at = models.DateTimeField(null=True)

    class Meta:
        app_label = "bare"


class Read(APIView):
    def get(self, request: Request) -> Response:
        rows = Message.objects.filter(recipient=request.META["HTTP_X_RECIPIENT"])
        return Response({"items": list(rows.order_by("-id").values()[:20])})


class Count(APIView):
    def get(self, request: Request) -> Response:
        rows = Message.objects.filter(recipient=request.META["HTTP_X_RECIPIENT"], read_at=None)
        return Response({"count": rows.count()})


class Insert(APIView):
    def post(self, request: Request) -> Response:
        return Response({"id": Row.objects.create(payload=request.data).pk}, status=202)


urlpatterns = [
    path("api/v1/notifications", Insert.as_view()),
    path("api/v1/messages", Read.as_view()),
    path("api/v1/messages/unread-count", Count.as_view()),
]
application = WsgiBridge(WSGIHandler(), Environment.model_fields["web_threads"].default)
