from datetime import timedelta

import pytest
from django.db.models import F

from inbox.models import InboxMessage, SeenMark


@pytest.fixture
def ada(make_recipient):
    return make_recipient("ada")


@pytest.fixture
def inbox(ada, as_recipient):
    """The API as Ada sees it, with two shortcuts."""
    api = as_recipient("ada")
    api.titles = lambda **query: [
        item["title"] for item in api.get("/messages", expect=200, **query)["items"]
    ]
    api.badge = lambda **query: api.get("/messages/unread-count", expect=200, **query)["count"]
    return api


@pytest.fixture
def let_time_pass():
    def move(**duration):
        times = ("sent_at", "visible_at", "expires_at", "deleted_at")
        InboxMessage.objects.update(**{name: F(name) - timedelta(**duration) for name in times})
        SeenMark.objects.update(seen_before=F("seen_before") - timedelta(**duration))

    return move
