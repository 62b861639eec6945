import re
from urllib.parse import urlsplit

import pytest
import requests
from django.core.management import call_command
from django.db import OperationalError
from django.db.backends.base.base import BaseDatabaseWrapper
from django.test import Client

from channels.hooks.signals import receipts_arrived
from channels.inbound import Receipt, ReceiptEvent
from channels.models import Account
from core.models import Notification
from notify.engagement.endpoint import Endpoint
from notify.privacy.erasure import finish_erasures
from outbox.models import Entry
from outbox.queue.transitions import delete_entries
from tests.notify.engagement.conftest import BROWSER
from tests.stack import wait_for

SALE, HELP = "https://shop.test/sale?a=1&b=2", "https://shop.test/help"
HTML = (
    '<body><a href="https://shop.test/sale?a=1&amp;b=2">Sale</a>'
    f'<a href="{HELP}">Help</a><a data-no-track href="https://shop.test/own">Own</a></body>'
)
CONTENT = {"title": "Hi", "body": "Hi", "html": HTML}
BOTH = {"opens": True, "clicks": True}
GIF = (200, b"GIF")


@pytest.fixture
def mail(send, ada, mails):
    def make(**fields):
        send(**{"content": CONTENT, "channels": ["email"], **fields})
        return mails()[0]

    return make


@pytest.fixture
def cut_database():
    """Until `undo` is called on the result, no thread can connect anew."""

    def refuse(self):
        raise OperationalError("connection refused")

    def cut():
        patch = pytest.MonkeyPatch()
        patch.setattr(BaseDatabaseWrapper, "connect", refuse)
        patches.append(patch)
        return patch

    patches = []
    yield cut
    for patch in patches:
        patch.undo()


def test_it_is_off_until_the_app_or_the_send_asks_and_never_on_when_sensitive(api, mail):
    def kinds(**fields):
        got = mail(**fields)
        return bool(got.image), len(got.links)

    assert kinds() == (False, 0)
    assert kinds(tracking={"clicks": True}) == (False, 2)
    api.patch("/app", {"tracking": {"opens": True}}, expect=200)
    assert api.patch("/app", {"tracking": {"clicks": True}}, expect=200)["tracking"] == BOTH
    assert kinds() == (True, 2)
    assert kinds(tracking={"clicks": False}) == (True, 0)
    assert kinds(tracking=BOTH, sensitive=True) == (False, 0)


@pytest.mark.parametrize("mandatory", [False, True])
def test_copies_are_not_tracked(send, ada, mails, mandatory):
    content = CONTENT | {"overrides": {"email": {"cc": ["boss@example.com"]}}}
    send(content=content, channels=["email"], tracking=BOTH, mandatory=mandatory)

    assert [(bool(m.image), len(m.links)) for m in mails()] == [(True, 2), (False, 0)]


def test_a_real_account_gets_no_link_to_loopback(mail, monkeypatch):
    monkeypatch.setattr("notify.preferences.public_links._account_is_on_loopback", lambda _: False)

    assert "/t/" not in mail(tracking=BOTH).html


def test_the_built_in_layout_is_tracked_but_for_its_unsubscribe_link(mail):
    got = mail(tracking=BOTH, content={"title": "Hi", "action": {"type": "url", "param": HELP}})

    assert got.image and got.links
    assert got.message["List-Unsubscribe"].strip(" <>") in got.html


def test_people_count_once_and_are_announced(web, api, mail, subscribe, receiver, deliver):
    subscribe("notification.opened", "notification.clicked")
    got = mail(tracking=BOTH)

    web(got.image, got.links[1], method="HEAD")
    web(got.image, headers={"user-agent": "Mozilla/5.0"})
    assert web(got.links[1], headers={"sec-purpose": "prefetch"}) == [(302, HELP)]
    assert not Entry.objects.exclude(opened_at=None, clicked_at=None).exists()

    for _ in range(2):
        assert web(got.image, got.links[0], got.image) == [GIF, (302, SALE), GIF]

    deliver()
    heard = sorted((each.json["type"], each.json["data"].get("url")) for each in receiver.received)
    assert heard == [("notification.clicked", SALE), ("notification.opened", None)]
    [entry] = api.get("/outbox/entries", channel="email", expect=200)["items"]
    assert entry["opened_at"] and entry["clicked_at"] and entry["clicked_links"] is None


def test_a_changed_link_leads_nowhere(web, mail):
    got = mail(tracking=BOTH)
    link = got.links[0]
    changed = link[:-8] + ("A" if link[-8] != "A" else "B") + link[-7:]
    wrong = [changed, link[:-4], link + "AAAA", "/t/c/", "/t/c/é", got.image.replace("/o/", "/c/")]

    assert {status for status, _ in web(*wrong)} == {404}


def test_links_outlive_their_entry_the_secret_key_and_the_database(
    web, mail, settings, cut_database, tmp_path
):
    link = mail(tracking=BOTH).links[0]
    delete_entries(list(Entry.objects.values_list("pk", flat=True)))
    outage = cut_database()
    assert web(link) == [(302, SALE)]

    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "n" * 50
    call_command("reseal")
    settings.SECRET_KEY_FALLBACKS = []
    assert web(link)[0][0] == 503  # No process has yet left a copy of the keys in this home.
    outage.undo()
    assert web(link) == [(302, SALE)]

    cut_database()
    assert web(link) == [(302, SALE)]
    assert (tmp_path / "link-keys.json").stat().st_mode & 0o777 == 0o600


def test_an_open_during_an_outage_is_written_afterwards(web, mail, cut_database):
    image, endpoint = mail(tracking=BOTH).image, Endpoint()
    outage = cut_database()
    assert web(image, endpoint=endpoint) == [GIF]
    assert Entry.objects.get().opened_at is None

    outage.undo()
    web(endpoint=endpoint)

    entry = Entry.objects.get()
    assert entry.opened_at and (entry.status, entry.delivered_at) == ("delivered", entry.opened_at)


def test_a_broadcasts_engagement(
    web, api, other_api, make_recipient, broadcast, mails, admin_client
):
    for name in "abcde":
        make_recipient(name, email=f"{name}@example.com")
    api.post("/templates", {"code": "sale", "status": "active", "locales": {"en": CONTENT}})
    job = broadcast(
        channels=["email"], tracking=BOTH, variants=[{"name": "one", "template": "sale"}]
    )
    a, b, c, *_ = sorted(mails(), key=lambda mail: mail.message["To"])
    web(a.image, *a.links, b.links[0], c.image)
    web(a.links[0])
    for _ in range(2):
        one_click = urlsplit(c.message["List-Unsubscribe"].strip(" <>")).path
        Client().post(one_click, {"List-Unsubscribe": "One-Click"})
    keys = {e.address[0]: str(e.idempotency_key) for e in Entry.objects.all()}
    receipts = [
        Receipt(event=ReceiptEvent.BOUNCED, key=keys["e"]),
        Receipt(event=ReceiptEvent.CLICKED, key=keys["d"], url=SALE),
        Receipt(event=ReceiptEvent.COMPLAINED, key=keys["d"]),
    ]
    receipts_arrived.send(Account, account=Account.objects.get(), receipts=receipts * 2)

    path = f"/broadcasts/{job['id']}/engagement"
    got = api.get(path, interval="day", expect=200)

    did = {"opened": 4, "clicked": 3, "complained": 1, "unsubscribed": 1}
    counts = {"sent": 5, "captured": 0, "bounced": 1, **did}
    assert {name: got[name] for name in counts} == counts
    assert got["links"] == [{"url": SALE, "clicked": 3}, {"url": HELP, "clicked": 1}]
    assert got["variants"] == [{"name": "one", **counts}]
    assert {name: sum(day[name] for day in got["timeline"]) for name in did} == did
    assert api.get("/engagement/templates", expect=200)["templates"] == [
        {"template": "sale", **counts}
    ]
    other_api.get(path, expect=404)
    assert other_api.get("/engagement/templates", expect=200)["templates"] == []
    page = admin_client.get(f"/admin/broadcasts/broadcast/{job['id']}/change/").text
    assert "4 (80.0%)" in page and '<rect class="tone-delivered"' in page and HELP in page

    api.delete("/recipients/a")
    finish_erasures()
    assert web(a.links[1]) == [(302, HELP)]
    after = api.get(path, expect=200)
    assert (after["clicked"], after["links"]) == (3, [{"url": SALE, "clicked": 2}])


def test_personal_links_are_counted_without_their_queries(
    web, api, make_recipient, broadcast, mails, monkeypatch
):
    monkeypatch.setattr("notify.engagement.counts.MAX_LINKS", 2)
    for name in "abc":
        make_recipient(name, email=f"{name}@example.com")
    locales = {"en": CONTENT | {"html": f'<a href="{HELP}?for={{{{ recipient.id }}}}">Help</a>'}}
    api.post("/templates", {"code": "own", "status": "active", "locales": locales}, expect=201)
    job = broadcast(channels=["email"], tracking=BOTH, template="own")

    web(*(mail.links[0] for mail in mails()))

    assert api.get(f"/broadcasts/{job['id']}/engagement", expect=200)["links"] == [
        {"url": HELP, "clicked": 3}
    ]


def test_a_workflows_mail_is_tracked_and_its_open_is_a_read(
    web, api, ada, broadcast, mails, make_workflow, advance
):
    for code in ("first", "second"):
        api.post("/templates", {"code": code, "status": "active", "locales": {"en": CONTENT}})
    make_workflow(
        {"name": "one", "send": {"template": "first", "channels": ["email"]}},
        {"delay": {"seconds": 3600}},
        {"if": "steps.one.read", "send": {"template": "second", "channels": ["email"]}},
    )
    job = broadcast(workflow="flow", content=None, channels=None, tracking=BOTH)
    advance()
    web(mails()[0].image)
    advance(3700)
    web(mails()[0].image)

    got = api.get(f"/broadcasts/{job['id']}/engagement", expect=200)
    assert (got["sent"], got["opened"]) == (2, 1)
    by_template = api.get("/engagement/templates", template="second", expect=200)["templates"]
    assert [(each["template"], each["opened"]) for each in by_template] == [("second", 1)]


def test_the_composer_keeps_what_a_draft_tracks(start_broadcast, compose):
    job = start_broadcast(draft=True, tracking={"clicks": False})

    compose(job).do("save", track_opens="on")

    assert Notification.objects.get().tracking == {"opens": True, "clicks": False}


def test_the_apps_page_turns_it_on(app, api, admin_client):
    path = f"/admin/core/app/{app.pk}/change/"
    form = admin_client.get(path).context["adminform"].form
    shown = {field.name: field.value() for field in form if field.value() is not None}

    assert admin_client.post(path, shown | {"tracked": ["clicks"]}).status_code == 302
    assert api.get("/app", expect=200)["tracking"] == {"opens": False, "clicks": True}


def test_the_web_server_answers_and_writes(stack, smtp_server):
    api = stack.new_app("tracked")
    account = {"code": "mail", "channel": "email", "provider": "smtp"}
    api.call("POST", "/accounts", account | {"config": smtp_server.config})
    to = {"email": "ada@example.com"}
    api.call("POST", "/notifications", {"to": to, "content": CONTENT, "tracking": BOTH})
    html = wait_for(lambda: smtp_server.received)[0].message.get_body(["html"]).get_content()

    link = re.search(r'http[^"]+/t/c/[\w-]+', html)[0]
    answer = requests.get(link, headers={"User-Agent": BROWSER}, allow_redirects=False, timeout=10)

    assert (answer.status_code, answer.headers["Location"]) == (302, SALE)
    wait_for(lambda: api.call("GET", "/outbox/entries")["items"][0]["clicked_at"])
