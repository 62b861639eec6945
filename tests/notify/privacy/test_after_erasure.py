"""What an erasure must keep working, and what it must leave alone."""

from functools import partial
from threading import Barrier

import pytest
from django.db.models.functions import Now

from channels.models import Suppression
from core.models import Address, FormerAddress, Recipient
from inbox.models import SeenMark
from notify.broadcasts.models import Broadcast
from notify.preferences.consents.actions import Decision, record
from notify.preferences.consents.verdict import Key
from notify.preferences.models import Consent
from notify.privacy.erasure import erase
from outbox.models import Entry
from tests.outbox.steps import in_threads

ZELDA = {"id": "zelda", "email": "zelda@example.com"}
KEY = {"Idempotency-Key": "k"}


@pytest.mark.parametrize("others", [[], ["ada"]])
def test_a_retried_send_does_not_bring_her_back(api, send, ada, mailbox, finish, others):
    call = partial(send, [ZELDA, *others], group="zelda", headers=KEY)
    first = call()
    api.delete("/recipients/zelda", expect=204)
    finish()

    again = call(expect=200)

    assert again["id"] == first["id"]
    assert "zelda" not in str(again)
    assert [each["recipient"] for each in again["entries"]] == [None, *others]
    api.get("/recipients/zelda", expect=404)


def test_an_event_whose_id_names_her_still_stops_its_repeat(api, make_rule, publish):
    make_rule("create", action="upsert_recipient", fields={"name": "data.name"})
    call = partial(publish, id="joined-user-1234", user="user-1234", name="Zelda")
    call()
    api.delete("/recipients/user-1234", expect=204)

    assert "user-1234" not in str(call(expect=200))
    api.get("/recipients/user-1234", expect=404)


def test_she_stays_opted_out_when_imported_again(api, send, mailbox, import_file, outcomes, finish):
    choice = {"types": {"promo": {"enabled": False}}}
    api.put("/recipients/zelda", {"email": ZELDA["email"], "preferences": choice}, expect=200)
    api.delete("/recipients/zelda", expect=204)
    finish()

    import_file("id,email\nnew,zelda@example.com\n")

    assert outcomes(send("new", type="promo", channels=["email"]))[0][1] == "suppressed"
    assert outcomes(send("new", type="receipt", channels=["email"]))[0][1] == "pending"


def test_what_an_overlapping_request_wrote_goes_with_the_empty_row(app, ada, finish):
    erase(app, ada)
    record(app, [Decision(ada.pk, Key("type", "promo"), False)], "page")
    Address.objects.create(app=app, recipient=ada, channel="chat", address="U1")
    assert Consent.objects.exists()

    finish()

    assert [m for m in (Consent, Address, FormerAddress, Recipient) if m.objects.exists()] == []


def test_a_former_address_that_is_now_anothers_is_left_alone(api, send, mailbox, outcomes):
    for name, email in [("zelda", "desk"), ("zelda", "zelda"), ("bob", "desk")]:
        api.put(f"/recipients/{name}", {"email": f"{email}@example.com"}, expect=200)
    sent = send({"email": "desk@example.com"})

    api.delete("/recipients/zelda", expect=204)

    assert outcomes(sent) == [("email", "pending", None)]


def test_mail_that_is_sent_afterwards_goes_out(api, send, ada, mailbox, outcomes, finish):
    api.delete("/recipients/ada", expect=204)
    farewell = send({"email": ada.email})

    finish()

    assert outcomes(farewell) == [("email", "pending", None)]


def test_a_plain_id_means_nothing_in_the_rows_of_others(api, other_api, send, ada, make_recipient):
    make_recipient("42")
    labels = {"related": {"type": "order", "id": "42"}, "metadata": {"count": 42}, "group": "42"}
    sent = send("ada", **labels)
    body = {"to": {"id": "42"}, "content": {"title": "Hi"}, **labels}
    elsewhere = other_api.post("/notifications", body, headers=KEY, expect=202)

    api.delete("/recipients/42", expect=204)

    assert api.get(f"/notifications/{sent['id']}", expect=200).items() >= labels.items()
    assert other_api.post("/notifications", body, headers=KEY, expect=200) == elsewhere


@pytest.mark.parametrize(("erased", "rest"), [("u0", "1234"), ("u3", "0124")])
def test_a_running_broadcast_reaches_all_the_others_once(
    api, make_people, start_broadcast, fan_out, reached, erased, rest
):
    make_people(5)
    audience = {"scope": "user_ids", "user_ids": [f"u{n}" for n in range(5)]}
    job = fan_out(start_broadcast(audience, batch_size=2), batches=1)

    api.delete(f"/recipients/{erased}", expect=204)

    assert fan_out(job)["status"] == "completed"
    assert reached(job) == [f"u{n}" for n in rest]
    assert erased not in str(api.get(f"/broadcasts/{job['id']}/recipients", expect=200))


def test_an_id_of_digits_leaves_an_audience(api, ada, make_recipient, broadcast):
    make_recipient("42")
    broadcast({"scope": "user_ids", "user_ids": ["42", "ada"]})

    api.delete("/recipients/42", expect=204)

    assert Broadcast.objects.get().id_lists["user_ids"] == ["ada"]


def test_an_address_that_only_her_entries_tell_of_is_erased(api, send, ada, mailbox):
    """The last release kept no former addresses."""
    send("ada")
    api.post("/suppressions", {"channel": "email", "address": ada.email}, expect=201)
    api.put("/recipients/ada", {"email": "new@example.com"}, expect=200)
    FormerAddress.objects.all().delete()

    api.delete("/recipients/ada", expect=204)

    assert Suppression.objects.get().address == ""


def test_an_erasure_that_the_last_release_began_is_finished(send, ada, mailbox, finish):
    send("ada")
    Recipient.objects.update(external_id="erased-1", email="", active=False, erased_at=Now())

    finish()

    assert not Recipient.objects.exists()
    assert Entry.objects.get().address == ""


def test_only_the_last_hundred_former_addresses_are_kept(ada):
    for n in range(103):
        Recipient.objects.update(email=f"{n}@example.com")

    kept = set(ada.former_addresses.values_list("address", flat=True))
    assert kept == {f"{n}@example.com" for n in range(2, 102)}


@pytest.mark.django_db(transaction=True)
def test_two_erasures_at_once_leave_nothing(app, send, mailbox, make_workflow, in_backup):
    make_workflow({"delay": {"seconds": 600}})
    start = Barrier(3)

    def erase_in_step(person):
        start.wait(10)
        erase(app, person)

    for n in range(4):
        pair = [{"id": f"{who}{n}", "email": f"twosome{n}@example.com"} for who in "ab"]
        send(pair, content={"title": "For the twosome"})
        send(pair, workflow="flow", data={"for": "the twosome"})
        send({"email": pair[0]["email"]}, content={"title": "For the twosome"})
        one, two = Recipient.objects.filter(erased_at=None)
        with in_threads(*(partial(erase_in_step, person) for person in (one, two, two))):
            pass

    assert in_backup("twosome") == {}


def test_what_she_saw_and_deleted_is_exported_and_then_erased(
    api, ada, as_recipient, make_message, exported, finish
):
    row, own = make_message(ada), as_recipient("ada")
    own.post("/messages/seen-all", expect=200)
    own.delete(f"/messages/{row.pk}", expect=204)

    (message,) = exported("ada")["messages"]
    assert message["sent_at"] < message["seen_at"] < message["deleted_at"]
    assert SeenMark.objects.exists()

    api.delete("/recipients/ada", expect=204)
    finish()
    assert not SeenMark.objects.exists()
