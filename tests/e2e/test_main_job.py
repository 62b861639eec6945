"""One HTTP call to a real `notify up` reaches an inbox, an SMTP server and a webhook receiver."""

import base64
import http.client
import re
import subprocess
import sys

import pytest
import requests
from standardwebhooks import Webhook

from tests.fixtures.receivers import Answer
from tests.stack import wait_for

SECRET = "whsec_" + base64.b64encode(b"a secret of the receiver").decode()
ADA = {"id": "org/7%", "name": "Ada", "email": "ada@example.com"}
CONTENT = {"title": "Order 17 is on its way", "body": "It arrives on Friday."}


@pytest.fixture(scope="module")
def shop(stack):
    api = stack.new_app("main-job")
    for code, provider, config in [
        ("email", "smtp", {"host": "127.0.0.1", "from": "shop@example.com"}),
        ("webhook", "webhook", {"url": "http://127.0.0.1/", "secret": SECRET}),
    ]:
        account = {"code": code, "channel": code, "provider": provider, "config": config}
        api.call("POST", "/accounts", account)
    return api


def send(api, *channels):
    return api.call("POST", "/notifications", {"to": ADA, "content": CONTENT, "channels": channels})


def sent_entry(api, entry):
    def read():
        found = api.call("GET", f"/outbox/entries/{entry['id']}")
        return found["status"] == "sent" and found

    return wait_for(read)


def test_one_call_reaches_the_inbox_a_mail_server_and_a_webhook(shop, smtp_server, receiver):
    shop.call("PATCH", "/accounts/email", {"config": smtp_server.config})
    shop.call("PATCH", "/accounts/webhook", {"config": {"url": receiver.url}})

    notification = send(shop, "in_app", "email", "webhook")

    token = shop.call("POST", "/recipients/org%2F7%25/token", {})["token"]
    inbox = shop.call("GET", "/messages", headers={"Authorization": f"Bearer {token}"})["items"]
    assert (inbox[0]["notification_id"], inbox[0]["title"]) == (
        notification["id"],
        CONTENT["title"],
    )
    (mail,) = smtp_server.wait_for(1, timeout=60)
    assert (mail.recipients, mail.message["Subject"]) == ([ADA["email"]], CONTENT["title"])
    (call,) = receiver.wait_for(1, timeout=60)
    data = Webhook(SECRET).verify(call.body, dict(call.headers))["data"]
    assert (data["recipient"], data["content"]["body"]) == (ADA["id"], CONTENT["body"])
    assert [len(sent_entry(shop, entry)["attempts"]) for entry in notification["entries"]] == [1, 1]


def test_a_receiver_that_fails_twice_gets_the_same_message_on_the_third_try(shop, receiver):
    shop.call("PATCH", "/accounts/webhook", {"config": {"url": receiver.url}})
    shop.call("PATCH", "/outbox/retry-policy", {"retry_backoff_schedule": [1]})
    receiver.script(Answer(503), Answer(503))

    entry = sent_entry(shop, *send(shop, "webhook")["entries"])

    assert [call.headers["webhook-id"] for call in receiver.received] == [
        entry["idempotency_key"]
    ] * 3
    assert len(entry["attempts"]) == 3


def test_the_printed_curl_line_reaches_the_mailbox_in_the_admin(stack):
    line = re.search(r"^curl .*", stack.output, re.MULTILINE)[0]

    subprocess.run(line, shell=True, check=True, capture_output=True)

    wait_for(lambda: stack.api.call("GET", "/captured")["items"])
    mailbox = stack.operator().get(f"{stack.url}/admin/channels/capturedmessage/")
    assert "ada@example.com" in mailbox.text


def test_flower_shows_the_operator_workers_and_queues(stack):
    operator = stack.operator()

    def online():  # One that an earlier test killed stays listed for a while.
        workers = operator.get(f"{stack.url}/flower/workers?json=1").json()["data"]
        return [each for each in workers if each["status"]]

    wait_for(lambda: len(online()) == 2)
    assert "webhook" in operator.get(f"{stack.url}/flower/broker").text
    direct = requests.get(f"{stack.setting('NOTIFY_FLOWER_URL')}/flower/workers")
    assert direct.status_code == 401
    headers = {"Sec-Fetch-Site": "cross-site"}
    forged = operator.post(f"{stack.url}/flower/api/worker/shutdown/nobody", headers=headers)
    assert forged.status_code == 403


@pytest.mark.parametrize("page", ["/admin/login/", "/api/docs"])
def test_a_page_gets_its_styles_and_scripts_from_notify_itself(stack, page):
    html = requests.get(stack.url + page).text
    links = re.findall(r'<(?:link|script)[^>]* (?:href|src)="([^"]+)"', html)

    assert any(link.endswith(".css") for link in links)
    for link in links:
        assert link.startswith("/")
        assert requests.get(stack.url + link).status_code == 200


def test_an_oversized_body_is_refused_before_it_is_sent(stack):
    connection = http.client.HTTPConnection("127.0.0.1", stack.port, timeout=20)
    connection.request("POST", "/api/v1/notifications", headers={"Content-Length": str(2**30)})

    assert connection.getresponse().status == 413


def test_a_chunked_upload_is_imported_whole(shop):
    def form():
        yield b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        yield b"id,email\n"
        yield from (f"u{number},u{number}@example.com\n".encode() for number in range(100))
        yield b"\r\n--x--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    job = shop.call("POST", "/imports", data=form(), headers=headers)

    wait_for(lambda: shop.call("GET", f"/imports/{job['id']}")["status"] != "running")
    assert shop.call("GET", f"/imports/{job['id']}")["created"] == 100


def test_the_launcher_and_flower_load_no_django(stack):
    program = (
        "import sys, config.cli.command, config.flower.server, config.launcher.demo, flower.app"
    )
    check = f"{program}; sys.exit('django.conf' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", check], env=stack.environment).returncode == 0
    assert stack.operator().get(f"{stack.url}/flower/").status_code == 200  # Starts it.
    # Django's settings would bring the database driver with them.
    assert not any("psycopg" in each.path for each in stack.process("flower").memory_maps())
