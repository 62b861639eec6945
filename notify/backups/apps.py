from django.apps import AppConfig


class BackupsConfig(AppConfig):
    name = "notify.backups"
