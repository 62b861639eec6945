"""Each webhook address has a secret of its own."""

from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.models.functions import Now

from core import encryption
from core.models import Address, AuditRecord
from tests.fixtures.receivers import Answer
from tests.notify.webhooks.customers import ACCOUNT_SECRET, OWN_SECRET, verifies

ROTATE = "/recipients/acme/webhooks/rotate"


@pytest.fixture
def signers(post, deliver, receiver):
    """Which of these secrets verify the next webhook."""

    def check(*secrets):
        post()
        deliver()
        return [verifies(secret, receiver.received[-1]) for secret in secrets]

    return check


def test_one_customer_cannot_sign_for_another(give_url, signers):
    acme, globex = give_url("acme")["secret"], give_url("globex")["secret"]

    assert signers(acme, ACCOUNT_SECRET, globex) == [True, True, False]


def test_a_secret_stays_when_its_address_is_repeated(give_url, post):
    first = give_url()

    post({"id": "acme", "addresses": [{"channel": "webhook", "address": first["address"]}]})

    assert give_url() == give_url(**first) == first
    assert Address.objects.get().old_secret is None


def test_a_given_secret_is_used_and_overlaps_the_one_before(give_url, signers):
    made = give_url()["secret"]

    assert give_url(secret=OWN_SECRET)["secret"] == OWN_SECRET
    assert signers(OWN_SECRET, made) == [True, True]


def test_a_send_may_bring_the_address_and_its_secret(account, post, deliver, receiver):
    address = {"channel": "webhook", "address": receiver.url, "secret": OWN_SECRET}
    post({"id": "new", "addresses": [address]})
    deliver()

    assert verifies(OWN_SECRET, receiver.received[0])


@pytest.mark.parametrize(
    ("channel", "secret", "problem"),
    [
        ("webhook", "whsec_c2hvcnQ=", "16 to 64 bytes"),
        ("webhook", "a password of some length", "whsec_"),
        ("chat", OWN_SECRET, "Only a webhook"),
    ],
)
def test_a_bad_secret_is_refused_and_not_echoed(api, channel, secret, problem):
    address = {"channel": channel, "address": "https://example.com", "secret": secret}

    refusal = str(api.put("/recipients/acme", {"addresses": [address]}, expect=400))

    assert problem in refusal
    assert secret not in refusal


def test_only_a_manage_key_sees_it(api, api_for, app, give_url, post, deliver, receiver):
    url = give_url(secret=OWN_SECRET)["address"]
    receiver.script(Answer(400, f"Expected {OWN_SECRET}"))
    entry = post()
    deliver()
    new = api.post(ROTATE, {"address": url}, expect=200)["secret"]
    reader = api_for(app, ["read", "send"])

    paths = ["", "/acme", "/acme/webhooks"]
    seen = [reader.get(f"/recipients{path}", expect=200) for path in paths]
    seen.append(reader.get("/recipients/acme/export").getvalue())
    seen.append(reader.put("/recipients/acme", {"name": "Acme"}, expect=200))
    seen.append(reader.get(f"/outbox/entries/{entry.pk}", expect=200))
    seen.append(list(AuditRecord.objects.values()))
    with connection.cursor() as cursor:
        cursor.execute("SELECT * FROM core_address")
        seen.append(cursor.fetchall())

    assert "Expected [secret]" in str(seen)
    assert "whsec_" not in str(seen)
    assert api.get("/recipients/acme", expect=200)["addresses"][0]["secret"] == new


def test_a_rotation_overlaps_until_its_grace_ends(api, give_url, signers):
    old = give_url()
    new = api.post(ROTATE, {"address": old["address"]}, expect=200)["secret"]

    assert signers(new, old["secret"]) == [True, True]
    assert "works until" in str(api.post(ROTATE, {"address": old["address"]}).json())
    Address.objects.update(old_secret_expires_at=Now())
    assert signers(new, old["secret"]) == [True, False]

    last = api.post(ROTATE, {"address": old["address"], "grace_seconds": 0}, expect=200)["secret"]
    assert signers(last, new) == [True, False]
    api.post(ROTATE, {"address": "https://example.com/other"}, expect=404)


def test_an_accounts_rotation_overlaps_too(api, give_url, signers):
    give_url()
    new = api.post("/accounts/webhook/rotate", {}, expect=200)["secret"]

    assert signers(new, ACCOUNT_SECRET) == [True, True]
    assert "whsec_" not in str(api.get("/accounts/webhook", expect=200))
    assert "works until" in str(api.post("/accounts/webhook/rotate", {}).json())
    ended = {"config": {"old_secret_expires_at": "2020-01-01T00:00:00Z"}}
    api.patch("/accounts/webhook", ended, expect=200)
    assert signers(new, ACCOUNT_SECRET) == [True, False]

    last = api.post("/accounts/webhook/rotate", {"grace_seconds": 0}, expect=200)["secret"]
    assert signers(last, new) == [True, False]


def test_the_console_rotates_an_accounts_secret(app, account, make_operator):
    page = f"/admin/channels/account/{account.pk}"
    manager = make_operator(app, "manager")
    assert manager.get(f"{page}/change/").status_code == 200
    form = {"action": "rotate_secrets", "_selected_action": account.pk}

    assert "cannot be undone" in manager.post("/admin/channels/account/", form).text
    account.refresh_from_db()
    assert account.config["secret"] == ACCOUNT_SECRET

    shown = manager.post("/admin/channels/account/", form | {"confirmed": "yes"}, follow=True)

    account.refresh_from_db()
    assert account.config["old_secret"] == ACCOUNT_SECRET
    assert account.config["secret"] in shown.text


def test_the_console_shows_and_rotates_it_for_a_manager_alone(app, give_url, make_operator):
    secret, url = give_url()["secret"], Address.objects.get()
    person = f"/admin/core/recipient/{url.recipient_id}"
    page, form = f"{person}/webhooks/", {"verb": "rotate", "url": url.pk}
    editor, manager = make_operator(app, "editor"), make_operator(app, "manager")

    assert page in editor.get(f"{person}/change/").text
    assert url.address in editor.get(page).text
    assert secret not in editor.get(page).text
    assert editor.post(page, form).status_code == 403
    assert secret in manager.get(page).text
    assert "Make a new secret?" in manager.post(page, form).text
    manager.post(page, form | {"confirmed": "yes"})
    assert Address.objects.get().old_secret == secret


def test_an_edit_in_the_console_keeps_the_secret(app, give_url, make_operator):
    secret, url = give_url()["secret"], Address.objects.get()
    row = {"id": url.pk, "channel": "webhook", "address": url.address, "account": "webhook"}
    form = {"active": "on", "addresses-TOTAL_FORMS": 1, "addresses-INITIAL_FORMS": 1}
    form |= {f"addresses-0-{name}": value for name, value in row.items()}

    make_operator(app, "editor").post(f"/admin/core/recipient/{url.recipient_id}/change/", form)

    assert Address.objects.values_list("account", "secret").get() == ("webhook", secret)


def test_reseal_covers_every_address(give_url, settings, monkeypatch):
    secrets = [give_url(name)["secret"] for name in "abc"]
    monkeypatch.setattr(encryption, "RESEAL_BATCH", 2)
    settings.SECRET_KEY_FALLBACKS, settings.SECRET_KEY = [settings.SECRET_KEY], "n" * 50

    call_command("reseal")

    settings.SECRET_KEY_FALLBACKS = []
    assert [url.secret for url in Address.objects.order_by("pk")] == secrets


def test_the_upgrade_gives_each_stored_url_its_own(app, make_recipient):
    person = make_recipient()
    for channel, address in (
        ("webhook", "https://a.test"),
        ("webhook", "https://b.test"),
        ("chat", "U1"),
    ):
        Address.objects.create(app=app, recipient=person, channel=channel, address=address)

    migration = import_module("core.migrations.0013_give_webhooks_secrets")
    migration.give_secrets(apps, connection.schema_editor())

    first, second, chat = (each.secret for each in Address.objects.order_by("pk"))
    assert first.startswith("whsec_")
    assert second not in (first, None)
    assert chat is None
