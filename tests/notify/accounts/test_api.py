import json
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from channels.accounts.registry import provider_class
from channels.models import Account
from core.models import AuditRecord
from outbox.models import Circuit, Entry
from tests.fixtures.receivers import Answer

CONFIG = {"host": "mail.example.com", "from": "a@example.com", "username": "me"}
SMTP = {
    "code": "main",
    "channel": "email",
    "provider": "smtp",
    "config": CONFIG | {"password": "hunter2-hunter2"},
}


def test_a_secret_is_never_read_back_logged_or_stored_bare(api):
    created = api.post("/accounts", SMTP, expect=201)
    assert (created["config"], created["on_unknown"]) == (CONFIG, "resend")
    assert created["hook_url"].endswith(f"/hooks/{Account.objects.get().hook_token}")
    assert api.get("/accounts", expect=200)["items"] == [created]
    assert api.get("/accounts/main", expect=200) == created
    with connection.cursor() as cursor:
        cursor.execute("SELECT config FROM channels_account")
        everything = [created, cursor.fetchall(), list(AuditRecord.objects.values("after"))]
    assert "hunter2" not in json.dumps(everything)
    api.post("/accounts", SMTP, expect=409)


def test_a_change_merges_the_config_and_null_clears(api):
    limits = {"rank": 1, "rate_limit": {"count": 10, "per_seconds": 1}, "concurrency": 4}
    limits["forward_url"] = "https://example.com"
    api.post("/accounts", SMTP | limits, expect=201)

    changed = api.patch("/accounts/main", {"config": {"port": 2525}}, expect=200)
    assert changed | limits == changed
    assert Account.objects.get().config == SMTP["config"] | {"port": 2525}

    cleared = api.patch(
        "/accounts/main", dict.fromkeys(limits) | {"config": {"port": None}}, expect=200
    )
    assert [cleared[name] for name in limits] == [None] * 4
    assert cleared["config"] == CONFIG
    api.patch("/accounts/main", {"config": {"host": None}, "rank": 3}, expect=400)
    assert api.get("/accounts/main", expect=200) == cleared


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"provider": "pigeon"}, "provider"),
        ({"channel": "sms"}, "channel"),
        ({"provider": "mailbox", "channel": "in_app", "config": {}}, "channel"),
        ({"config": CONFIG | {"pasword": "x"}}, "config.pasword"),
        ({"rate_limit": {"count": 0, "per_seconds": 1}}, "rate_limit.count"),
        ({"rank": 2**40}, "rank"),
        ({"forward_url": "javascript:alert(1)"}, "forward_url"),
    ],
)
def test_a_bad_account_is_refused_by_field(api, change, field):
    assert list(api.post("/accounts", SMTP | change, expect=400)["details"]) == [field]


def test_another_app_sees_no_account(other_api, make_account):
    make_account(code="main")
    assert other_api.get("/accounts", expect=200)["items"] == []
    for method, path in [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("POST", "/test")]:
        other_api.call(method, f"/accounts/main{path}", expect=404)


def test_health_says_why_and_an_edit_probes_at_once(api, make_account, plant_entries):
    account, spare = make_account(code="main"), make_account(code="spare")
    plant_entries(2)
    plant_entries(1, account=account, status="failed")
    plant_entries(4, account=spare)

    def health():
        return api.get("/accounts/main", expect=200)["health"]

    assert health() == {"state": "ok", "waiting": 3} | dict.fromkeys(
        ["since", "error", "warning", "next_probe_at"]
    )
    now = timezone.now()
    later = now + timedelta(minutes=1)
    Circuit.objects.create(account=account, opened_at=now, error="535", next_probe_at=later)
    assert (health()["state"], health()["error"]) == ("failing", "535")

    api.patch("/accounts/main", {"concurrency": 2}, expect=200)
    assert Circuit.objects.get().next_probe_at <= timezone.now()

    api.post("/outbox/pause", {"channel": "email"}, expect=200)
    assert health()["state"] == "paused"


@pytest.mark.parametrize("is_pinned", [True, False])
def test_an_account_stays_while_entries_wait(api, make_account, plant_entry, is_pinned):
    account = make_account(code="main")
    entry = plant_entry(account=account if is_pinned else None)
    api.delete("/accounts/main", expect=409)
    Entry.objects.update(status="sent", account=account)
    api.delete("/accounts/main", expect=204)
    assert api.get(f"/outbox/entries/{entry.pk}", expect=200)["account"] is None


def test_a_test_reports_the_providers_answer_and_saves_nothing(api, make_account, receiver):
    make_account("webhook", {"url": receiver.url})
    assert api.post("/accounts/webhook/test", expect=200) == {"ok": True, "error": None}

    receiver.script(Answer(503))
    trial = {"config": {"url": f"{receiver.url}/other"}}
    result = api.post("/accounts/webhook/test", trial, expect=200)
    assert not result["ok"] and "503" in result["error"]
    assert receiver.received[-1].path.endswith("/other")
    assert Account.objects.get().config == {"url": receiver.url}


def test_a_key_cannot_set_up_a_provider_that_escapes_the_address_check(
    api, make_account, configure, monkeypatch
):
    monkeypatch.setattr(provider_class("smtp"), "operator_only", True)
    configure(unguarded_providers=["smtp"])
    api.post("/accounts", SMTP, expect=403)
    make_account("smtp", CONFIG)
    elsewhere = {"config": {"host": "other.example.com"}}
    api.patch("/accounts/smtp", elsewhere, expect=403)
    api.post("/accounts/smtp/test", elsewhere, expect=403)
    api.patch("/accounts/smtp", {"enabled": False}, expect=200)


def test_providers_describe_their_config(api):
    providers = {item["code"]: item for item in api.get("/providers", expect=200)["items"]}
    schema = providers["smtp"]["config_schema"]
    assert providers["smtp"]["channel"] == "email"
    assert {"host", "from"} <= set(schema["required"])
