"""Today's Notify opens what release a5877aa stored, once as a database and once as a backup.

`scenario.py` tells how each row came to be. These tests use only commands and HTTP.
"""

import json
from base64 import b64encode
from contextlib import ExitStack
from datetime import UTC, datetime
from itertools import product

import pytest
import requests
from standardwebhooks import Webhook

from config.launcher.ports import free_port
from config.launcher.redis import Redis
from tests.fixtures.receivers import Answer, Receiver, SmtpServer
from tests.scratch import scratch_home
from tests.stack import Stack
from tests.upgrade.comparison import losses, lost_rows, read_tables
from tests.upgrade.installation import Installation, PushGateway
from tests.upgrade.released import FACTS, Released

IDS, LINKS = FACTS["ids"], FACTS["links"]
ONE_CLICK = {"List-Unsubscribe": "One-Click"}


@pytest.fixture(scope="module", params=["database", "backup"])
def upgraded(request, new_database):
    with ExitStack() as cleanup:
        home = cleanup.enter_context(scratch_home())
        smtp, http = cleanup.enter_context(SmtpServer()), cleanup.enter_context(Receiver())
        http.respond = lambda _: Answer(201, {"sid": "SM1", "status": "queued"})  # As Twilio does.
        gateway = PushGateway()
        gateway.server.start()
        cleanup.callback(gateway.server.stop, 0)
        redis = Redis(home, free_port(), "upgrade")
        cleanup.callback(redis.start().stop)

        released = Released(smtp=smtp.port, http=http.port, grpc=gateway.port)
        url = new_database()
        released.load_database(url)
        before = read_tables(url, FACTS["secret_key"])
        is_restore = request.param == "backup"
        key = "a-new-installation-has-a-key-of-its-own" * 2 if is_restore else FACTS["secret_key"]
        url = new_database() if is_restore else url
        stack = Stack(
            home,
            NOTIFY_DATABASE_URL=url,
            NOTIFY_REDIS_URL=redis.url,
            NOTIFY_SECRET_KEY=key,
            NOTIFY_PUBLIC_URL="http://notify.example.com",
        )
        cleanup.enter_context(stack)
        if is_restore:
            stack.command("restore", released.write_backup(home / "backup.zip"))
            stack.command("resume")
        else:
            stack.command("migrate")

        found = Installation(stack, smtp, http, gateway)
        found.lost_rows = lost_rows(before, read_tables(url, key))
        stack.start_web()
        found.changed_answers = [
            loss
            for credential, path, answer in released.answers()
            for loss in losses(answer, found.api(credential).call("GET", path), path)
        ]
        # Its window ran out in the downtime. One test needs it open, and closes it.
        stack.sql("UPDATE workflows_opendigest SET closes_at = now() + interval '1 hour'")
        for name in ("worker", "beat"):
            stack.start_role(name, name)
        yield found


def test_every_row_is_still_there(upgraded):
    assert upgraded.lost_rows == []


def test_the_api_answers_as_the_release_did(upgraded):
    assert upgraded.changed_answers == []


def test_an_old_app_keeps_its_plain_text(upgraded):
    assert upgraded.stack.sql("SELECT DISTINCT layout FROM core_app") == [(None,)]
    assert upgraded.api().call("GET", "/app")["layout"] is None
    upgraded.send({"email": "plain@example.com"}, title="No layout")
    assert upgraded.mail("No layout").message.get_content_type() == "text/plain"


def test_keys_keep_their_scopes_and_the_operator_logs_in(upgraded):
    message = {"to": "stays", "content": {"title": "Hello"}, "channels": ["in_app"]}
    assert upgraded.api("send only").post("/notifications", json=message).status_code == 202
    assert upgraded.api("send only").get("/accounts").status_code == 403
    assert upgraded.api("revoked").post("/notifications", json=message).status_code == 401

    upgraded.stack.home.save("credentials", FACTS["operator"])
    page = upgraded.stack.operator().get(f"{upgraded.stack.url}/admin/")
    assert (page.status_code, page.url) == (200, f"{upgraded.stack.url}/admin/")


def test_a_recipient_token_searches_and_marks_old_messages(upgraded):
    ada = upgraded.api("ada")
    (message,) = ada.call("GET", "/messages", params={"q": "发票"})["items"]
    unread = ada.call("GET", "/messages/unread-count")["count"]

    ada.call("POST", f"/messages/{message['id']}/read")

    assert (message["title"], message["seen"]) == ("Unread 发票", False)
    assert ada.call("GET", "/messages/unread-count") == {"count": unread - 1, "unseen": unread - 1}
    assert ada.call("POST", "/messages/seen-all") == {"updated": unread - 1}
    assert ada.call("GET", "/messages/unread-count") == {"count": unread - 1, "unseen": 0}


def test_a_repeated_request_is_still_recognised(upgraded):
    once = {"to": "stays", "content": {"title": "Once"}, "channels": ["in_app"]}
    again = upgraded.api().post("/notifications", json=once, headers={"Idempotency-Key": "once"})
    assert (again.status_code, again.json()["id"]) == (200, IDS["Once"])

    other = upgraded.api().post("/notifications", json=once | {"event_id": "order-1"})
    assert other.status_code == 409


def test_waiting_mail_goes_out_through_the_account_that_the_app_used(upgraded):
    mail = upgraded.mail("Waiting mail")

    assert (mail.sender, mail.recipients) == ("older@example.com", ["stays@example.com"])
    assert next(mail.message.iter_attachments()).get_content() == b"\x00\n\xff\\"
    assert upgraded.mail("Waiting for the newer").sender == "newer@example.com"
    assert upgraded.outcome(IDS["Waiting mail"])[0] == "sent"


def test_an_app_that_used_the_mailbox_chooses_between_its_real_accounts(upgraded):
    default, waiting = upgraded.api("default"), IDS["Waiting beside the mailbox"]
    assert upgraded.outcome(waiting, "default") == ("suppressed", "no_account")

    default.call("PATCH", "/accounts/newer", {"rank": 1})
    default.call("POST", f"/outbox/entries/{upgraded.entry(waiting, 'default')['id']}/retry")

    assert upgraded.mail("Waiting beside the mailbox").sender == "newer@example.com"


def test_old_mail_that_never_left_says_so(upgraded):
    assert upgraded.entry(IDS["In the mailbox"], "default")["reason"] == "captured"
    assert upgraded.entry(IDS["To a person"])["reason"] is None
    deleted = upgraded.api("default").call("GET", f"/notifications/{IDS['Deleted dead letter']}")
    assert deleted["status"] == "failed"


def test_retries_and_scheduled_sends_keep_their_times(upgraded):
    assert upgraded.mail("Failed once").recipients == ["greylisted@example.com"]
    assert upgraded.mail("In an hour").recipients == ["stays@example.com"]
    assert upgraded.entry(IDS["In ten days"])["status"] == "pending"
    assert upgraded.mails("In ten days") == upgraded.mails("Old news") == []


def test_a_waiting_text_goes_through_the_account_that_the_app_used(upgraded):
    form = upgraded.request("Waiting+text").form

    assert (form["From"], form["To"]) == ("+15005550006", "+14155550100")


def test_a_stored_grpc_gateway_is_still_called_without_tls(upgraded):
    (push,) = upgraded.wait_for(lambda: upgraded.gateway.received)

    assert b"Waiting push" in push


def test_waiting_webhooks_reach_their_own_receivers_and_a_new_one_must_name_its_own(upgraded):
    for account in ("zenith", "acme"):
        request = upgraded.request(f"For {account}")
        assert request.path == f"/{account}"
        Webhook(FACTS["webhook_secret"]).verify(request.body, dict(request.headers))

    unnamed = upgraded.send("ada", "webhook", app="partners")
    assert upgraded.outcome(unnamed, "partners") == ("suppressed", "no_account")


def test_stored_urls_are_called_whole_and_no_longer_read_back(upgraded):
    assert upgraded.request("Waiting webhook").path == "/unsigned/path-token"
    event = upgraded.request(f'"notification_id":"{IDS["Read"]}"')
    assert (event.path, event.query) == ("/crm", {"token": "query-token"})
    assert event.headers["Authorization"] == f"Basic {b64encode(b'crm:crm-password').decode()}"

    for path in ("/accounts", "/subscriptions", "/audit?page_size=100"):
        shown = json.dumps(upgraded.api().call("GET", path))
        assert [s for s in ("path-token", "query-token", "crm-password") if s in shown] == []


def test_an_open_circuit_closes_once_its_receiver_answers(upgraded):
    assert upgraded.outcome(IDS["Behind a circuit"], "outage")[0] == "sent"
    assert upgraded.request("Behind a circuit").path == "/outage"
    upgraded.wait_for(
        lambda: upgraded.api("outage").get("/accounts/outage").json()["health"]["state"] == "ok"
    )


def test_the_open_digest_goes_on_gathering_also_after_an_edit(upgraded):
    shop = upgraded.api()
    trigger = {"to": "ada", "workflow": "comments"}
    shop.call("POST", "/notifications", trigger | {"data": {"by": "Cy"}})
    steps = shop.call("GET", "/workflows/comments")["steps"]
    shop.call("PATCH", "/workflows/comments", {"steps": [{"delay": {"seconds": 0}}, *steps]})
    shop.call("POST", "/notifications", trigger | {"data": {"by": "Di"}})
    upgraded.wait_for(
        lambda: len(shop.call("GET", "/workflow-runs?status=gathering")["items"]) == 4
    )

    upgraded.stack.sql("UPDATE workflows_opendigest SET closes_at = now()")

    assert upgraded.mail("Comments by Bob, Li, Cy, Di").recipients == ["ada@example.com"]


def test_the_paused_broadcast_waits_and_then_reaches_each_reader_once(upgraded):
    shop, job = upgraded.api(), f"/broadcasts/{IDS['Paused news']}"
    upgraded.mail("Waiting mail")
    assert shop.call("GET", job)["status"] == "paused"
    assert upgraded.mails("Paused news") == []

    shop.call("POST", f"{job}/resume")

    upgraded.wait_for(lambda: shop.call("GET", job)["progress"] == 1)
    reached = sorted(mail.recipients[0] for mail in upgraded.mails("Paused news"))
    assert reached == [f"reader{number}@example.com" for number in range(6)]


def test_rules_and_published_templates_render_old_and_new_events(upgraded):
    event = {"id": "e2", "type": "order.shipped", "source": "billing"}
    upgraded.api().call("POST", "/events", {**event, "data": {"user": "ada", "order": 18}})

    for subject, name in [("订单 17 已发货", "李雷"), ("Order 18 shipped", "Ada")]:
        html = upgraded.mail(subject).message.get_body(["html"]).get_content()
        assert f"<h1>The shop</h1><p>{name}</p>" in html


@pytest.mark.parametrize(
    ("to", "channel", "reason"),
    [
        ("bob", "email", "preference"),
        ({"email": "complained@example.com"}, "email", "suppression_list"),
        ({"email": "erased@example.com"}, "email", "suppression_list"),
        ({"phone": "+14155550199"}, "sms", "suppression_list"),
    ],
    ids=["opt-out", "complaint", "erased", "stop"],
)
def test_those_who_were_left_alone_still_are(upgraded, to, channel, reason):
    assert upgraded.outcome(upgraded.send(to, channel, type="offer")) == ("suppressed", reason)


def test_stored_opt_outs_cover_broadcasts_and_stick_to_the_address(upgraded):
    for to, kind in product(("quiet", {"email": "quiet@example.com"}), ("general", "broadcast")):
        assert upgraded.outcome(upgraded.send(to, type=kind)) == ("suppressed", "preference")

    shop = upgraded.api()
    shop.call("PUT", "/recipients/left-again", {"email": "left@example.com"})
    again = shop.call("POST", "/topics/news/subscribers", {"recipients": ["left", "left-again"]})
    assert again["left"] == ["left", "left-again"]
    (consent,) = shop.call("GET", "/recipients/left/consents")["items"]
    assert (consent["code"], consent["granted"], consent["source"]) == ("news", False, "unknown")


def test_an_address_that_was_stored_twice_gets_one_copy(upgraded):
    assert upgraded.outcome(upgraded.send("doubled", title="One copy")) == ("sent", None)


def test_a_bounced_dead_letter_can_be_retried_once_its_suppression_is_lifted(upgraded):
    shop, retry = upgraded.api(), f"/outbox/entries/{upgraded.entry(IDS['Bounced'])['id']}/retry"
    (bounce,) = shop.call("GET", "/suppressions?address=bounced@example.com")["items"]
    assert (bounce["reason"], bounce["expires_at"]) == ("bounce", None)
    assert shop.post(retry).status_code == 409

    shop.call("DELETE", f"/suppressions/{bounce['id']}")
    shop.call("POST", retry)

    assert upgraded.mail("Bounced").recipients == ["bounced@example.com"]


@pytest.mark.parametrize(
    ("address", "to", "reason"),
    [
        ("leaves@example.com", "leaves", "preference"),
        ("guest@example.com", {"email": "guest@example.com"}, "suppression_list"),
    ],
    ids=["person", "bare address"],
)
def test_an_old_unsubscribe_link_works(upgraded, address, to, reason):
    link = upgraded.stack.url + LINKS[f"unsubscribe {address}"]
    assert requests.get(link).status_code == 200

    requests.post(link, ONE_CLICK).raise_for_status()

    assert upgraded.outcome(upgraded.send(to, type="offer")) == ("suppressed", reason)


def test_an_old_hook_url_takes_the_receipt_of_an_old_message(upgraded):
    notification, now = IDS["Awaits its receipt"], datetime.now(UTC)
    key = upgraded.entry(notification, "partners")["idempotency_key"]
    body = json.dumps({"type": "message.delivered", "data": {"idempotency_key": key}})
    headers = {
        "webhook-id": "receipt",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(FACTS["webhook_secret"]).sign("receipt", now, body),
    }

    hook = upgraded.stack.url + LINKS["hook of zenith"]
    requests.post(hook, body, headers=headers).raise_for_status()

    assert upgraded.entry(notification, "partners")["status"] == "delivered"


def test_beat_can_run_every_task_that_it_has_a_row_for(upgraded):
    """A task's name is its module's path, so a stored row breaks when the module moves."""
    schedule = "SELECT task FROM django_celery_beat_periodictask WHERE enabled"
    # A task that 1.0.0 lacked shows that beat has written its schedule.
    upgraded.wait_for(lambda: upgraded.stack.sql(f"{schedule} AND task ~ 'erase_sensitive'"))
    script = "from config.celery import app; app.loader.import_default_modules(); print(*app.tasks)"
    known = upgraded.stack.command("shell", "--no-imports", "-c", script).stdout.split()

    stored = upgraded.stack.sql(schedule)

    assert stored
    assert [task for (task,) in stored if task not in known] == []
