"""The outbox and the explain page find an address, and say why an entry does not go."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from channels.models import Suppression
from outbox.models import Entry

ENTRIES = "/admin/outbox/entry/"


@pytest.fixture
def viewer(app, make_operator):
    return make_operator(app, "viewer")


def both_pages(viewer):
    """The list, and the page of the newest entry."""
    entry = Entry.objects.latest("pk")
    return [viewer.get(ENTRIES).text, viewer.get(f"{ENTRIES}{entry.pk}/change/").text]


def test_an_address_finds_what_went_to_it_after_it_has_changed(
    api, viewer, send, ada, mailbox, deliver, make_operator, other_app
):
    def listed(text, client=viewer):
        rows = client.get(ENTRIES, {"q": text}).context["cl"].result_list
        return [str(entry.notification_id) for entry in rows]

    old = send(channels=["email"])["id"]
    deliver()
    assert listed("ADA@example.com") == [old]
    api.put("/recipients/ada", {"email": "ada@new.example"}, expect=200)
    new = send(channels=["email"])["id"]
    bare = send({"email": "Ada@example.com"}, channels=["email"])["id"]

    assert (listed("ada@example.com"), listed("ada@new.example")) == ([bare, old], [new])
    page = viewer.get("/admin/explain/", {"q": "ada@example.com"})
    assert [str(case["notification"].pk) for case in page.context["cases"]] == [bare, old]
    assert "had this address, and no longer has it" in page.text
    stranger = make_operator(other_app, "manager")
    assert listed("ada@example.com", stranger) == []
    assert "Nothing matches" in stranger.get("/admin/explain/", {"q": "ada@example.com"}).text
    assert viewer.get("/admin/explain/", {"q": "a@new"}).context["people"] == [ada]


def test_a_suppressed_entry_gives_the_reason_date_and_link(
    api, viewer, send, ada, mailbox, deliver
):
    listing = {"channel": "email", "address": "ada@example.com", "reason": "bounce"}
    api.post("/suppressions", listing, expect=201)
    Suppression.objects.update(created_at="2024-03-05T10:00:00Z")
    send(channels=["email"])
    deliver()

    row = Suppression.objects.get()
    for text in (*both_pages(viewer), viewer.get("/admin/explain/", {"q": "ada"}).text):
        assert "Hard bounce, since 2024-03-05 10:00:00 UTC." in text
        assert f"/admin/channels/suppression/{row.pk}/change/" in text
    row.delete()
    assert "has ended since" in both_pages(viewer)[1]


def test_a_pause_is_the_reason_while_it_lasts(api, viewer, send, ada, mailbox):
    def queries():
        viewer.get(ENTRIES)
        with CaptureQueriesContext(connection) as made:
            viewer.get(ENTRIES)
        return len(made)

    send(channels=["email"])
    for scope, words in (
        ({}, "All delivery"),
        ({"channel": "email"}, "The channel Email"),
        ({"account": mailbox.code}, f"The account {mailbox.code}"),
    ):
        api.post("/outbox/pause", scope, expect=200)
        assert all(f"{words} has been paused since 20" in text for text in both_pages(viewer))
        api.post("/outbox/resume", scope, expect=200)
    assert not any("has been paused" in text for text in both_pages(viewer))
    for_one = queries()
    for _ in range(3):
        send(channels=["email"])
    assert queries() == for_one


def test_an_entry_of_a_paused_broadcast_says_so(api, viewer, ada, mailbox, broadcast):
    job = broadcast(channels=["email"])
    api.post(f"/broadcasts/{job['id']}/pause", expect=200)

    assert all("Its broadcast is paused." in text for text in both_pages(viewer))


def test_an_entry_that_waits_for_its_host_says_so(viewer, queue_entries):
    first, _ = queue_entries(2, address="https://hooks.example.com/{n}")
    assert not any("waits for its host" in text for text in both_pages(viewer))
    Entry.objects.filter(pk=first.pk).update(status="failed")

    assert all("where earlier sends have failed" in text for text in both_pages(viewer))
