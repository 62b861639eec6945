from django.urls import re_path

from channels.hooks.views import hook

urlpatterns = [
    re_path(r"^(?P<token>[A-Za-z0-9_-]+)/?$", hook),
    re_path(r"", hook),
]
