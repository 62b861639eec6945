import json
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db.models import F

from core.models import Recipient
from notify.preferences.models import Consent
from notify.signups import limits, puzzles
from notify.signups.models import Signup, SignupAttempt
from notify.signups.tasks import forget_expired_signups
from tests.fixtures.stocked import every_row

ADA = "ada@example.com"


def subscribers(api):
    return [each["id"] for each in api.get("/topics/news/subscribers", expect=200)["items"]]


def test_only_the_button_subscribes_and_the_consent_says_from_where(api, ask, visitor, mails):
    link = ask(
        name="Buy pills", attributes={"city": "Oslo"}, ip="192.0.2.1", page="https://a.example/"
    )
    assert "pills" not in mails()[0].as_string()
    before = every_row()
    assert "Confirm subscription" in visitor.get(link).text
    assert every_row() == before
    assert not Recipient.objects.exists()

    assert "You are subscribed" in visitor.post(link, REMOTE_ADDR="192.0.2.2").text

    person = api.get(f"/recipients/{ADA}", expect=200)
    assert (person["attributes"], person["topics"]) == ({"city": "Oslo"}, ["news"])
    (consent,) = api.get(f"/recipients/{ADA}/consents", expect=200)["items"]
    assert (consent["source"], consent["granted"]) == ("signup", True)
    assert consent["evidence"].pop("requested_at")
    assert consent["evidence"] == {
        "email": ADA,
        "requested_ip": "192.0.2.1",
        "page": "https://a.example/",
        "confirmed_ip": "192.0.2.2",
    }


def test_a_visitor_changes_no_profile(api, ada, ask, visitor):
    visitor.post(ask("ADA@example.com", name="Eve", attributes={"admin": True}))
    api.put("/recipients/bob@example.com", {"email": "moved@example.com"}, expect=200)
    visitor.post(ask("bob@example.com"))

    person = api.get("/recipients/ada", expect=200)
    assert (person["name"], person["attributes"], person["topics"]) == ("Ada", {}, ["news"])
    bob = api.get("/recipients/bob@example.com", expect=200)
    assert (bob["email"], bob["topics"]) == ("moved@example.com", [])
    assert len(subscribers(api)) == 2


def test_a_request_expires(ask, visitor):
    link = ask()
    Signup.objects.update(created_at=F("created_at") - timedelta(days=3))
    SignupAttempt.objects.update(at=F("at") - timedelta(days=3))
    assert visitor.post(link).status_code == 404
    forget_expired_signups()
    assert not (
        Signup.objects.exists() or SignupAttempt.objects.exists() or Recipient.objects.exists()
    )


def test_a_used_link_brings_nobody_back(api, ask, visitor):
    first, second = ask(), ask()
    visitor.post(second)
    api.put("/preferences", {"topics": {"news": False}}, headers={"X-Recipient": ADA}, expect=200)
    for link in (first, second):
        assert "already confirmed" in visitor.post(link).text
    assert subscribers(api) == []


@pytest.mark.parametrize("way", ["topic", "stop all", "all email", "suppression", "bare address"])
def test_confirming_is_a_fresh_yes_to_that_topic_alone(
    way, api, ask, visitor, mails, open_page, fan_out
):
    who = ADA if way == "bare address" else "ada"
    if who == "ada":
        api.put("/recipients/ada", {"email": ADA, "topics": ["news"]}, expect=200)
    if way == "stop all":
        open_page("ada", type="general").press("stop_all")
    elif way == "all email":
        change = {"types": {"*": {"channels": ["in_app"]}}}
        api.put("/preferences", change, headers={"X-Recipient": "ada"}, expect=200)
    elif way == "suppression":
        api.post(
            "/suppressions",
            {"channel": "email", "address": ADA, "reason": "unsubscribe"},
            expect=201,
        )
    else:
        open_page(who, type="general", topics=["news"] if way == "topic" else []).one_click()

    visitor.post(ask())

    api.post("/topics/offers/subscribers", {"recipients": [who]}, expect=200)
    for topic in ("news", "offers"):
        body = {"audience": {"scope": "topic", "topic": topic}, "content": {"title": topic}}
        fan_out(api.post("/broadcasts", body | {"channels": ["email"]}).json())
    expected = ["news", "offers"] if way == "topic" else ["news"]
    assert sorted(mail["Subject"] for mail in mails()[1:]) == expected


@pytest.mark.parametrize("reason", ["bounce", "complaint", "manual"])
def test_a_suppressed_address_gets_the_same_answer_and_no_mail(
    reason, api, news, solved, visitor, mails
):
    api.post("/suppressions", {"channel": "email", "address": ADA, "reason": reason}, expect=201)
    pages = [
        visitor.post(news["signup_url"], solved() | {"email": to}) for to in (ADA, "b@example.com")
    ]
    assert pages[0].text == pages[1].text
    assert [mail["To"] for mail in mails()] == ["b@example.com"]


def test_the_mail_is_in_the_apps_language_and_passes_its_link_hosts(api, ask, mails):
    api.patch(
        "/app",
        {"locale": "de", "link_hosts": ["shop.example"], "brand": {"name": "Laden"}},
        expect=200,
    )
    assert ask()
    assert mails()[0]["Subject"] == "Anmeldung bestätigen: Weekly"
    assert "von Laden" in mails()[0].get_body("html").get_content()


def test_the_page_mails_only_for_a_fresh_unused_proof(news, solved, visitor, mails, monkeypatch):
    def post(fields):
        return visitor.post(news["signup_url"], {"email": ADA} | fields)

    assert "data-goes-on" in post({}).text
    assert "Check your inbox" in post(solved() | {"website": "x"}).text
    assert post(solved() | {"answer": ""}).status_code == 400
    assert post(solved() | {"email": "nobody"}).status_code == 400
    good = solved()
    assert post(good | {"puzzle": good["puzzle"][:-32] + "0" * 32}).status_code == 400
    for name, value in (("LIFETIME_SECONDS", 0), ("ZERO_BITS", 60)):
        with monkeypatch.context() as patch:
            patch.setattr(puzzles, name, value)
            assert post(good).status_code == 400
    assert mails() == []
    assert [post(good).status_code, post(good).status_code] == [200, 400]
    assert len(mails()) == 1


def test_one_mailbox_gets_three_mails_a_day_however_it_is_spelt(api, news, mails):
    for local in ("ada", "ADA", "ada+1", "a.da", "ada+2"):
        api.post("/topics/news/signups", {"email": f"{local}@example.com"}, expect=202)
    assert len(mails()) == 3


def test_limits_by_network_and_app(api, news, solved, visitor, configure, monkeypatch):
    configure(trusted_proxies=[ip_network("127.0.0.1")])
    monkeypatch.setattr(limits, "MAX_FROM_NETWORK_AN_HOUR", 2)
    monkeypatch.setattr(limits, "MAX_FOR_APP_AN_HOUR", 3)
    answers = [
        visitor.post(news["signup_url"], solved() | {"email": ADA}, HTTP_X_FORWARDED_FOR=ip)
        for ip in ("192.0.2.1", "192.0.2.2", "192.0.2.3", "2001:db8::1", "198.51.100.1")
    ]
    assert [each.status_code for each in answers] == [200, 200, 429, 200, 429]
    assert 3500 < int(answers[2]["Retry-After"]) <= 3600
    api.post("/topics/news/signups", {"email": ADA}, expect=202)


def test_a_topic_without_signup_has_no_page(api, news, visitor):
    api.patch("/topics/news", {"signup": False}, expect=200)
    assert visitor.get(news["signup_url"]).status_code == 404
    api.post("/topics/news/signups", {"email": ADA}, expect=409)
    api.patch("/topics/news", {"signup": True, "kind": "watchers"}, expect=400)


def test_export_and_erasure_include_requests_and_evidence(api, ada, ask, visitor):
    visitor.post(ask(ip="192.0.2.1"))
    link = ask(name="Countess")
    exported = json.loads(b"".join(api.get("/recipients/ada/export").streaming_content))
    assert [each["name"] for each in exported["pending_signups"]] == ["Countess"]
    assert exported["consents"][0]["evidence"]["requested_ip"] == "192.0.2.1"

    api.delete("/recipients/ada", expect=204)

    assert not Signup.objects.exists()
    assert not Consent.objects.filter(evidence__isnull=False).exists()
    assert visitor.post(link).status_code == 404


def test_a_stranger_is_erased_on_demand(api, ask, visitor):
    link = ask("Visitor@example.com", name="Grace", ip="192.0.2.1")
    ask("other@example.com")

    api.post("/signups/erase", {"email": "visitor@example.com"}, expect=204)

    assert [each.email for each in Signup.objects.all()] == ["other@example.com"]
    assert visitor.post(link).status_code == 404
    assert api.get("/recipients", expect=200)["items"] == []
    for path in ("/outbox/entries", "/notifications", "/audit"):
        assert "visitor@" not in json.dumps(api.get(path, expect=200)).lower()
    assert "other@" in json.dumps(api.get("/outbox/entries", expect=200))


def test_the_topics_page_erases_a_stranger_after_asking(app, ask, admin_client):
    ask()
    path = "/admin/core/recipient/erase-visitor/"
    topic = Signup.objects.get().topic_id
    assert path in admin_client.get(f"/admin/preferences/topic/{topic}/change/").text
    form = {"app": app.pk, "address": "ada@example.com"}

    assert "Erase the sign-ups of ada@example.com?" in admin_client.post(path, form).text
    assert admin_client.post(path, form | {"address": "ada", "confirmed": "yes"}).status_code == 302
    assert Signup.objects.exists()
    admin_client.post(path, form | {"confirmed": "yes"})
    assert not Signup.objects.exists()


def test_erasing_a_recipients_sign_ups_leaves_the_recipient(api, ada, ask):
    ask()
    before = api.get("/recipients", expect=200)

    api.post("/signups/erase", {"email": "ada@example.com"}, expect=204)

    assert not Signup.objects.exists()
    assert api.get("/recipients", expect=200) == before


@pytest.mark.parametrize(
    ("locale", "label", "sentence"),
    [
        ("en", "Confirm your subscription", "that you want Weekly."),
        ("de", "Anmeldung bestätigen", "um Weekly zu abonnieren."),
    ],
)
def test_the_button_says_what_it_does_and_the_apps_code_is_no_name(
    api, app, ask, mails, visitor, locale, label, sentence
):
    type(app).objects.update(name="")
    api.patch("/app", {"locale": locale}, expect=200)
    link = ask()
    html = mails()[0].get_body("html").get_content()
    assert f">{label}</a>" in html and html.count('class="n-button"') == 1
    assert sentence in html
    assert '<p class="sender"></p>' in visitor.get(link).text
