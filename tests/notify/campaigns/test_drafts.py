"""A draft is saved, edited, tested and copied, and sends nothing until it is told to."""

from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from core.models import Notification
from inbox.models import InboxMessage
from notify.preferences.unsubscribe import Link
from outbox.models import Entry


def test_only_send_starts_a_draft(api, news, start_broadcast, fan_out, reached):
    job = start_broadcast(news, draft=True)
    path = f"/broadcasts/{job['id']}"
    for command in ("pause", "resume", "retry-failed"):
        api.post(f"{path}/{command}", expect=409)
    api.patch(path, {"content": {"title": "Better"}}, expect=200)
    assert (fan_out(job)["status"], reached(job)) == ("draft", [])
    why = api.get(f"/notifications/{job['notification_id']}/explain?recipient=u0", expect=200)
    assert "is a draft" in str(why)

    api.post(f"{path}/send", expect=200)
    api.post(f"{path}/send", expect=409)
    assert (fan_out(job)["status"], reached(job)) == ("completed", ["u0", "u1"])
    assert {each.snapshot.content["title"] for each in InboxMessage.objects.all()} == {"Better"}


def test_its_time_counts_from_when_it_is_sent(api, news, make_people, start_broadcast, fan_out):
    job = start_broadcast(draft=True, send_at="2020-01-01T00:00:00Z")
    Notification.objects.update(created_at=F("created_at") - timedelta(days=400))
    make_people(1, prefix="new")
    sent = fan_out(api.post(f"/broadcasts/{job['id']}/send", expect=200))
    recently = timezone.now() - timedelta(minutes=5)
    assert sent["success_count"] == InboxMessage.objects.filter(sent_at__gt=recently).count() == 3
    assert Notification.objects.get().send_at > recently


def test_a_draft_keeps_a_time_to_come_and_refuses_to_go_expired(api, start_broadcast):
    later = start_broadcast(draft=True, send_at="2099-01-01T00:00:00Z")
    assert api.post(f"/broadcasts/{later['id']}/send", expect=200)["status"] == "scheduled"
    stale = start_broadcast(draft=True, expires_at="2020-01-01T00:00:00Z")
    assert "expires_at" in str(api.post(f"/broadcasts/{stale['id']}/send", expect=400))


def test_a_cancelled_draft_cannot_be_sent(api, start_broadcast):
    path = f"/broadcasts/{start_broadcast(draft=True)['id']}"
    assert api.post(f"{path}/cancel", expect=200)["status"] == "cancelled"
    api.post(f"{path}/send", expect=409)


def test_a_copy_is_a_draft_that_reaches_the_same_people(api, news, broadcast, fan_out, reached):
    first = broadcast(news, command_id="once", event_id="e1")
    copy = api.post(f"/broadcasts/{first['id']}/copy", expect=201)
    assert (copy["status"], copy["content"]) == ("draft", first["content"])
    fan_out(api.post(f"/broadcasts/{copy['id']}/send", expect=200))
    assert reached(copy) == ["u0", "u1"]


def test_a_test_reaches_only_its_addresses_and_is_not_counted(
    api, news, make_template, start_broadcast, fan_out, mails, smtp_server
):
    copies = {"email": {"bcc": ["boss@example.com"]}}
    make_template("a", {"title": "Hi {{ recipient.name }}", "overrides": copies})
    variants = [{"name": "a", "template": "a"}, {"name": "b", "content": {"title": "Plain"}}]
    job = start_broadcast(
        news, draft=True, channels=["email"], variants=variants, tracking={"opens": True}
    )
    path = f"/broadcasts/{job['id']}/test"
    api.post(path, {"to": ["me@example.com"], "variant": "c"}, expect=400)
    api.post(path, {"to": [f"{n}@example.com" for n in range(11)]}, expect=400)
    api.post(path, {"to": ["me@example.com", "ME@example.com"], "name": "Ada"}, expect=202)

    got = mails()
    assert sorted(mail["Subject"] for mail in got) == ["Hi Ada", "Plain"]
    for mail in got:
        link = Link.read(mail["List-Unsubscribe"].strip("<> ").rpartition("/")[2])
        assert (link.recipient, link.address.lower()) == (None, "me@example.com")
        assert "<img" not in mail.get_body(["html"]).get_content()
    assert not Entry.objects.filter(notification=job["notification_id"]).exists()
    after = fan_out(job)
    assert after["status"] == "draft" and not any(after["counts"].values())


def test_the_console_copies_and_unarchives(news, compose, fan_out):
    composer = compose()
    job = composer.send(scope="topic", topic=["news"], title="Sale", archive="on")
    base = f"/admin/broadcasts/broadcast/{job['id']}"
    assert fan_out(job)["view_url"]

    page = composer.client.post(f"{base}/do/copy/", follow=True)
    assert "This is a new draft" in page.text and page.context["is_draft"]
    composer.client.post(f"{base}/do/unarchive/", {"confirmed": "yes"})
    assert fan_out(job)["view_url"] is None
