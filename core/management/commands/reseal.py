from typing import Any

from django.apps import apps
from django.core.management import BaseCommand, CommandError
from django.db import transaction

from core.encryption import EncryptedField, UnreadableSecret


class Command(BaseCommand):
    help = "Seal every stored secret with the current NOTIFY_SECRET_KEY."

    def handle(self, **options: Any) -> str:
        try:
            count = sum(self.reseal(model) for model in apps.get_models())
        except UnreadableSecret as error:
            raise CommandError(error.message) from None
        return f"Sealed the secrets of {count} rows with the current key."

    @transaction.atomic
    def reseal(self, model: Any) -> int:
        names = [field.name for field in model._meta.fields if isinstance(field, EncryptedField)]
        if not names:
            return 0
        rows = list(model._base_manager.select_for_update(no_key=True).values("pk", *names))
        for row in rows:
            model._base_manager.filter(pk=row.pop("pk")).update(**row)
        return len(rows)
