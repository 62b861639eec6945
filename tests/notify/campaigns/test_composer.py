"""The composer's draft: what it saves, and what it gives back."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db.models import F

from core.models import AuditRecord, Recipient
from notify.broadcasts.actions import request_of
from notify.broadcasts.models import Broadcast
from notify.privacy.erasure import finish_erasures

PAGES = "/admin/broadcasts/broadcast/"
TO_NEWS = {"scope": "topic", "topic": ["news"], "title": "Sale", "body": "Today only."}
TOMORROW = (datetime.now(UTC) + timedelta(days=1)).replace(microsecond=0)
BLOCKS = [{"type": "heading", "text": "Dear {{ recipient.name }}"}]


def test_an_unfinished_draft_is_kept_and_cannot_be_sent(api, news, compose):
    composer = compose()
    first_url = composer.url
    composer.do("save", name="Spring", body="Half a thought")
    composer.url = first_url  # As when the first answer was lost.
    composer.do("save")
    job = {"id": Broadcast.objects.get(name="Spring", status="draft").pk}

    assert compose(job).values["m0-body"] == "Half a thought"
    assert api.get(f"/broadcasts/{job['id']}", expect=200)["content"] is None
    for command in ("send", "copy"):
        assert "unfinished" in str(api.post(f"/broadcasts/{job['id']}/{command}", {}, expect=409))

    assert composer.do("save", **TO_NEWS)["count"] == "2 people"
    assert api.get(f"/broadcasts/{job['id']}", expect=200)["content"]["title"] == "Sale"
    assert AuditRecord.objects.filter(action__startswith="broadcast.").count() == 1
    assert api.post(f"/broadcasts/{job['id']}/send", {}, expect=200)["status"] == "running"


def test_it_does_not_overwrite_a_change_made_elsewhere(api, news, compose, start_broadcast):
    job = start_broadcast(news, draft=True)
    one, other = compose(job), compose(job)
    one.do("save", title="First")

    assert "changed elsewhere" in other.do("save", title="Second", expect=409)["error"]

    api.patch(f"/broadcasts/{job['id']}", {"content": {"title": "Third"}}, expect=200)
    one.do("save", expect=409)
    assert compose(job).values["m0-title"] == "Third"


EVERYTHING = {
    "name": "All",
    "content": {
        "title": "Hi",
        "summary": "S",
        "body": "B",
        "html": "<p>H</p>",
        "format": "markdown",
        "action": {"type": "url", "param": "https://example.com/"},
        "card": {"title": "Card"},
        "overrides": {
            "email": {"from_name": "Shop", "cc": ["c@example.com"]},
            "sms": {"body": "T"},
        },
    },
    "channels": ["in_app", "email"],
    "account": {"email": "smtp"},
    "data": {"a": {"b": [1, None]}},
    "send_at": TOMORROW.isoformat(),
    "expires_at": (TOMORROW + timedelta(hours=1)).isoformat(),
    "rate_limit": {"count": 7, "per_seconds": 90},
    "tracking": {"clicks": False},
    "sender": {"name": "The shop"},
    "related": {"type": "order", "id": "1"},
    "archive": True,
    "layout": None,
    "priority": "high",
    "batch_size": 5,
    "command_id": "c",
    "inbox": False,
    "metadata": {"m": 1},
    "event_id": "e",
    "locale": "de",
    "tenant": "acme",
}
LINKED = {"format": "markdown", "body": "[Go](https://example.com)"}
TESTED = {
    "channels": ["email"],
    "variants": [{"name": n, "weight": 2, "content": LINKED | {"title": n}} for n in "ab"],
    "tracking": {"opens": True},
    "variant_test": {"share": 0.35, "wait_seconds": 100, "winner_by": "opens"},
}
LOCAL = {"local_time": "2099-01-01T09:00:00", "if_late": "skip", "rate_limit": 5}


@pytest.mark.parametrize("fields", [EVERYTHING, TESTED, LOCAL])
def test_an_edit_gives_back_what_the_api_stored(news, mails, compose, start_broadcast, fields):
    wanted = {"not": {"field": "attributes.plan", "op": "in", "value": ["pro", 1]}}
    audience = news | {"filter": wanted, "exclude": ["u1", "gone"]}
    job = start_broadcast(audience, draft=True, **fields)
    before = request_of(Broadcast.objects.get(), {}).meaning()

    assert compose(job).do("save")["problems"] == []

    after = Broadcast.objects.get()
    assert not after.composer["is_pending"]
    assert request_of(after, {}).meaning() == before


def test_a_scheduled_one_changes_only_when_confirmed(api, news, compose, start_broadcast):
    job = start_broadcast(news, send_at=TOMORROW.isoformat())

    def stored():
        got = api.get(f"/broadcasts/{job['id']}", expect=200)
        return got["status"], got["content"]["title"]

    compose(job).do("save", title="Half")
    assert stored() == ("scheduled", "Sale")
    assert compose(job).values["m0-title"] == "Half"
    compose(job).do("revert")
    assert compose(job).values["m0-title"] == "Sale"
    compose(job).send(title="Whole")
    assert stored() == ("scheduled", "Whole")


def test_variants_blocks_and_files_reach_the_readers(api, news, mails, compose, fan_out):
    composer = compose()
    composer.do("save", **TO_NEWS | {"body": ""}, name="Issue", editor="blocks", blocks=BLOCKS)
    composer.do("add-variant")
    composer.do("add-variant")
    composer.do("remove-variant:1")
    for name in ("old.txt", "menu.txt"):
        composer.do("attach", file=SimpleUploadedFile(name, b"Soup", "text/plain"))
    composer.do("detach:0")

    assert (
        "me@example.com"
        in composer.do("test", m1_title="Other", test_to="me@example.com")["test_done"]
    )
    assert sorted(mail["Subject"] for mail in mails()) == ["Other", "Sale"]
    assert "test_error" in composer.do("test", test_to="nonsense")

    job = fan_out(composer.send())
    assert [variant["name"] for variant in job["variants"]] == ["A", "C"]
    mail, _other = mails()
    assert "Dear Grace Hopper" in mail.get_body(("html",)).get_content()
    assert [file.get_filename() for file in mail.iter_attachments()] == ["menu.txt"]

    copies = [api.post(f"/broadcasts/{job['id']}/copy", {}, expect=201) for _ in range(2)]
    assert [each["name"] for each in copies] == ["Issue (copy)", "Issue (copy 2)"]
    reopened = compose(copies[0])
    assert reopened.values["m1-editor"] == "blocks" and "Dear" in reopened.values["m1-blocks"]


def test_erasure_reaches_an_unfinished_draft(api, make_people, compose):
    make_people(2)
    composer = compose()
    wanted = {"field": "id", "op": "eq", "value": "u0"}
    composer.do("save", scope="user_ids", people=["u0", "u1"], pasted_exclude="u0", filter=wanted)

    api.delete("/recipients/u0")
    Recipient.objects.update(erased_at=F("erased_at") - timedelta(hours=1))
    finish_erasures()

    kept = json.dumps(Broadcast.objects.get().composer)
    assert '"u0"' not in kept and '"u1"' in kept


def test_roles(app, other_app, news, make_operator, compose, start_broadcast):
    job = start_broadcast(news, draft=True)
    base, form = f"{PAGES}{job['id']}", compose(job).values
    viewer, stranger = make_operator(app, "viewer"), make_operator(other_app, "manager")

    assert compose(job).client.get(f"{base}/change/").url == f"{base}/edit/"
    page = viewer.get(f"{base}/change/").text
    assert "Subscribers of Weekly &lt;news&gt;" in page and "data-seal" not in page
    for client in (viewer, stranger):
        assert client.get(f"{base}/edit/").status_code in (403, 404)
        for path in (f"{PAGES}add/", f"{base}/edit/", f"{base}/discard/", f"{base}/do/copy/"):
            assert client.post(path, form | {"confirmed": "yes"}).status_code in (403, 404)
    assert Broadcast.objects.get().composer is None


def test_discarding_asks_first(api, compose):
    composer = compose()
    composer.do("save", name="Spring")
    path = composer.url.replace("edit", "discard")

    assert "will not be sent" in composer.client.post(path).text
    assert Broadcast.objects.get().status == "draft"
    assert "is discarded" in composer.client.post(path, {"confirmed": "yes"}, follow=True).text
    assert composer.client.get(composer.url, follow=True).status_code == 200
    composer.do("save", expect=409)


def test_text_that_cannot_be_stored_is_refused(compose):
    assert "NUL" in compose().do("save", title="a\0b", expect=400)["error"]
    assert not Broadcast.objects.exists()
