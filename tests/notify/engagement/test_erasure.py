"""Erasure of a person whose mail was tracked."""

from notify.privacy.erasure import finish_erasures
from outbox.models import Entry

LINK = '<a href="https://shop.test/?who={{ recipient.email | urlencode }}">Go</a>'


def test_her_opens_and_clicks_go_and_her_old_links_record_nothing(
    api, send, web, mails, make_template, subscribe, deliver, in_backup
):
    subscribe("notification.opened", "notification.clicked")
    make_template(content={"title": "Hi", "html": LINK})
    api.put("/recipients/42", {"email": "quillon.old@example.com"}, expect=200)
    for _ in range(2):
        send("42", template="welcome", channels=["email"], tracking={"opens": True, "clicks": True})
    used, unused = mails()
    api.put("/recipients/42", {"email": "quillon.new@example.com"}, expect=200)
    web(used.image, used.links[0])
    deliver()
    assert in_backup("quillon.old%40")

    api.delete("/recipients/42", expect=204)
    entries = list(Entry.objects.order_by("pk").values())
    answers = web(unused.image, unused.links[0], used.links[0])
    finish_erasures()

    assert [status for status, _ in answers] == [200, 302, 302]
    assert list(Entry.objects.order_by("pk").values()) == entries
    assert in_backup("quillon") == {}
