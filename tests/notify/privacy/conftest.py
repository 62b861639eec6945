import json
from datetime import timedelta

import pytest
from django.db.models import F

from core.models import Erasure, Recipient
from notify.privacy.erasure import finish_erasures


@pytest.fixture
def finish(db):
    """What beat does once the erasures are old enough."""

    def run():
        Recipient.objects.update(erased_at=F("erased_at") - timedelta(hours=1))
        finish_erasures()
        for _ in range(20):  # On a slow machine, the search takes more than one beat's time.
            if Erasure.objects.exclude(table="").exists():
                finish_erasures()

    return run


@pytest.fixture
def exported(api):
    return lambda name: json.loads(
        b"".join(api.get(f"/recipients/{name}/export").streaming_content)
    )
