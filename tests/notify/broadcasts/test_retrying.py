"""A retry names the template version that it uses, and can take up the newest."""

import pytest

from channels.models import CapturedMessage
from core.models import Recipient, Snapshot
from inbox.models import InboxMessage
from inbox.presenters import present
from outbox.models import Entry

BROKEN = {"title": "Hi {{ recipient.attributes.nick }}", "body": "Old"}
MENDED = {"title": "Hello {{ recipient.id }}", "body": "New"}
PAGES = "/admin/broadcasts/broadcast"


@pytest.fixture
def publish(api):
    def publish(code="hi", **locales):
        api.patch(f"/templates/{code}", {"locales": locales or {"en": MENDED}}, expect=200)
        api.post(f"/templates/{code}/publish", {}, expect=200)

    return publish


@pytest.fixture
def people(make_people, make_template, mailbox):
    """The template "hi" can be rendered for u0 alone."""
    make_template("hi", BROKEN)
    make_people(3)
    Recipient.objects.filter(external_id="u0").update(attributes={"nick": "Zero"})


def titles():
    return [message.title for message in present(list(InboxMessage.objects.order_by("recipient")))]


def versions(answer):
    return [tuple(use.values()) for use in answer["templates"]]


def test_the_api_keeps_the_version_unless_told_to_take_the_newest(
    api, people, broadcast, fan_out, publish, deliver
):
    job = broadcast(template="hi", channels=["in_app", "email"])
    Recipient.objects.filter(external_id="u2").update(locale="fr")
    publish(en=MENDED, fr={"title": "Salut {{ recipient.id }}", "body": "Neuf"})
    path = f"/broadcasts/{job['id']}/retry-failed"

    assert versions(api.post(path, expect=200)) == [("hi", 1, 2, True)]
    assert fan_out(job)["failure_count"] == 2
    answer = api.post(path, {"latest_template": True}, expect=200)
    assert (answer["retried_count"], versions(answer)) == (2, [("hi", 2, 2, False)])
    assert fan_out(job)["failure_count"] == 0

    deliver()
    assert titles() == ["Hi Zero", "Hello u1", "Salut u2"]
    assert CapturedMessage.objects.count() == 3
    stored = Snapshot.objects.count()
    api.post(path, {"latest_template": True}, expect=200)
    assert Snapshot.objects.count() == stored


def test_each_variant_takes_up_its_own_template(
    api, people, make_template, broadcast, fan_out, publish
):
    make_template("other", {"title": "Fine"})
    variants = [
        {"name": "a", "template": "other", "weight": 0.000001},
        {"name": "b", "template": "hi"},
        {"name": "c", "content": {"title": "Literal"}, "weight": 0.000001},
    ]
    job = broadcast(variants=variants)
    publish()
    path = f"/broadcasts/{job['id']}/retry-failed"
    assert versions(api.post(path, expect=200)) == [("other", 1, 1, False), ("hi", 1, 2, True)]
    api.post(path, {"latest_template": True}, expect=200)
    fan_out(job)
    assert titles() == ["Hi Zero", "Hello u1", "Hello u2"]


def test_a_newer_version_that_fails_too_reaches_no_inbox(api, people, broadcast, fan_out, publish):
    job = broadcast(template="hi")
    publish(en={"title": "{{ absent.name }}"})
    api.post(f"/broadcasts/{job['id']}/retry-failed", {"latest_template": True}, expect=200)
    assert (fan_out(job)["failure_count"], titles()) == (2, ["Hi Zero"])


def test_the_page_names_the_cause_and_the_version_and_offers_the_new_one(
    app, people, broadcast, fan_out, publish, make_operator
):
    job, editor = broadcast(template="hi"), make_operator(app, "editor")
    base = f"{PAGES}/{job['id']}"
    page = editor.get(f"{base}/change/").text
    assert "The template could not be rendered: " in page and "nick" in page
    assert f"{base}/people/?outcome=failure" in page and "/admin/templates/template/" in page
    listed = editor.get(f"{base}/people/?outcome=failure").context["table"].rows
    assert sorted(row[1] for row in listed) == ["u1@example.com", "u2@example.com"]
    retry = f"{base}/do/retry-failed/"
    assert "they will fail again" in editor.get(retry).text
    assert make_operator(app, "viewer").get(retry).status_code == 403

    publish()
    assert "version 1 is in use. The template is now at version 2." in editor.post(retry).text
    done = editor.post(retry, {"confirmed": "yes", "latest_template": "yes"}, follow=True)
    assert "Being tried again: 2. It uses version 2 of hi." in done.text
    assert fan_out(job)["failure_count"] == 0


@pytest.fixture
def unrendered(people, send, deliver):
    """Two entries of one send, which failed to render in the worker."""
    Recipient.objects.update(attributes={"nick": "N"})
    sent = send(["u1", "u2"], template="hi", channels=["email"], inbox=False)
    Entry.objects.update(values=None)
    deliver()
    assert set(Entry.objects.values_list("status", "reason")) == {("dead", "render_error")}
    return sent


def test_a_send_s_entries_take_up_the_newest(api, unrendered, publish, deliver):
    publish()
    path = f"/notifications/{unrendered['id']}/retry-failed"
    answer = api.post(path, {"latest_template": True}, expect=200)
    assert (answer["retried_count"], versions(answer)) == (2, [("hi", 2, 2, False)])
    deliver()
    assert set(Entry.objects.values_list("status", flat=True)) == {"sent"}
    values = Entry.objects.order_by("recipient").values_list("values", flat=True)
    assert list(values) == [{"recipient": {"id": "u1"}}, {"recipient": {"id": "u2"}}]


def test_one_entry_is_retried_from_the_console(app, unrendered, publish, deliver, make_operator):
    publish()
    first, editor = Entry.objects.earliest("pk"), make_operator(app, "editor")
    path = f"/admin/core/notification/{unrendered['id']}/retry/?entry={first.pk}"
    chosen = {"action": "retry_entries", "_selected_action": first.pk}
    assert path.partition("?")[0] in editor.post("/admin/outbox/entry/", chosen).text
    assert editor.post(f"/admin/outbox/entry/{first.pk}/repair/", {"verb": "retry"}).url == path
    assert "The template is now at version 2." in editor.get(path).text
    editor.post(path, {"confirmed": "yes", "latest_template": "yes"})
    deliver()
    assert list(Entry.objects.order_by("pk").values_list("status", flat=True)) == ["sent", "dead"]
