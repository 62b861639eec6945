import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from core.auth.keys import Caller
from core.models import Notification
from inbox import actions
from inbox.api.schemas import ReadAll
from inbox.models import InboxMessage
from inbox.signals import messages_read
from inbox.stats import Counts, counts_of

VERBS = ["read", "unread", "archive", "unarchive", "snooze", "unsnooze", "restore"]


def soon():
    return {"until": (timezone.now() + timedelta(hours=1)).isoformat()}


def act(api, verb, message_id, **options):
    if verb in ("GET", "DELETE"):
        return api.call(verb, f"/messages/{message_id}", **options)
    return api.post(
        f"/messages/{message_id}/{verb}", soon() if verb == "snooze" else None, **options
    )


@pytest.fixture
def reads():
    heard = []

    def listen(recipient, reads, **_):
        heard.append((recipient.external_id, [read.message_id for read in reads]))

    messages_read.connect(listen)
    yield heard
    messages_read.disconnect(listen)


def test_reading_twice_keeps_the_first_time_and_signals_once(ada, inbox, make_message, reads):
    row = make_message(ada)
    first = act(inbox, "read", row.pk, expect=200)
    assert first["read"]
    assert first["read_at"]
    assert act(inbox, "read", row.pk, expect=200) == first
    assert (inbox.badge(), reads) == (0, [("ada", [row.pk])])
    assert act(inbox, "unread", row.pk, expect=200)["read_at"] is None
    assert inbox.badge() == 1


def test_reading_by_ids_passes_over_what_is_not_the_recipients(
    ada, inbox, make_message, make_recipient
):
    mine, other = make_message(ada), make_message(make_recipient("bob"))
    make_message(ada)
    body = {"ids": [str(mine.pk), mine.pk, str(other.pk), "nonsense", "9" * 30]}
    assert inbox.post("/messages/read", body, expect=200) == {"updated": 1}
    assert inbox.post("/messages/read", body, expect=200) == {"updated": 0}
    assert InboxMessage.objects.get(read_at__isnull=False) == mine
    assert "ids" in inbox.post("/messages/read", {"ids": ["1"] * 1001}, expect=400)["details"]


def test_read_all_touches_only_its_section_and_what_came_before(ada, inbox, make_message):
    make_message(ada, "Old"), make_message(ada, "Elsewhere", section="activity")
    body = {"section": "system", "before": make_message(ada, "New").sent_at.isoformat()}
    assert inbox.post("/messages/read-all", body, expect=200) == {"updated": 1}
    assert inbox.titles(unread="true") == ["New", "Elsewhere"]


def test_a_message_that_arrives_during_read_all_stays_unread(ada, inbox, make_message):
    def arrive(**_):
        make_message(ada, "Late")

    make_message(ada, "Early")
    messages_read.connect(arrive)
    assert inbox.post("/messages/read-all", expect=200) == {"updated": 1}
    messages_read.disconnect(arrive)
    assert (inbox.titles(unread="true"), inbox.badge()) == (["Late"], 1)


def test_archiving_moves_a_message_out_of_the_inbox_and_back_to_its_place(ada, inbox, make_message):
    row = make_message(ada, "Old")
    make_message(ada, "New")
    assert act(inbox, "archive", row.pk, expect=200)["archived"]
    assert (inbox.titles(), inbox.titles(archived="true"), inbox.badge()) == (["New"], ["Old"], 1)
    assert not act(inbox, "unarchive", row.pk, expect=200)["archived"]
    assert inbox.titles() == ["New", "Old"]


def test_archiving_all_empties_the_inbox(app, ada, inbox, make_message):
    make_message(ada, "Kept")
    inbox.delete(f"/messages/{make_message(ada).pk}", expect=204)
    assert actions.archive_all(app, "ada") == 1
    assert (inbox.titles(), inbox.titles(archived="true")) == ([], ["Kept"])


def test_a_snoozed_message_returns_on_top_and_unread(ada, inbox, make_message, let_time_pass):
    row = make_message(ada, "Snoozed")
    make_message(ada, "Newer")
    sent_at = act(inbox, "read", row.pk, expect=200)["sent_at"]
    assert act(inbox, "snooze", row.pk, expect=200)["sent_at"] == sent_at
    assert inbox.titles() == ["Newer"]
    let_time_pass(hours=2)
    assert inbox.titles(unread="true") == ["Snoozed", "Newer"]


@pytest.mark.parametrize("until", ["2001-01-01T00:00:00Z", "2999-01-01T00:00:00", None])
def test_a_snooze_needs_a_future_time(until, ada, inbox, make_message):
    error = inbox.post(f"/messages/{make_message(ada).pk}/snooze", {"until": until}, expect=400)
    assert list(error["details"]) == ["until"]


def test_deleting_hides_for_good_and_can_be_repeated(ada, inbox, make_message):
    row = make_message(ada)
    act(inbox, "DELETE", row.pk, expect=204)
    act(inbox, "DELETE", row.pk, expect=204)
    for verb in VERBS:
        assert act(inbox, verb, row.pk, expect=404)["code"] == "MESSAGE_NOT_FOUND"
    assert (inbox.badge(), InboxMessage.objects.count()) == (0, 1)


@pytest.mark.parametrize("verb", [*VERBS, "GET", "DELETE"])
def test_only_the_owner_reaches_a_message_or_learns_of_its_recall(
    verb, other_app, make_recipient, make_message, as_recipient
):
    row = make_message(make_recipient("42"))
    make_recipient("42", app=other_app), make_recipient("bob")
    before = list(InboxMessage.objects.values())
    for recalled_at in (None, timezone.now()):
        Notification.objects.update(recalled_at=recalled_at)
        for api in (as_recipient("42", other_app), as_recipient("bob"), as_recipient("new")):
            assert act(api, verb, row.pk, expect=404)["code"] == "MESSAGE_NOT_FOUND"
    assert act(as_recipient("42"), verb, "junk", expect=404)["code"] == "MESSAGE_NOT_FOUND"
    assert act(as_recipient("42"), verb, row.pk, expect=404)["code"] == "MESSAGE_RECALLED"
    assert list(InboxMessage.objects.values()) == before


def test_the_same_id_in_two_apps_is_two_inboxes(
    other_app, make_recipient, make_message, as_recipient
):
    make_message(make_recipient("42"), "Ours")
    make_message(make_recipient("42", app=other_app), "Theirs")
    theirs = as_recipient("42", other_app)
    assert [item["title"] for item in theirs.get("/messages", expect=200)["items"]] == ["Theirs"]
    assert theirs.get("/messages", q="ours", expect=200)["items"] == []
    assert theirs.post("/messages/read-all", expect=200) == {"updated": 1}
    assert as_recipient("42").get("/messages/unread-count", expect=200) == {"count": 1, "unseen": 1}


def test_a_key_needs_the_read_scope(app, ada, api_for):
    header = {"X-Recipient": "ada"}
    api_for(app, ["send", "manage"]).post("/messages/read-all", headers=header, expect=403)
    api_for(app, ["read"]).post("/messages/read-all", headers=header, expect=200)


def test_the_badges_and_the_tally_agree_with_the_rows_whatever_is_done(
    ada, inbox, make_message, let_time_pass
):
    chance, token = random.Random(1), "0"
    rows = [make_message(ada, is_broadcast=True)]
    steps = [*VERBS, "DELETE", "undoable", "post", "read-all", "undo", "seen-all", "wait"]
    for _ in range(150):
        tenant, row = chance.choice(["", "acme"]), chance.choice(rows[-4:])
        match chance.choice([*steps, "post", "seen-all", "wait"]):
            case "post":
                expires_at = chance.choice([None, timezone.now() + timedelta(hours=3)])
                rows.append(
                    make_message(ada, is_broadcast=True, expires_at=expires_at, tenant=tenant)
                )
            case "read-all":
                marked = inbox.post("/messages/read-all", {"undoable": True}, expect=200)
                token = marked.get("undo_token", token)
            case "undo":
                inbox.post("/messages/read-all/undo", {"undo_token": token}, expect=200)
            case "seen-all":
                inbox.post("/messages/seen-all", {"tenant": tenant or None}, expect=200)
            case "wait":
                let_time_pass(minutes=chance.choice([1, 70]))
            case "undoable":
                act(inbox, "DELETE", f"{row.pk}?undoable=true")
            case verb:
                assert act(inbox, verb, row.pk).status_code in (200, 204, 400, 404)
        unread = inbox.get("/messages", unread="true", page_size=200, expect=200)["items"]
        counts = inbox.get("/messages/unread-count", expect=200)
        assert counts["count"] == len(unread)
        assert counts["unseen"] == sum(not each["seen"] for each in unread)
    assert counts_of(list(Notification.objects.all())) == {
        row.notification_id: Counts(1, bool(row.read_at), bool(row.read_at or row.seen_at))
        for row in InboxMessage.objects.all()
    }


@pytest.mark.django_db(transaction=True)
def test_racing_reads_count_each_message_once(app, ada, make_message):
    for _ in range(10):
        make_message(ada, is_broadcast=True)

    def read_all(_):
        try:
            return actions.mark_all_read(Caller(app, "test", recipient="ada"), ReadAll()).updated
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(read_all, range(6))) == 10
    assert set(counts_of(list(Notification.objects.all())).values()) == {Counts(1, 1, 1)}


@pytest.mark.parametrize("size", [1, 20])
def test_read_all_costs_the_same_for_any_number(
    size, app, ada, make_message, django_assert_num_queries
):
    for _ in range(size):
        make_message(ada, is_broadcast=True)
    # Fills the listeners' caches.
    actions.mark_many_read(Caller(app, "test", recipient="ada"), [str(make_message(ada).pk)])
    with django_assert_num_queries(4):
        marked = actions.mark_all_read(Caller(app, "test", recipient="ada"), ReadAll())
    assert marked.updated == size
