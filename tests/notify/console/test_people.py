"""A person's page, and the searches of people and of subscribers."""

import json

import pytest
from playwright.sync_api import expect

from core.models import AuditRecord
from notify.preferences.models import Consent, Topic, TopicMember

PEOPLE, SUBSCRIBERS = "/admin/core/recipient/", "/admin/preferences/topicmember/"
YES = {"confirmed": "yes"}


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


@pytest.fixture
def news(api):
    api.post("/topics", {"code": "news", "name": "Spring news"}, expect=201)
    return Topic.objects.get()


def listed(client, url, **query):
    return list(client.get(url, query).context["cl"].result_list)


def test_the_list_says_when_it_shows_only_some(editor, make_recipient, other_app, monkeypatch):
    hanna, ann = make_recipient("u1", name="Hanna"), make_recipient("ann", name="Zoe")
    make_recipient("anna", app=other_app)
    assert (listed(editor, PEOPLE, q="ann"), listed(editor, PEOPLE, q="nobody")) == (
        [ann, hanna],
        [],
    )
    monkeypatch.setattr("notify.recipients.list_search.MAX_FOUND", 1)
    assert "Type more." in editor.get(PEOPLE, {"q": "ann"}).text


@pytest.mark.parametrize("few", [0, 100])
def test_subscribers_are_searched_within_their_topic(api, editor, news, monkeypatch, few):
    monkeypatch.setattr("notify.console.admin.subscribers.FEW_MEMBERS", few)
    for name, topic in (("Hanna", "news"), ("Bob", "news"), ("Joanna", "tips")):
        api.put(f"/recipients/{name[0]}", {"name": name, "topics": [topic]}, expect=200)

    [found] = listed(editor, SUBSCRIBERS, topic=news.pk, q="ANN")

    assert found.recipient.name == "Hanna"
    assert len(listed(editor, SUBSCRIBERS, q="ANN")) == 2
    assert listed(editor, SUBSCRIBERS, recipient=found.recipient_id) == [found]


def test_adding_never_overrides_a_refusal(editor, ada, news):
    def post(**form):
        return editor.post(f"{PEOPLE}{ada.pk}/topics/", form, follow=True).text

    assert "Choose a topic" in post(topic="nothing")
    assert "is now in Spring news" in post(topic="news")
    assert "Removed from the topic: 1." in post(remove=news.pk, **YES)
    assert "is now in Spring news" in post(topic="news")
    chosen = {"action": "unsubscribe", "_selected_action": TopicMember.objects.get().pk}
    assert "Spring news (1): " in editor.post(SUBSCRIBERS, chosen).text
    assert "already" in post(topic="news")
    assert "Unsubscribed: 1." in editor.post(SUBSCRIBERS, chosen | YES, follow=True).text

    assert "Not added: " in post(topic="news")
    assert not TopicMember.objects.exists()
    history = Consent.objects.filter(digest=None).order_by("pk").values_list("granted", "source")
    assert list(history) == [(each, "operator") for each in (True, None, True, False)]


def test_only_an_editor_of_the_app_adds_or_exports(
    app, api, other_app, make_operator, editor, ada, news
):
    api.put("/recipients/ada", {"preferences": {"types": {"tips": {"enabled": False}}}}, expect=200)
    viewer, page = make_operator(app, "viewer"), f"{PEOPLE}{ada.pk}"
    for client in (viewer, make_operator(other_app, "manager")):
        assert client.get(f"{page}/export/").status_code in (403, 404)
        assert client.post(f"{page}/topics/", {"topic": "news"}).status_code in (403, 404)
    assert "tips: Turned off" in viewer.get(f"{page}/change/").text

    exported = json.loads(b"".join(editor.get(f"{page}/export/").streaming_content))

    assert (exported["recipient"]["id"], exported["recipient"]["topics"]) == ("ada", [])
    assert AuditRecord.objects.filter(action="recipient.export").count() == 1


@pytest.mark.extra
@pytest.mark.django_db(transaction=True)
def test_an_editor_finds_a_person_and_changes_their_page(
    api, open_console, barriers, send, ada, mailbox, news, deliver
):
    digest = {"frequency": "weekly", "at": "08:00", "weekdays": ["mon"], "timezone": "Asia/Tokyo"}
    tips = {"channels": ["email"], "digest": digest, "muted": True}
    person = {"name": "Ada Lovelace", "attributes": {"plan": "pro"}, "topics": ["offers"]}
    api.put("/recipients/ada", person | {"preferences": {"types": {"tips": tips}}}, expect=200)
    api.post("/suppressions", {"channel": "email", "address": ada.email, "reason": "bounce"})
    send(channels=["in_app", "email"], content={"title": "Your order has shipped"})
    deliver()

    page = open_console("core/recipient/?q=vela")
    page.get_by_role("link", name="ada", exact=True).click()
    expect(page.locator("#messages")).to_contain_text("Email: On the suppression list")
    page.get_by_role("combobox", name="Add to a topic").fill("spri")
    page.get_by_role("option", name="Spring news").click()
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#consents")).to_contain_text("Topic news")

    page.locator("summary", has_text="tips").click()
    section = page.locator(".preferences details[open]")
    section.get_by_label("Most in an hour").fill("many")
    page.get_by_label("Quiet from").first.fill("22:00")
    page.get_by_label("Quiet until").first.fill("07:00")
    page.get_by_role("button", name="Save and continue").click()
    page.locator("summary", has_text="At most many").click()
    section.get_by_label("Most in an hour").fill("3")
    assert barriers(page) == []
    page.get_by_role("button", name="Save and continue").click()
    expect(page.locator("summary", has_text="At most 3 an hour")).to_be_visible()
    saved = api.get("/recipients/ada", expect=200)
    assert saved["attributes"] == {"plan": "pro"}
    assert saved["preferences"] == {
        "quiet_hours": {"start": "22:00", "end": "07:00"},
        "types": {"tips": tips | {"frequency_limit": 3}},
    }

    narrow = {"viewport": {"width": 375, "height": 800}, "color_scheme": "dark"}
    phone = open_console(page.url, **narrow)
    assert barriers(phone) == []
    phone.get_by_role("button", name="Unsubscribe: Spring news").click()
    phone.get_by_role("button", name="Unsubscribe", exact=True).click()
    expect(phone.locator("#topics")).to_contain_text("They left: news")
