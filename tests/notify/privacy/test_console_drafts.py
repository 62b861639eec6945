"""Erasure reaches what is half done in the console."""

import pytest

from core.models import AuditRecord, Snapshot
from notify.broadcasts.models import Broadcast

# An id of letters alone is found only where a field is known to hold ids.
ID = "quillon"


@pytest.fixture(autouse=True)
def person(ada, make_recipient):
    return make_recipient(ID, email="quillon@example.com")


def left():
    rows = [*Broadcast.objects.values(), *Snapshot.objects.values(), *AuditRecord.objects.values()]
    return [
        (name, value) for row in rows for name, value in row.items() if ID in str(value).lower()
    ]


def test_a_draft_that_was_previewed_as_her(api, compose):
    compose().do("save", scope="all_active_users", title="Sale", reader=ID)
    assert ID in str(Broadcast.objects.get().composer)

    api.delete(f"/recipients/{ID}", expect=204)

    assert left() == []
    assert compose({"id": Broadcast.objects.get().pk}).send()


@pytest.mark.parametrize("title", ["Hello", ""], ids=["valid", "unfinished"])
def test_a_draft_for_her_alone_is_emptied(api, compose, title):
    when = {} if title else {"when": "later"}
    compose().do("save", scope="user_ids", pasted_people=ID, title=title, body="Hi Quillon", **when)
    assert "Hi Quillon" in str(Broadcast.objects.get().composer)

    api.delete(f"/recipients/{ID}", expect=204)

    assert left() == []


def test_a_draft_for_several_goes_to_the_others(api, compose, fan_out, reached):
    compose().do("save", scope="user_ids", pasted_people=f"ada\n{ID}", title="Sale")

    api.delete(f"/recipients/{ID}", expect=204)

    assert left() == []
    assert reached(fan_out(compose({"id": Broadcast.objects.get().pk}).send())) == ["ada"]


def test_unconfirmed_changes_do_not_cancel_what_is_scheduled_for_others(
    api, compose, start_broadcast
):
    job = start_broadcast(send_at="2999-01-01T00:00:00Z")
    compose(job).do("save", scope="user_ids", pasted_people=ID, title="Hi Quillon")

    api.delete(f"/recipients/{ID}", expect=204)

    assert left() == []
    assert api.get(f"/broadcasts/{job['id']}", expect=200)["status"] == "scheduled"
