"""What a recipient reads in another language, and in an app's own words."""

import asyncio
import re
from html import unescape

import pytest
from django.test import Client

from core.languages.catalogue import LANGUAGES, built_in
from core.languages.confirmation import WORDS
from notify.engagement.endpoint import Endpoint
from notify.manifests.apply import apply
from notify.manifests.export import export
from notify.preferences.unsubscribe import unsubscribe_url
from notify.signups.pages import SignupPage
from outbox.tracking.links import CLICK_PATH

ADA = "ada@example.com"
OWN = {"de": {"subscribe": "Mitmachen"}}


def browser_in(language, **options):
    return Client(enforce_csrf_checks=True, headers={"Accept-Language": language}, **options)


def text_of(page):
    return unescape(re.sub(r"<[^>]+>", "", page.text))


@pytest.fixture
def leaving(app, make_recipient, make_notification):
    bob = make_recipient("bob", email="bob@example.com", locale="ko")
    return unsubscribe_url(app, make_notification(), bob.pk, bob.email)


@pytest.mark.parametrize("language", LANGUAGES[1:])
def test_from_signing_up_to_leaving(language, app, news, solved, mails, broadcast, leaving):
    visitor, said = browser_in(f"{language}-BR, en;q=0.5"), built_in(language)

    def check(page, *keys):
        text, direction = text_of(page), "rtl" if language == "ar" else "ltr"
        assert re.search(f'<html lang="{language}(-Hans)?" dir="{direction}">', page.text)
        assert page["Content-Language"][:2] == language and "Accept-Language" in page["Vary"]
        assert [key for key in keys if said[key] not in text] == []
        sentences = (each for each in built_in("en").values() if each.count(" ") > 1)
        assert [each for each in sentences if each in text] == []

    url = news["signup_url"]
    check(visitor.get(url), "subscribe", "signup_hint")
    check(visitor.post(url, {"email": "ada"}), "bad_email")
    check(visitor.post(url, {"email": ADA} | solved()), "check_inbox")
    (mail,) = mails()
    assert mail["Subject"] == f"{WORDS[language].title}: Weekly"
    link = re.search(r"/confirm/[\w-]+", mail.get_body("plain").get_content())[0]
    check(visitor.get(link), "confirm")
    check(visitor.post(link), "subscribed")
    broadcast({"scope": "topic", "topic": "news"}, archive=True, channels=["email"])
    check(visitor.get(f"/archive/{app.code}/news"), "feed", "subscribe")
    check(visitor.get(leaving), "preferences", "unsubscribe", "stop_all")
    check(visitor.post(leaving, {"action": "stop_all"}), "saved", "stopped")
    check(visitor.get("/unsubscribe/x"), "error_link", "error_unsubscribe_link_hint")
    check(visitor.get("/confirm/x"), "error_link", "error_signup_link_hint")
    check(visitor.get("/archive/no/such"), "error_not_found", "error_not_found_hint")
    check(visitor.post("/archive/no/such"), "error_forbidden", "error_forbidden_hint")


def test_a_fault_is_told_in_the_browsers_language(db, monkeypatch):
    monkeypatch.setattr(SignupPage, "get", lambda *args, **kwargs: 1 / 0)
    page = browser_in("fr", raise_request_exception=False).get("/signup/shop/news")
    assert page.status_code == 500 and "Une erreur s’est produite" in page.text


def test_the_recipients_language_comes_before_the_apps(api, news, leaving, solved, mails):
    api.patch("/app", {"locale": "es"}, expect=200)
    finn = browser_in("fi")
    assert "수신 거부" in finn.get(leaving).text
    assert "Suscribirse" in finn.get(news["signup_url"]).text
    finn.post(news["signup_url"], {"email": ADA} | solved())
    api.post("/topics/news/signups", {"email": "eve@example.com", "locale": "nl-BE"}, expect=202)
    subjects = {mail["Subject"] for mail in mails()}
    assert subjects == {"Confirma tu suscripción: Weekly", "Bevestig je aanmelding: Weekly"}


@pytest.mark.parametrize("language", ["de", "ar"])
def test_the_console_stays_english(admin_client, language):
    for path in ("/admin/", "/admin/core/app/add/", "/admin/no/such/"):
        page = admin_client.get(path, headers={"Accept-Language": language})
        assert page["Content-Language"] == "en" and "Log out" in page.text
    assert "Password" in browser_in(language).get("/admin/login/", follow=True).text


def test_an_apps_words_stay_text_and_its_own(api, other_api, news, ask, mails, leaving):
    words = {
        "subscribe": "<i>Mitmachen</i>",
        "ask_subject": "Nie mehr <{subject}>?",
        "mail_title": "Fast geschafft",
        "mail_ask_without_sender": "<i>{topic}</i> wartet.",
    }
    assert api.patch("/app", {"strings": {"DE": words}}, expect=200)["strings"] == {"de": words}
    other = other_api.post("/topics", {"code": "news", "signup": True}, expect=201)
    german = browser_in("de-AT")

    page = german.get(news["signup_url"]).text
    assert "&lt;i&gt;Mitmachen&lt;/i&gt;" in page and "E-Mail-Adresse" in page
    assert "Nie mehr &lt;<b>Allgemein</b>&gt;?" in german.get(leaving).text
    assert "Mitmachen" not in browser_in("fr").get(news["signup_url"]).text
    assert "Abonnieren" in german.get(other["signup_url"]).text
    ask(locale="de")
    assert mails()[0]["Subject"] == "Fast geschafft: Weekly"
    assert "&lt;i&gt;Weekly&lt;/i&gt; wartet." in mails()[0].get_body("html").get_content()

    api.patch("/app", {"strings": {}}, expect=200)
    assert "Abonnieren" in german.get(news["signup_url"]).text


def test_bad_strings_are_refused_with_their_cause(api):
    long = {key: "x" * 1000 for key in built_in("en") if not key.startswith("error_")}
    for strings, cause in (
        ({"de": {"subscrib": "x"}}, "Did you mean 'subscribe'?"),
        ({"de": {"ask_confirm": "{mail}"}}, "placeholders: {email}."),
        ({"de": {"ask_confirm": "{email.__class__}"}}, "placeholders: {email}."),
        ({"de": {"save": " "}}, "one line of text"),
        ({"de": {"save": "a\0"}}, ""),
        ({"de": {"mail_title": "a\nb"}}, "one line of text"),
        ({"de": {"mail_title": "a" * 101}}, "at most 100"),
        ({"de": {"save": "a" * 1001}}, "at most 1000"),
        ({"de": {"error_link": "x"}}, "belongs to no app"),
        ({"German": {"save": "x"}}, "language tag"),
        ({"de": long, "fr": long}, "64 KiB"),
    ):
        assert cause in api.patch("/app", {"strings": strings}, expect=400)["message"]
    assert api.get("/app", expect=200)["strings"] == {}


def test_the_console_and_a_manifest_set_them(app, other_app, news, make_operator):
    manager, path = make_operator(app, "manager"), f"/admin/core/app/{app.pk}/change/"
    form = manager.get(path).context["adminform"].form
    data = {field.name: field.value() for field in form if field.value() is not None}

    refused = manager.post(path, data | {"strings": '{"de": {"subscrib": "x"}}'})
    assert "Did you mean" in refused.context["adminform"].form.errors["strings"][0]
    saved = manager.post(path, data | {"strings": '{"DE": {"subscribe": "Mitmachen"}}'})
    assert saved.status_code == 302
    assert "Mitmachen" in make_operator(app, "viewer").get(path).text
    app.refresh_from_db()
    apply(other_app, {"app": export(app)["app"]}, {})
    other_app.refresh_from_db()
    assert app.strings == other_app.strings == OWN

    manager.post(path, data)
    app.refresh_from_db()
    assert app.strings == {}


def test_the_first_tabs_are_translated_until_the_app_renames_them(api, ada, as_recipient):
    def titles():
        tabs = as_recipient("ada").get("/messages/tabs", locale="fr-CA", expect=200)
        return [each["title"] for each in tabs["sections"]]

    assert titles() == ["Système", "Activité"]
    api.patch("/app", {"sections": [{"code": "system", "titles": {"en": "Orders"}}]}, expect=200)
    assert titles() == ["Orders"]


def test_a_broken_tracked_link_answers_in_the_browsers_language(db):
    sent, headers = [], [(b"accept-language", b"es-MX")]

    async def send(message):
        sent.append(message)

    asyncio.run(Endpoint()({"method": "GET", "path": f"{CLICK_PATH}x", "headers": headers}, send))
    assert sent[0]["status"] == 404 and "no es válido" in sent[1]["body"].decode()
