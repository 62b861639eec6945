from django.apps import AppConfig
from django.conf import settings
from django.db.models.signals import post_save


class SignInConfig(AppConfig):
    name = "notify.signin"

    def ready(self) -> None:
        from notify.signin.access import revoke_if_inactive

        post_save.connect(revoke_if_inactive, settings.AUTH_USER_MODEL)
