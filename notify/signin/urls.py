from django.contrib import admin
from django.urls import path

from notify.signin.views import codes, logins, passwords

app_name = "signin"
urlpatterns = [
    path("provider/", logins.provider, name="provider"),
    path("callback/", logins.callback, name="callback"),
    path("code/", codes.second_step, name="code"),
    path("reset/", passwords.reset, name="reset"),
    path("link/<token>/", passwords.open_link, name="link"),
    path("two-step/", admin.site.admin_view(codes.authenticator), name="authenticator"),
]
