"""Dry runs, outcomes per recipient, and the admin."""

import csv
import io

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from channels.suppressions.suppression_list import suppress
from notify.broadcasts.audience import dry_run
from notify.broadcasts.fanout.runner import run_next_batch
from notify.broadcasts.models import Broadcast

LISTED = {"scope": "user_ids", "user_ids": ["ada", "bare", "muted", "gone", "nameless", "who"]}
FORMULA = '=HYPERLINK("http://example.com")'


@pytest.fixture
def mixed(app, make_account, make_recipient, make_template):
    make_account()
    make_template("hi", {"title": "Hi {{ recipient.attributes.nick }}"})
    nick = {"attributes": {"nick": "Ada"}}
    limited = {"types": {"*": {"frequency_limit": 1}}}
    make_recipient("ada", name=FORMULA, email="ada@example.com", preferences=limited, **nick)
    make_recipient("bare", **nick)
    muted = {"types": {"*": {"enabled": False}}}
    make_recipient("muted", email="m@example.com", preferences=muted, **nick)
    make_recipient("gone", email="gone@example.com", **nick)
    make_recipient("nameless", email="n@example.com")
    suppress(app, "email", ["gone@example.com"], "bounce")


def test_a_dry_run_says_whom_each_channel_would_reach_and_writes_nothing(mixed, start_broadcast):
    with CaptureQueriesContext(connection) as queries:
        result = start_broadcast(
            LISTED, template="hi", channels=["email"], type="new", dry_run=True, expect=200
        )
    everywhere = {"unknown": 1, "render_error": 1}
    by_email = {"no_address": 1, "preference": 1, "suppression_list": 1}
    assert result["total_count"] == result["examined_count"] == 6
    assert result["channels"] == {
        "in_app": {"reach": 4, "skipped": everywhere},
        "email": {"reach": 1, "skipped": everywhere | by_email},
    }
    assert result["sample"]["channels"]["email"]["title"] == "Hi Ada"
    assert "nick" in result["render_error"]
    writes = [q["sql"] for q in queries if not q["sql"].startswith("SELECT")]
    assert [sql for sql in writes if "INSERT" in sql and "core_auditrecord" not in sql] == []


def test_a_dry_run_that_runs_out_of_time_says_that_it_estimates(
    make_people, start_broadcast, monkeypatch
):
    monkeypatch.setattr(dry_run, "PAGE_SIZE", 2)
    monkeypatch.setattr(dry_run, "TIME_LIMIT_SECONDS", 0)
    make_people(10)
    result = start_broadcast(channels=["sms"], dry_run=True, expect=200)
    assert (result["total_count"], result["examined_count"]) == (10, 2)
    assert result["channels"]["sms"] == {"reach": 0, "skipped": {"no_address": 10}}


@pytest.mark.parametrize("page_size", [1, 2, 20])
@pytest.mark.parametrize(
    ("inbox", "outcomes"),
    [(True, "success success success success"), (False, "success skipped success skipped")],
)
def test_paging_lists_each_recipient_s_outcome_once(
    api, mixed, broadcast, page_size, inbox, outcomes
):
    job = broadcast(LISTED, template="hi", channels=["email"], inbox=inbox)
    path, items, token = f"/broadcasts/{job['id']}/recipients", [], ""
    while token is not None:
        page = api.get(path, page_size=page_size, page_token=token, include_total=True, expect=200)
        assert page["total"] == 6 and 0 < len(page["items"]) <= page_size
        items, token = items + page["items"], page["next_page_token"]

    expected = zip(["ada", "bare", "gone", "muted"], outcomes.split(), strict=True)
    found = sorted((item["recipient"], item["outcome"]) for item in items)
    assert found == [*expected, ("nameless", "failure"), ("who", "skipped")]
    assert job["success_count"] == outcomes.count("success")
    for broken in ("9.", "0.x", "x"):
        assert api.get(path, page_token=broken, expect=400)["code"] == "PAGE_TOKEN_INVALID"


def test_the_download_has_each_delivery_and_keeps_a_formula_as_text(api, mixed, broadcast, deliver):
    job = broadcast(LISTED, template="hi", channels=["email"])
    deliver()
    response = api.get(f"/broadcasts/{job['id']}/recipients", format="csv")
    text = b"".join(response.streaming_content).decode("utf-8-sig")
    rows = {row["recipient"]: row for row in csv.DictReader(io.StringIO(text))}
    assert len(rows) == 6
    assert (rows["ada"]["name"], rows["ada"]["email_delivery"]) == (f"'{FORMULA}", "sent: captured")
    assert rows["gone"]["email_delivery"] == "suppressed: suppression_list"


def test_an_operator_steers_what_she_composed(make_people, compose):
    make_people(3)
    composer = compose()
    job = composer.send(scope="user_ids", people=["u0", "u1"], title="<b>Sale</b>")
    editor, base = composer.client, f"/admin/broadcasts/broadcast/{job['id']}"
    editor.post(f"{base}/do/pause/")
    assert not run_next_batch() and "Resume" in editor.get(f"{base}/change/").text
    editor.post(f"{base}/do/resume/")
    run_next_batch()
    assert 'aria-valuenow="100"' in editor.get(f"{base}/change/").text
    assert len(b"".join(editor.get(f"{base}/recipients.csv").streaming_content).splitlines()) == 3


def test_roles_limit_the_admin_pages(app, other_app, make_operator, start_broadcast):
    base = f"/admin/broadcasts/broadcast/{start_broadcast()['id']}"
    viewer, stranger = make_operator(app, "viewer"), make_operator(other_app, "manager")
    assert "/do/pause/" not in viewer.get(f"{base}/change/").text
    assert viewer.post(f"{base}/do/cancel/").status_code == 404
    assert stranger.get(f"{base}/recipients.csv").status_code == 404
    assert stranger.get(f"{base}/edit/").status_code == 404
    assert stranger.post(f"{base}/do/cancel/").status_code == 404
    assert Broadcast.objects.get().status == "running"
