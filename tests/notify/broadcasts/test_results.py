"""What a broadcast's page and file say of bounces, and what its commands ask and report."""

import csv

import pytest
from django.utils import timezone

from channels.suppressions.suppression_list import suppress
from core.models import Notification
from inbox.models import InboxMessage
from notify.broadcasts.models import Broadcast
from outbox.models import Entry
from tests.fixtures.broadcasts import EVERYONE
from tests.notify.workflows.steps import MAIL, NOTE

PAGES = "/admin/broadcasts/broadcast"


@pytest.fixture
def editor(app, make_operator):
    return make_operator(app, "editor")


@pytest.fixture
def people(app, make_people, mailbox):
    make_people(3)
    suppress(app, "email", ["u2@example.com"], "bounce")


def bounce_u1(deliver):
    deliver()
    Entry.objects.filter(status="sent").update(reason="")  # As if they had really gone.
    theirs = Entry.objects.filter(recipient__external_id="u1")
    theirs.update(status="dead", reason="bounced", last_error="550 No such user")


def downloaded(editor, job, **query):
    file = b"".join(editor.get(f"{PAGES}/{job['id']}/recipients.csv", query).streaming_content)
    return {row["recipient"]: row for row in csv.DictReader(file.decode("utf-8-sig").splitlines())}


@pytest.mark.parametrize("by_workflow", [False, True])
@pytest.mark.parametrize(
    ("inbox", "bounced", "listed"), [(True, "partial", "partial"), (False, "failure", "skipped")]
)
def test_a_bounced_address_is_no_success(
    api,
    people,
    editor,
    broadcast,
    fan_out,
    make_workflow,
    advance,
    deliver,
    by_workflow,
    inbox,
    bounced,
    listed,
):
    if by_workflow:
        make_workflow(*([NOTE] if inbox else []), MAIL)
        job = fan_out(
            api.post("/broadcasts", {"audience": EVERYONE, "workflow": "flow"}, expect=202)
        )
        advance()
    else:
        job = broadcast(channels=["email"], inbox=inbox)
    bounce_u1(deliver)
    InboxMessage.objects.filter(recipient__external_id="u0").update(read_at=timezone.now())

    rows = downloaded(editor, job)
    assert {who: (row["outcome"], row["reason"], row["detail"]) for who, row in rows.items()} == {
        "u0": ("success", "", ""),
        "u1": (bounced, "bounced", "550 No such user"),
        "u2": (listed, "suppression_list", ""),
    }
    assert [who for who, row in rows.items() if row["read_at"]] == (["u0"] if inbox else [])
    assert list(downloaded(editor, job, outcome="success")) == ["u0"]
    assert (
        api.get(f"/broadcasts/{job['id']}/recipients", include_total=True, expect=200)["total"] == 3
    )


def test_the_counts_tell_people_from_messages_and_each_cause_leads_to_its_rows(
    people, editor, broadcast, deliver
):
    job = broadcast(channels=["email"])
    bounce_u1(deliver)
    page = editor.get(f"{PAGES}/{job['id']}/change/")
    panel = page.context["panel"]
    assert {str(stat[0]): stat[1] for stat in panel.stats if stat[1]} == {
        "audience": 3,
        "inbox copies": 3,
        "messages sent": 2,
        "of those, bounced": 1,
        "messages not sent": 1,
    }
    tables = {str(table.title): table.rows for table in panel.tables}
    for title, cause in (("Why not sent", "suppression list"), ("Sent, and came back", "Bounced")):
        ((link, count),) = tables[title]
        url = link.split('href="')[1].split('"')[0].replace("&amp;", "&")
        assert cause in link and int(count) == len(editor.get(url).context["cl"].result_list) == 1
    assert 'class="json"' not in page.text


@pytest.mark.parametrize(
    ("command", "asked", "told"),
    [
        ("cancel", "Messages to stop: 3.", "Cancelled. Nothing more goes out."),
        ("recall", "Inbox copies to hide: 3.", "Recalled: 3 hidden, 3 stopped, 0 too late."),
    ],
)
def test_what_is_final_asks_first_and_reports(people, editor, broadcast, command, asked, told):
    path = f"{PAGES}/{broadcast(channels=['email'])['id']}/do/{command}/"
    assert asked in editor.post(path).text
    assert Broadcast.objects.get().status == "completed"
    editor.post(path, {"confirmed": "yes"})
    change = path.partition("/do/")[0] + "/change/"
    assert told not in editor.get(change, headers={"X-Refresh": "1"}).text
    assert told in editor.get(change).text


def test_recalling_notifications_asks_first_and_their_pages_show_no_json(ada, send, editor):
    sent = send(metadata={"order": 17}, channels=["in_app"])
    copy = InboxMessage.objects.get()
    for path in (f"core/notification/{sent['id']}", f"inbox/inboxmessage/{copy.pk}"):
        page = editor.get(f"/admin/{path}/change/").text
        assert "Hello" in page and "order" in page and "&quot;order&quot;" not in page

    form = {"action": "recall", "_selected_action": sent["id"]}
    assert "Hello: Inbox copies to hide: 1." in editor.post("/admin/core/notification/", form).text
    assert Notification.objects.get().recalled_at is None
