"""From a mail's envelope sender, through the hook or the command, to receipts and suppressions."""

import json
import os
import subprocess
import sys
from io import StringIO
from uuid import uuid4

import pytest
from django.core.management import CommandError, call_command

from channels.hooks.decoders import MAX_MAIL_BYTES
from channels.models import SoftBounceCount, Suppression
from channels.outcomes import AccountFault
from channels.providers.email.smtp.return_path import MAX_LOCAL_PART
from channels.suppressions.soft_bounces import REST_AFTER_BOUNCES
from notify.bounces.models import HandledReport
from notify.bounces.tasks import forget_handled_reports
from outbox.models import Entry
from tests.fixtures.providers import deliver as deliver_directly
from tests.fixtures.providers import make_message, make_sender

ADA, BOB = "ada@example.com", "bob@example.com"
BOUNCES = {"bounce_address": "bounces@example.org"}
UNKNOWN = "550 5.1.1 User unknown"


def report(to, kind, fields, quoted):
    return (
        f"From: MAILER-DAEMON@example.com\nTo: {to}\nSubject: Report\n"
        f"Message-ID: <{uuid4()}@example.com>\nMIME-Version: 1.0\n"
        f"Content-Type: multipart/report; report-type={kind}; boundary=b\n\n"
        f"--b\nContent-Type: text/plain\n\nSee below.\n"
        f"--b\nContent-Type: message/{kind}\n\n{fields}\n"
        f"--b\nContent-Type: text/rfc822-headers\n\nSubject: Hi\n{quoted}\n\n--b--\n"
    ).encode()


def bounce(to, recipient=ADA, reply=UNKNOWN, action="failed", quoted=""):
    fields = (
        f"Reporting-MTA: dns; mx.example.com\n\nFinal-Recipient: rfc822; {recipient}\n"
        f"Action: {action}\nStatus: {reply.split()[1]}\nDiagnostic-Code: smtp; {reply}\n"
    )
    return report(to, "delivery-status", fields, quoted)


def suppressed():
    return sorted(Suppression.objects.values_list("address", "reason"))


@pytest.fixture
def account(make_account, smtp_server):
    return make_account("smtp", smtp_server.config | BOUNCES)


@pytest.fixture
def send(api, account, deliver, smtp_server):
    """Returns the mails that the server got."""

    def run(email=None, **fields):
        content = {"title": "Hi", "body": "Hi", "overrides": {"email": email or {}}}
        body = {"to": {"email": ADA}, "content": content, "channels": ["email"]}
        api.post("/notifications", body | fields, expect=202)
        deliver()
        return smtp_server.received

    return run


@pytest.fixture
def post(account, call_hook):
    def call(raw, to=account):
        assert call_hook(to, raw, content_type="message/rfc822").status_code == 200

    return call


@pytest.mark.parametrize("spell", [str.lower, str.upper])
def test_a_hard_bounce_that_quotes_nothing_ends_the_entry_and_suppresses(send, post, spell):
    [mail] = send()
    assert mail.message["From"] == "Notify <notify@example.com>"

    post(bounce(spell(mail.sender)))

    entry = Entry.objects.get()
    assert (entry.status, entry.reason) == ("dead", "bounced")
    assert "User unknown" in entry.last_error
    assert suppressed() == [(ADA, "bounce")]
    assert Suppression.objects.get().source == "returned_mail"


def test_a_rest_after_soft_bounces_names_returned_mail_as_its_source(send, post):
    for _ in range(REST_AFTER_BOUNCES):
        post(bounce(send()[-1].sender, reply="552 5.2.2 Mailbox full"))

    listed = Suppression.objects.values_list("reason", "source").get()
    assert listed == ("soft_bounce", "returned_mail")


@pytest.mark.parametrize(
    ("fields", "status", "counted"),
    [
        ({"reply": "552 5.2.2 Mailbox full"}, "dead", 1),
        ({"reply": "550 5.7.1 Blocked as spam"}, "dead", 0),
        ({"reply": "451 4.4.1 Connection timed out", "action": "delayed"}, "sent", 0),
        ({"recipient": "forwarded@example.net"}, "dead", 1),
    ],
)
def test_other_failures_suppress_nothing(send, post, fields, status, counted):
    post(bounce(send()[0].sender, **fields))

    assert (Entry.objects.get().status, SoftBounceCount.objects.count()) == (status, counted)
    assert suppressed() == []


def test_a_report_that_is_not_tied_to_a_mail_changes_nothing(send, post, make_account, other_app):
    [mail] = send()
    quoted = f"Message-ID: {mail.message['Message-ID']}"
    at = mail.sender.index("@") - 1
    forged = mail.sender[:at] + ("b" if mail.sender[at] == "a" else "a") + mail.sender[at + 1 :]
    config = {"host": "127.0.0.1", "from": BOB} | BOUNCES

    post(bounce("bounces@example.org"))
    post(bounce(forged, quoted=quoted))
    post(bounce("bounces@example.org", BOB, quoted=quoted))
    post(bounce(mail.sender), to=make_account("smtp", config, app=other_app))
    post(bounce(mail.sender), to=make_account("smtp", config, code="second"))
    post(f"From: {ADA}\nTo: {mail.sender}\nAuto-Submitted: auto-replied\n\nOn leave.".encode())

    assert (Entry.objects.get().status, suppressed()) == ("sent", [])


def test_without_an_id_the_quoted_message_id_ties_it(send, post):
    [mail] = send()

    post(bounce("notify@example.com", quoted=f"Message-ID: {mail.message['Message-ID']}"))

    assert suppressed() == [(ADA, "bounce")]


@pytest.mark.parametrize("mandatory", [False, True])
def test_a_copys_bounce_is_not_the_addressees(send, post, mandatory):
    copy = send({"cc": [BOB], "bcc": ["eve@example.com"]}, mandatory=mandatory)[-1]

    post(bounce(copy.sender, BOB))
    post(bounce(copy.sender, "stranger@example.com"))

    assert (Entry.objects.get().status, suppressed()) == ("sent", [(BOB, "bounce")])


def test_a_complaint_that_hides_the_address_suppresses_it(send, post):
    fields = f"Feedback-Type: abuse\nVersion: 1\nOriginal-Mail-From: <{send()[0].sender}>\n"

    post(report("abuse@example.org", "feedback-report", fields, "To: redacted@example.com"))

    entry = Entry.objects.get()
    assert (entry.status, suppressed()) == ("sent", [(ADA, "complaint")])
    assert entry.complained_at


def test_a_tenants_account_suppresses_only_for_that_tenant(
    api, send, post, make_account, smtp_server
):
    api.put("/tenants/acme", {"name": "Acme"})
    own = make_account("smtp", smtp_server.config | BOUNCES, code="own", tenant="acme")

    post(bounce(send(tenant="acme")[0].sender), to=own)

    assert Suppression.objects.get().tenant == "acme"


def test_a_bounce_is_handled_once_by_whichever_way_it_comes(app, send, post, tmp_path):
    def results(*mails):
        for number, raw in enumerate(mails):
            (tmp_path / f"{number}.eml").write_bytes(raw)
        call_command(
            "bounces", *sorted(tmp_path.iterdir()), app=app.code, stdout=(out := StringIO())
        )
        return [json.loads(line)["result"] for line in out.getvalue().splitlines()]

    raw = bounce(send()[0].sender)
    assert results(raw, bounce(BOB), b"Subject: Hi\n\nHi") == ["applied", "unmatched", "ignored"]
    Suppression.objects.get().delete()

    forget_handled_reports()
    post(b"Received: by another way\r\n" + raw.replace(b"\n", b"\r\n"))
    assert (results(raw)[0], suppressed()) == ("repeated", [])

    Entry.objects.all().delete()
    forget_handled_reports()
    assert not HandledReport.objects.exists()


def test_a_dry_run_needs_no_installation(tmp_path):
    (file := tmp_path / "a.eml").write_bytes(bounce(BOB))
    clean = {name: value for name, value in os.environ.items() if not name.startswith("NOTIFY_")}

    done = subprocess.run(
        [sys.executable, "-m", "config", "bounces", "--dry-run", file],
        env=clean | {"NOTIFY_HOME": str(tmp_path / "none")},
        capture_output=True,
        check=True,
    )

    line = {"file": str(file), "kind": "hard", "recipient": ADA, "status": "5.1.1"}
    assert json.loads(done.stdout) == line


def test_a_missing_file_is_named_and_stops_no_other(tmp_path, capsys):
    (tmp_path / "b.eml").write_bytes(bounce(BOB))

    with pytest.raises(CommandError, match="1 of 2 files"):
        call_command("bounces", tmp_path / "a.eml", tmp_path / "b.eml", dry_run=True)

    out, errors = capsys.readouterr()
    assert json.loads(out)["kind"] == "hard"
    assert "a.eml: No such file" in errors


def test_the_hook_takes_only_a_mail_within_its_limit(account, call_hook):
    assert b"message/rfc822" in call_hook(account, {"event": "bounce"}).content
    large = b"Subject: Hi\n\n".ljust(MAX_MAIL_BYTES, b"x")
    answers = [call_hook(account, b, content_type="message/rfc822") for b in (large, large + b"x")]
    assert [answer.status_code for answer in answers] == [200, 413]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"bounce_address": f"{'a' * (MAX_LOCAL_PART + 1)}@example.org"}, "at most 23"),
        ({"bounce_address": "a@example.org>\r\nRSET"}, "bare email address"),
        ({"imap_host": "127.0.0.1"}, "needs imap_username"),
        ({"imap_password": "secret"}, "need imap_host"),
    ],
)
def test_wrong_settings_are_refused_with_their_cause(api, account, given, cause):
    assert cause in str(api.patch("/accounts/smtp", {"config": given}, expect=400))


def test_the_longest_bounce_address_fits_and_its_refusal_is_the_accounts_fault(smtp_server):
    address = f"{'a' * MAX_LOCAL_PART}@example.org"
    sender = make_sender("smtp", smtp_server.config | {"bounce_address": address})
    message = make_message(ADA)
    deliver_directly(sender, message)
    return_path = smtp_server.received[0].sender
    assert return_path.index("@") == 64

    smtp_server.refusals = {ADA: [f"550 5.1.1 <{return_path}>: User unknown"]}
    assert isinstance(deliver_directly(sender, message), AccountFault)
